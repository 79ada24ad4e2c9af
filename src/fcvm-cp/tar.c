#include "tar.h"

#include <archive_entry.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/archives.h"
#include "core/io.h"
#include "text/format.h"
#include "text/parse.h"
#include "text/path.h"

#define BLOCK_SIZE (64 * FCVM_KIB)

static int complain(struct archive *archive, const char *path, struct fcvm_error *err)
{
	int code = archive_errno(archive) > 0 && archive_errno(archive) != EILSEQ
			   ? archive_errno(archive)
			   : 0;

	return fcvm_fail(err, code ? -code : -EIO, "%s: %s", path,
			 code ? strerror(code) : archive_complaint(archive));
}

/* Copies one entry. Warnings are about names that are not ASCII, whose bytes are kept. */
static int copy_entry(struct archive *from, struct archive *to, struct archive_entry *entry,
		      const char *path, struct fcvm_error *err)
{
	char block[BLOCK_SIZE];
	la_ssize_t count = 0;

	if (archive_write_header(to, entry) < ARCHIVE_WARN)
		return complain(to, path, err);
	while (archive_entry_size(entry) > 0 &&
	       (count = archive_read_data(from, block, sizeof(block))) > 0)
		if (archive_write_data(to, block, (size_t)count) != count)
			return complain(to, path, err);
	if (count < 0)
		return complain(from, path, err);
	return archive_write_finish_entry(to) < ARCHIVE_WARN ? complain(to, path, err) : 0;
}

static bool has_contents(struct archive_entry *entry)
{
	return archive_entry_filetype(entry) == AE_IFREG && archive_entry_size(entry) > 0;
}

/* A hard link may also lead to a file that the container has already. */
static int copy_as_draft(struct archive *from, struct archive *tar, struct archive_entry *entry,
			 struct drafts *drafts, struct fcvm_error *err)
{
	const char *original = archive_entry_hardlink(entry);
	char path[PATH_MAX], original_path[PATH_MAX];

	int r = fcvm_path_clean(archive_entry_pathname(entry) ?: "", path, err);
	if (r == 0 && original)
		r = fcvm_path_clean(original, original_path, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "%.300s", archive_entry_pathname(entry) ?: "");
	if (original)
		archive_entry_copy_hardlink(entry,
					    drafts_find(drafts, original_path) ?: original_path);
	if (archive_entry_filetype(entry) != AE_IFDIR) {
		const char *draft = drafts_add(drafts, path, has_contents(entry));

		if (!draft)
			return fcvm_fail_memory(err);
		archive_entry_copy_pathname(entry, draft);
	}
	return copy_entry(from, tar, entry, path, err);
}

static int pack_entry(struct archive *disk, struct archive *tar,
		      struct archive_entry_linkresolver *links, struct archive_entry *entry,
		      struct drafts *drafts, struct fcvm_error *err)
{
	struct archive_entry *unused;

	archive_read_disk_descend(disk);
	if (archive_entry_filetype(entry) == AE_IFSOCK)
		return 0;
	archive_entry_linkify(links, &entry, &unused);
	return drafts ? copy_as_draft(disk, tar, entry, drafts, err)
		      : copy_entry(disk, tar, entry, archive_entry_pathname(entry), err);
}

/* Unless it is told of a failure, libarchive pads the file that broke off with zeros. */
static int close_output(struct archive *tar, const char *path, int result, struct fcvm_error *err)
{
	if (!tar)
		return result;
	if (result < 0)
		archive_write_fail(tar);
	return archive_write_close(tar) != ARCHIVE_OK && result == 0 ? complain(tar, path, err)
								     : result;
}

int tar_pack(const char *path, const char *name, bool keeps_owners, struct drafts *drafts, int out,
	     struct fcvm_error *err)
{
	AUTO_ARCHIVE struct archive *disk = archive_read_disk_new();
	AUTO_ARCHIVE struct archive *tar = archive_write_new();
	struct archive_entry_linkresolver *links = archive_entry_linkresolver_new();
	struct archive_entry *entry;
	int r = 0, status;

