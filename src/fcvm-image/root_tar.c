#include "root_tar.h"

#include <archive_entry.h>
#include <locale.h>
#include <signal.h>
#include <string.h>

#include "bounds.h"
#include "confine/confine.h"
#include "core/frame.h"
#include "core/io.h"
#include "differences.h"
#include "text/parse.h"

struct writer {
	struct archive *tar;
	bool is_layer;
	int64_t room; /* a tar spells out holes, so a small disk could make an endless one */
	const struct differences *differences; /* if only those are wanted */
};

void root_tar_prepare(void)
{
	/* In the C locale, libarchive marks each name that is not ASCII, and GNU tar complains. */
	setlocale(LC_CTYPE, "C.UTF-8");
	signal(SIGPIPE, SIG_IGN);
}

int root_tar_confine(struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_NOBODY);

	root_tar_prepare();
	fcvm_view_add_system(&view);
	return fcvm_confine(&view, &fcvm_filter_loader, 0, err);
}

int tar_write_to_fd(void *object, const uint8_t *bytes, size_t size, uint64_t offset)
{
	(void)offset;
	return fcvm_write_all(*(int *)object, bytes, size);
}

static la_ssize_t pass_on(struct archive *tar, void *object, const void *bytes, size_t size)
{
	const struct tar_sink *sink = object;

	int r = sink->handle(sink->object, bytes, size, 0);
	if (r < 0)
		archive_set_error(tar, -r, "%s", strerror(-r));
	return r < 0 ? ARCHIVE_FATAL : (la_ssize_t)size;
}

struct archive *tar_open(const struct tar_sink *sink)
{
	AUTO_ARCHIVE struct archive *tar = archive_write_new();

	if (!tar || archive_write_set_format_pax_restricted(tar) != ARCHIVE_OK ||
	    archive_write_set_options(tar, "xattrheader=SCHILY") != ARCHIVE_OK ||
	    archive_write_set_bytes_per_block(tar, 64 * FCVM_KIB) != ARCHIVE_OK ||
	    archive_write_set_bytes_in_last_block(tar, 1) != ARCHIVE_OK ||
	    archive_write_open(tar, (void *)sink, NULL, pass_on, NULL) != ARCHIVE_OK)
		return NULL;
	return FCVM_TAKE(tar);
}

int tar_fail(struct archive *tar, struct fcvm_error *err)
{
	int r = fcvm_fail(err, archive_errno(tar) > 0 ? -archive_errno(tar) : -EIO,
			  "write the archive: %s", archive_complaint(tar));

	archive_write_fail(tar);
	return r;
}

static int add_xattrs(const struct overlay_file *file, struct archive_entry *entry)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer values = { 0 };
	struct fcvm_field field;

	int r = overlay_read_xattrs(file, &names, &values);
	struct fcvm_bytes rest = fcvm_bytes_of(&values);

	for (size_t i = 0; r == 0 && fcvm_next_field(&rest, &field); i++)
		archive_entry_xattr_add_entry(entry, names.items[i], field.value.data,
					      field.value.length);
	return r;
}

static int describe(const struct overlay_file *file, struct archive_entry *entry)
{
	const struct stat *status = &file->status;
	char target[PATH_MAX];

	archive_entry_copy_pathname(entry, file->path);
	archive_entry_set_mode(entry, status->st_mode);
	archive_entry_set_uid(entry, status->st_uid);
	archive_entry_set_gid(entry, status->st_gid);
	archive_entry_set_mtime(entry, status->st_mtime, 0);
	archive_entry_set_rdev(entry, status->st_rdev);
	archive_entry_set_size(entry,
			       S_ISREG(status->st_mode) && !file->first_path ? status->st_size : 0);
	if (file->first_path) {
		archive_entry_copy_hardlink(entry, file->first_path);
	} else if (S_ISLNK(status->st_mode)) {
		int r = fcvm_ext4_read_link(file->fs, (ext2_ino_t)status->st_ino, target);
		if (r < 0)
			return r;
		archive_entry_copy_symlink(entry, target);
	}
	/* For a hard link too, since readers set its owner again, which drops its capabilities. */
	return add_xattrs(file, entry);
}

static int write_contents(void *tar, const uint8_t *bytes, size_t size, uint64_t offset)
{
	(void)offset;
	return archive_write_data(tar, bytes, size) == (la_ssize_t)size ? 0 : -ECANCELED;
}

