/* Making a read-only disk from a directory or a tar. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "commands.h"
#include "entry.h"
#include "filesystem.h"
#include "text/path.h"

/* A disk's size is in the cache's key, so it should seldom change. */
#define MIN_DISK_SIZE FCVM_GIB

#define NOBODY 65534

static bool reads_tar;

struct walk {
	struct layer_target target;
	struct archive *files;
	struct archive_entry_linkresolver *links;
};

static void end_walk(struct walk *walk)
{
	tree_free(&walk->target.tree);
	archive_free(walk->files);
	archive_entry_linkresolver_free(walk->links);
}

/* As on a volume. */
static void show_users_files_as_roots(struct archive_entry *entry)
{
	if (geteuid() == 0)
		return;
	archive_entry_set_uid(entry, archive_entry_uid(entry) == geteuid() ? 0 : NOBODY);
	archive_entry_set_gid(entry, archive_entry_gid(entry) == getegid() ? 0 : NOBODY);
}

static int add(struct walk *walk, struct archive_entry *entry, struct fcvm_error *err)
{
	char path[PATH_MAX], original[PATH_MAX];
	struct archive_entry *spare;

	archive_read_disk_descend(walk->files);
	show_users_files_as_roots(entry);
	archive_entry_linkify(walk->links, &entry, &spare);
	int r = fcvm_path_clean(archive_entry_pathname(entry), path, err);

	if (r == 0 && archive_entry_hardlink(entry))
		return fcvm_path_clean(archive_entry_hardlink(entry), original, err)
			       ?: tree_add_hard_link(&walk->target.tree, path, original, err);
	return r ?: entry_add(&walk->target, walk->files, NULL, path, entry, err);
}

static int add_all(struct walk *walk, struct fcvm_error *err)
{
	struct archive_entry *entry;

	archive_entry_linkresolver_set_strategy(walk->links, ARCHIVE_FORMAT_TAR);
	archive_read_disk_set_behavior(walk->files,
				       ARCHIVE_READDISK_NO_ACL | ARCHIVE_READDISK_NO_FFLAGS);
	int status = archive_read_disk_open(walk->files, ".");

	while (status >= ARCHIVE_WARN &&
	       (status = archive_read_next_header(walk->files, &entry)) != ARCHIVE_EOF) {
		int r = status >= ARCHIVE_WARN ? add(walk, entry, err) : 0;
		if (r < 0)
			return fcvm_fail_within(err, r, "%.300s", archive_entry_pathname(entry));
	}
	if (status == ARCHIVE_EOF)
		return 0;
	return fcvm_fail_code(err,
			      archive_errno(walk->files) > 0 ? -archive_errno(walk->files) : -EIO,
			      "%s", archive_complaint(walk->files));
}

static int add_tar(const char *path, struct layer_target *target, struct fcvm_error *err)
{
	AUTO_BLOB struct blob blob = BLOB_INIT;
	struct digest ignored;

	return blob_open(path, &blob, err) ?: layer_apply(target, &blob, &ignored, err);
}

static int round_size_up(int fd, struct fcvm_error *err)
{
	off_t size = MIN_DISK_SIZE;

	while (size < lseek(fd, 0, SEEK_END))
		size *= 2;
	return ftruncate(fd, size) < 0 ? fcvm_fail_errno(err, "size the disk") : 0;
}

static int run(char **operands, struct fcvm_error *err)
{
	FCVM_CLEANUP(end_walk)
	struct walk walk = {
		{ .disk = STDOUT_FILENO },
		archive_read_disk_new(),
		archive_entry_linkresolver_new(),
	};
	struct stat output;

	if (fstat(STDOUT_FILENO, &output) < 0 || !S_ISREG(output.st_mode) || output.st_size > 0)
		return fcvm_fail(err, -EINVAL, "standard output must be an empty file");
	if (!reads_tar && chdir(operands[0]) < 0)
		return fcvm_fail_errno(err, "enter %s", operands[0]);
	int r = walk.files && walk.links ? tree_init(&walk.target.tree, err)
					 : fcvm_fail_memory(err);

	if (r == 0)
		r = (reads_tar ? add_tar(operands[0], &walk.target, err) : add_all(&walk, err))
			    ?: filesystem_write(&walk.target, err);
	return r ?: round_size_up(STDOUT_FILENO, err);
}

static const struct fcvm_option options[] = {
	{ "tar", NULL, "DIR is a tar of one", fcvm_as_flag, &reads_tar },
	{ 0 },
};

const struct cli_command disk_command = {
	"disk", "DIR", "Write a directory to standard output as a read-only ext4 disk.", options, 1,
	1,	run,
};