	if (!disk || !tar || !links || archive_write_set_format_gnutar(tar) != ARCHIVE_OK)
		r = fcvm_fail_memory(err);
	else if (archive_write_open_fd(tar, out) != ARCHIVE_OK)
		r = fcvm_fail(err, -EIO, "%s", archive_complaint(tar));
	else if (archive_read_disk_open(disk, path) != ARCHIVE_OK)
		r = fcvm_fail(err, -EIO, "%s: %s", path, archive_complaint(disk));
	while (r == 0 && (status = archive_read_next_header(disk, &entry)) != ARCHIVE_EOF) {
		char renamed[2 * PATH_MAX];

		if (status < ARCHIVE_WARN) {
			r = complain(disk, archive_entry_pathname(entry) ?: path, err);
			break;
		}
		snprintf(renamed, sizeof(renamed), "%s%s%s", name,
			 strcmp(path, "/") == 0 ? "/" : "",
			 archive_entry_pathname(entry) + strlen(path));
		archive_entry_copy_pathname(entry, renamed);
		if (!keeps_owners) {
			archive_entry_set_uid(entry, 0);
			archive_entry_set_gid(entry, 0);
		}
		r = pack_entry(disk, tar, links, entry, drafts, err);
	}
	archive_entry_linkresolver_free(links);
	return close_output(tar, path, r, err);
}

struct stream {
	int in, out;
	char block[BLOCK_SIZE];
};

/* The input may be non-blocking, and is not waited for once the output's reader has gone. */
static la_ssize_t read_stream(struct archive *given, void *object, const void **ret_bytes)
{
	struct stream *stream = object;
	struct pollfd fds[] = { { stream->in, POLLIN }, { stream->out } };
	ssize_t count;

	do {
		count = poll(fds, FCVM_COUNT(fds), -1);
		if (count > 0 && fds[1].revents) {
			archive_set_error(given, EPIPE, "%s", strerror(EPIPE));
			return -1;
		}
		if (count > 0)
			count = read(stream->in, stream->block, sizeof(stream->block));
	} while (count < 0 && (errno == EINTR || errno == EAGAIN));
	if (count < 0)
		archive_set_error(given, errno, "%s", strerror(errno));
	*ret_bytes = stream->block;
	return count;
}

int tar_repack(int in, struct drafts *drafts, int out, struct fcvm_error *err)
{
	struct stream stream = { in, out };
	AUTO_ARCHIVE struct archive *given = archive_read_new();
	AUTO_ARCHIVE struct archive *tar = archive_write_new();
	struct archive_entry *entry;
	int r = 0, status;

	if (!given || !tar || archive_write_set_format_gnutar(tar) != ARCHIVE_OK ||
	    archive_write_open_fd(tar, out) != ARCHIVE_OK)
		return fcvm_fail_memory(err);
	/* Not all of libarchive's filters: some of those run other programs. */
	archive_read_support_filter_gzip(given);
	archive_read_support_filter_bzip2(given);
	archive_read_support_filter_xz(given);
	archive_read_support_filter_zstd(given);
	archive_read_support_format_tar(given);
	if (archive_read_open(given, &stream, NULL, read_stream, NULL) != ARCHIVE_OK)
		r = complain(given, "standard input", err);
	while (r == 0 && (status = archive_read_next_header(given, &entry)) != ARCHIVE_EOF)
		r = status == ARCHIVE_OK || status == ARCHIVE_WARN
			    ? copy_as_draft(given, tar, entry, drafts, err)
			    : complain(given, "standard input", err);
	/* Padding may follow the archive's end, and its writer would fail if nobody read that. */
	for (const void *rest; r == 0 && read_stream(given, &stream, &rest) > 0;)
		continue;
	return close_output(tar, "standard input", r, err);
}

/* Moves a path from beneath `from` to beneath `to`, and refuses any other. */
static int relocate(const char *path, const char *from, const char *to, char moved[2 * PATH_MAX],
		    struct fcvm_error *err)
{
	char clean[PATH_MAX];
	bool is_all = strcmp(from, ".") == 0;
	const char *rest = fcvm_path_clean(path ?: "", clean, err) < 0
				   ? NULL
				   : fcvm_after_prefix(clean, is_all ? "" : from);

	if (!rest || (!is_all && *rest && *rest != '/'))
		return fcvm_fail(err, -EPERM, "the guest sent %.200s, which was not asked for",
				 path ?: "");
	snprintf(moved, 2 * (size_t)PATH_MAX, "%s%s%s", to, is_all && *rest ? "/" : "", rest);
	return 0;
}

/* A file system such as NFS says only then that it had no room. Not every mode lets it be opened.
 */
