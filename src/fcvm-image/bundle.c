#include "bundle.h"

#include <archive_entry.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "bounds.h"
#include "core/io.h"
#include "text/path.h"

#define MAX_LINK_HOPS 8

struct member {
	char *name;
	char *link; /* the member that it stands for, as when Docker saves one layer twice */
	uint64_t offset, size;
};

static size_t member_count(const struct bundle *bundle)
{
	return bundle->members.length / sizeof(struct member);
}

static struct member *member_at(const struct bundle *bundle, size_t index)
{
	return (struct member *)(void *)bundle->members.data + index;
}

static int find_link(struct archive_entry *entry, const char *name, char link[PATH_MAX],
		     struct fcvm_error *err)
{
	char joined[2 * PATH_MAX];

	if (archive_entry_hardlink(entry))
		return fcvm_path_clean(archive_entry_hardlink(entry), link, err);
	if (!archive_entry_symlink(entry))
		return 0;
	snprintf(joined, sizeof(joined), "%s/../%s", name, archive_entry_symlink(entry));
	return fcvm_path_clean(joined, link, err);
}

static int add_member(struct bundle *bundle, struct archive_entry *entry, uint64_t offset,
		      struct fcvm_error *err)
{
	char name[PATH_MAX], link[PATH_MAX] = "";

	if (member_count(bundle) == MAX_ARCHIVE_MEMBERS)
		return fcvm_fail(err, -E2BIG,
				 "it has more than the limit of %d files; for a root file system, "
				 "use `fcvm import`",
				 MAX_ARCHIVE_MEMBERS);
	/* Nothing can refer to a member with a strange name, so it needs no error. */
	if (fcvm_path_clean(archive_entry_pathname(entry) ?: "", name, err) < 0 ||
	    find_link(entry, name, link, err) < 0)
		return 0;
	struct member member = { strdup(name), strdup(link), offset,
				 (uint64_t)archive_entry_size(entry) };

	if (member.name && member.link)
		fcvm_buffer_append(&bundle->members, &member, sizeof(member));
	if (member.name && member.link && !bundle->members.failed)
		return 0;
	free(member.name);
	free(member.link);
	return fcvm_fail_memory(err);
}

static int index_members(struct bundle *bundle, struct fcvm_error *err)
{
	AUTO_ARCHIVE struct archive *tar = archive_read_new();
	off_t size = lseek(bundle->fd, 0, SEEK_END);
	struct archive_entry *entry;

	if (!tar)
		return fcvm_fail_memory(err);
	if (size <= 0 || lseek(bundle->fd, 0, SEEK_SET) < 0)
		return fcvm_fail(err, -ENODATA, "it is empty");
	archive_read_support_format_tar(tar);
	if (archive_read_open_fd(tar, bundle->fd, 16 * FCVM_KIB) != ARCHIVE_OK)
		return fcvm_fail(
			err, -EBADMSG,
			"it is not a tar archive; make one with `docker save` or `podman save`");

	for (int status; (status = archive_read_next_header(tar, &entry)) != ARCHIVE_EOF;) {
		la_int64_t offset = archive_filter_bytes(tar, 0);

		if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) ||
		    archive_entry_size(entry) > size - offset)
			return fcvm_fail(
				err, -EBADMSG,
				"the archive is truncated or damaged; save or copy it again");
		int r = add_member(bundle, entry, (uint64_t)offset, err);
		if (r < 0)
			return r;
	}
	return 0;
}

static bool is_plain_file(const struct blob *input)
{
	AUTO_BLOB_READER struct blob_reader reader = { 0 };
	struct fcvm_error ignored;

	return input->size != BLOB_STREAM && blob_reader_open(input, &reader, &ignored) == 0 &&
	       !blob_reader_is_compressed(&reader);
}

static int spool(const struct fcvm_store *store, const struct blob *input, struct bundle *bundle,
		 struct fcvm_error *err)
{
	int r = fcvm_stage_begin(store, &bundle->spool, err);
	if (r < 0)
		return r;
	bundle->fd = fcvm_create_file(bundle->spool.fd, "archive.tar");
	if (bundle->fd < 0)
		return fcvm_fail_code(err, bundle->fd, "write to the store");
	return blob_expand_to_file(input, bundle->fd, err);
}

int bundle_open(const struct fcvm_store *store, const char *path, struct bundle *bundle,
		struct fcvm_error *err)
{
	AUTO_BLOB struct blob input = BLOB_INIT;
	struct stat status;

	int r = blob_open(path, &input, err);
	if (r < 0)
		return r;
	bundle->is_directory = fstat(input.fd, &status) == 0 && S_ISDIR(status.st_mode);
	if (bundle->is_directory || is_plain_file(&input))
		bundle->fd = fcvm_take_fd(&input.fd);
	else
		r = spool(store, &input, bundle, err);
	if (r == 0 && !bundle->is_directory)
		r = index_members(bundle, err);
	return r < 0 ? fcvm_fail_within(err, r, "%s", blob_title(path)) : 0;
}

void bundle_close(struct bundle *bundle)
{
	for (size_t i = 0; i < member_count(bundle); i++) {
		free(member_at(bundle, i)->name);
		free(member_at(bundle, i)->link);
	}
	fcvm_buffer_free(&bundle->members);
	fcvm_close(&bundle->fd);
	fcvm_stage_end(&bundle->spool);
}

/* The last of that name, as unpacking would leave. */
static const struct member *find_member(const struct bundle *bundle, const char *name)
{
	for (size_t i = member_count(bundle); i-- > 0;)
		if (strcmp(member_at(bundle, i)->name, name) == 0)
			return member_at(bundle, i);
	return NULL;
}

static int open_member(const struct bundle *bundle, const char *name, struct blob *blob)
{
	const struct member *member = find_member(bundle, name);

	for (int hops = 0; member && member->link[0]; hops++)
		member = hops < MAX_LINK_HOPS ? find_member(bundle, member->link) : NULL;
	if (!member)
		return -ENOENT;
	blob->offset = member->offset;
	blob->size = member->size;
	blob->fd = fcntl(bundle->fd, F_DUPFD_CLOEXEC, 0);
	return blob->fd < 0 ? fcvm_errno() : 0;
}

static int open_in_directory(const struct bundle *bundle, const char *name, struct blob *blob)
{
	struct stat status;

	blob->fd = openat(bundle->fd, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (blob->fd < 0 || fstat(blob->fd, &status) < 0)
		return fcvm_errno();
	blob->size = (uint64_t)status.st_size;
	return S_ISREG(status.st_mode) ? 0 : -ENOENT;
}

int bundle_open_file(const struct bundle *bundle, const char *name, struct blob *blob,
		     struct fcvm_error *err)
{
	char clean[PATH_MAX];

	int r = fcvm_path_clean(name, clean, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "%.200s", name);
	r = bundle->is_directory ? open_in_directory(bundle, clean, blob)
				 : open_member(bundle, clean, blob);
	if (r == -ENOENT)
		return fcvm_fail(
			err, r,
			"the archive lacks %.200s, so it is truncated or incomplete; save it again",
			clean);
	return r < 0 ? fcvm_fail_code(err, r, "open %.200s", clean) : 0;
}