static void free_entry(struct archive_entry **entry)
{
	archive_entry_free(*entry);
}

static int write_file(void *object, const struct overlay_file *file, struct fcvm_error *err)
{
	struct writer *writer = object;
	FCVM_CLEANUP(free_entry) struct archive_entry *entry = archive_entry_new();

	/* A tar has no way to hold one, and it means nothing without its server. */
	if (S_ISSOCK(file->status.st_mode))
		return 0;
	if (writer->is_layer && fcvm_after_prefix(basename(file->path), ".wh."))
		return fcvm_fail(err, -EINVAL,
				 "an image cannot hold /%.300s, since such a name marks a removal",
				 file->path);
	int r = entry ? describe(file, entry) : -ENOMEM;

	if (r == 0 && archive_entry_size(entry) > writer->room)
		return fcvm_fail(err, -EFBIG,
				 "with /%.300s, its files are over %d GiB larger than its disk",
				 file->path, (int)(MAX_EXPANDED_SIZE / FCVM_GIB));
	if (r == 0)
		writer->room -= archive_entry_size(entry);
	/* A name that is not UTF-8 draws a warning, and keeps its bytes. */
	if (r == 0 && archive_write_header(writer->tar, entry) < ARCHIVE_WARN)
		return tar_fail(writer->tar, err);
	if (r == 0 && archive_entry_size(entry) > 0)
		r = fcvm_ext4_read_file(file->fs, (ext2_ino_t)file->status.st_ino,
					(uint64_t)file->status.st_size, write_contents,
					writer->tar);
	if (r == -ECANCELED)
		return tar_fail(writer->tar, err);
	return r < 0 ? fcvm_fail_code(err, r, "read /%.300s", file->path) : 0;
}

static int write_whiteout(struct writer *writer, const char *directory, const char *name,
			  struct fcvm_error *err)
{
	FCVM_CLEANUP(free_entry) struct archive_entry *entry = archive_entry_new();
	FCVM_AUTO_BUFFER struct fcvm_buffer path = { 0 };

	if (strcmp(directory, ".") != 0)
		fcvm_buffer_printf(&path, "%s/", directory);
	fcvm_buffer_printf(&path, ".wh.%s", name);
	if (!entry || !fcvm_buffer_text(&path))
		return fcvm_fail_memory(err);
	archive_entry_copy_pathname(entry, fcvm_buffer_text(&path));
	archive_entry_set_mode(entry, S_IFREG);
	archive_entry_set_size(entry, 0);
	return archive_write_header(writer->tar, entry) < ARCHIVE_WARN ? tar_fail(writer->tar, err)
								       : 0;
}

static int write_change(void *object, const struct overlay_file *file, struct fcvm_error *err)
{
	struct writer *writer = object;
	const struct fcvm_list *removed = differences_at(writer->differences, file->path);
	int r = removed ? write_file(writer, file, err) : 0;

	for (size_t i = 0; removed && i < removed->count && r == 0; i++)
		r = write_whiteout(writer, file->path, removed->items[i], err);
	return r;
}

static int write_tar(struct overlay_disks disks, struct writer writer, const struct tar_sink *sink,
		     struct fcvm_error *err)
{
	AUTO_ARCHIVE struct archive *tar = writer.tar = tar_open(sink);

	if (!tar)
		return fcvm_fail_memory(err);
	writer.room = (int64_t)(MAX_EXPANDED_SIZE + (disks.scratch ? disks.scratch->size : 0));
	int r = overlay_walk(disks, writer.differences ? write_change : write_file, &writer, err);
	if (r < 0)
		archive_write_fail(tar);
	return r == 0 && archive_write_close(tar) != ARCHIVE_OK ? tar_fail(tar, err) : r;
}

int root_tar_write(struct overlay_disks disks, bool is_layer, const struct tar_sink *sink,
		   struct fcvm_error *err)
{
	return write_tar(disks, (struct writer){ .is_layer = is_layer }, sink, err);
}

int root_tar_write_changes(int old_disk, int new_disk, const struct tar_sink *sink,
			   struct fcvm_error *err)
{
	FCVM_CLEANUP(differences_free) struct differences differences = { 0 };
	const struct writer writer = { .is_layer = true, .differences = &differences };

	return differences_find(old_disk, new_disk, &differences, err)
		       ?: write_tar((struct overlay_disks){ new_disk }, writer, sink, err);
}