static int write_out(const char *draft, const char *path, struct fcvm_error *err)
{
	int r = fcvm_sync_file(AT_FDCWD, draft);

	return r < 0 && r != -EACCES && r != -EINVAL ? fcvm_fail_code(err, r, "%s", path) : 0;
}

/*
 * A file gets its name only once it is whole. libarchive would pad one that broke off with zeros,
 * and put that in the place of the user's. For a link, it would remove the user's file first.
 */
static int unpack_file(struct archive *tar, struct archive *disk, struct archive_entry *entry,
		       const char *path, struct fcvm_error *err)
{
	const char *slash = strrchr(path, '/');
	char draft[3 * PATH_MAX], digits[DRAFT_DIGITS + 1];

	if (fcvm_random_hex(digits, DRAFT_DIGITS) < 0)
		return fcvm_fail_errno(err, "%s", path);
	snprintf(draft, sizeof(draft), "%.*s" DRAFT_PREFIX "%s",
		 slash ? (int)(slash + 1 - path) : 0, path, digits);
	archive_entry_copy_pathname(entry, draft);
	int r = copy_entry(tar, disk, entry, path, err);

	if (r == 0 && has_contents(entry) && access(path, F_OK) == 0)
		r = write_out(draft, path, err);
	if (r == 0 && rename(draft, path) < 0)
		r = fcvm_fail_errno(err, "%s", path);
	/* Also after a success, since renaming does nothing to two names of one file. */
	unlink(draft);
	return r;
}

static int unpack_entry(struct archive *tar, struct archive *disk, struct archive_entry *entry,
			const char *from, const char *to, struct fcvm_error *err)
{
	mode_t mode = archive_entry_mode(entry);
	char moved[2 * PATH_MAX], original[2 * PATH_MAX];
	struct stat existing;

	int r = relocate(archive_entry_pathname(entry), from, to, moved, err);
	if (r < 0 || S_ISCHR(mode) || S_ISBLK(mode))
		return r;
	/* The directory that the user named keeps its own mode and owner. */
	if (strcmp(moved, ".") == 0)
		return 0;
	if (lstat(moved, &existing) == 0 && S_ISDIR(existing.st_mode) != S_ISDIR(mode))
		return fcvm_fail(err, -EEXIST, "%s: cannot replace a %s", moved,
				 S_ISDIR(mode) ? "file with a directory" : "directory with a file");
	archive_entry_copy_pathname(entry, moved);
	archive_entry_set_perm(entry, mode & ~(mode_t)(S_ISUID | S_ISGID));

	if (archive_entry_hardlink(entry)) {
		r = relocate(archive_entry_hardlink(entry), from, to, original, err);
		if (r < 0)
			return r;
		archive_entry_copy_hardlink(entry, original);
		archive_entry_set_size(entry, 0);
	}
	return S_ISDIR(mode) ? copy_entry(tar, disk, entry, moved, err)
			     : unpack_file(tar, disk, entry, moved, err);
}

int tar_unpack(int in, const char *from, const char *to, bool keeps_owners, struct fcvm_error *err)
{
	const int flags = ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_PERM |
			  ARCHIVE_EXTRACT_SECURE_SYMLINKS | ARCHIVE_EXTRACT_SECURE_NODOTDOT |
			  ARCHIVE_EXTRACT_SAFE_WRITES;
	AUTO_ARCHIVE struct archive *tar = archive_read_new();
	AUTO_ARCHIVE struct archive *disk = archive_write_disk_new();
	struct archive_entry *entry;
	int r = 0, status;

	if (!tar || !disk)
		return fcvm_fail_memory(err);
	archive_write_disk_set_options(disk, flags | (keeps_owners ? ARCHIVE_EXTRACT_OWNER : 0));
	archive_read_support_format_tar(tar);
	if (archive_read_open_fd(tar, in, BLOCK_SIZE) != ARCHIVE_OK)
		return fcvm_fail(err, -ENODATA, "the guest sent no archive");
	while (r == 0 && (status = archive_read_next_header(tar, &entry)) != ARCHIVE_EOF)
		r = status == ARCHIVE_OK || status == ARCHIVE_WARN
			    ? unpack_entry(tar, disk, entry, from, to, err)
			    : fcvm_fail(err, -ENODATA, "the guest's archive is damaged");
	return r == 0 && archive_write_close(disk) < ARCHIVE_WARN ? complain(disk, to, err) : r;
}
