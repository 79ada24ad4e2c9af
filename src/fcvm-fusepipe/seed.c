/* The command that gives a new named volume what an image has in its place. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "acls.h"
#include "builder.h"
#include "commands.h"
#include "core/io.h"
#include "disk/ext4_reader.h"
#include "export.h"
#include "nodes.h"
#include "operations.h"
#include "store/volume.h"

static const char *owners_path;
static bool skips_files;
static ext2_filsys image;

static int write_chunk(void *fd, const uint8_t *bytes, size_t size, uint64_t offset)
{
	return fcvm_write_sparse(*(int *)fd, bytes, size, offset);
}

static int copy_contents(const struct file *file, const struct stat *status)
{
	FCVM_AUTO_CLOSE int fd = file_reopen(file, O_WRONLY);

	if (fd < 0 || ftruncate(fd, status->st_size) < 0)
		return fd < 0 ? fd : fcvm_errno();
	return fcvm_ext4_read_file(image, (ext2_ino_t)status->st_ino, (uint64_t)status->st_size,
				   write_chunk, &fd);
}

struct copying {
	const struct file *file;
	unsigned depth;
	int result;
	struct ext2_xattr_handle *xattrs;
};

/* A client could not have set an attribute of a link either. */
static int copy_xattr(char *name, char *value, size_t size, void *context)
{
	struct copying *copying = context;
	FCVM_AUTO_FREE void *list = NULL;
	/* ext4 has its own form for an access control list, which only this call converts. */
	int r = acls_is_name(name)
			? fcvm_ext4_result(ext2fs_xattr_get(copying->xattrs, name, &list, &size))
			: 0;

	r = r ?: xattrs_set(copying->file, name, list ?: value, size, 0);
	copying->result = r == -ENOTSUP || r == -EPERM ? 0 : r;
	return copying->result < 0 ? XATTR_ABORT : 0;
}

static int copy_xattrs(const struct file *file, ext2_ino_t number)
{
	struct ext2_xattr_handle *xattrs;
	struct copying copying = { file };

	int r = fcvm_ext4_result(ext2fs_xattrs_open(image, number, &xattrs));
	if (r < 0)
		return r;
	copying.xattrs = xattrs;
	r = fcvm_ext4_result(ext2fs_xattrs_read(xattrs)
				     ?: ext2fs_xattrs_iterate(xattrs, copy_xattr, &copying));
	ext2fs_xattrs_close(&xattrs);
	return r ?: copying.result;
}

static int copy_entries(const struct file *directory, ext2_ino_t number, unsigned depth);

static int make(const struct file *directory, const struct ext2_dir_entry *entry,
		struct stat *ret_status, struct file *file)
{
	char name[EXT2_NAME_LEN + 1] = "", target[PATH_MAX] = "";

	memcpy(name, entry->name, (size_t)ext2fs_dirent_name_len(entry));
	int r = fcvm_ext4_stat(image, entry->inode, ret_status);
	if (r == 0 && S_ISLNK(ret_status->st_mode))
		r = fcvm_ext4_read_link(image, entry->inode, target);
	return r ?: builder_make(directory->fd, &(struct model){ name, *ret_status, target }, file);
}

static int copy_entry(ext2_ino_t directory, int kind, struct ext2_dir_entry *entry, int offset,
		      int block_size, char *block, void *context)
{
	struct copying *copying = context;
	struct model model = { 0 };
	AUTO_FILE(file);

	(void)directory, (void)offset, (void)block_size, (void)block;
	if (kind != DIRENT_OTHER_FILE)
		return 0;
	int r = make(copying->file, entry, &model.shown, &file);
	if (r == 0 && S_ISDIR(model.shown.st_mode))
		r = copy_entries(&file, entry->inode, copying->depth + 1);
	if (r == 0 && S_ISREG(model.shown.st_mode))
		r = copy_contents(&file, &model.shown);
	if (r == 0)
		r = builder_finish(&file, &model) ?: copy_xattrs(&file, entry->inode);
	copying->result = MIN(r, 0);
	return r < 0 ? DIRENT_ABORT : 0;
}

static int copy_entries(const struct file *directory, ext2_ino_t number, unsigned depth)
{
	struct copying copying = { directory, depth };

	if (depth > MAX_TREE_DEPTH)
		return -ELOOP;
	return fcvm_ext4_result(ext2fs_dir_iterate2(image, number, 0, NULL, copy_entry, &copying))
		       ?: copying.result;
}

/* Links lead only into the image, whose root is given as the root. */
static int copy_place(const char *place, const struct file *draft)
{
	struct model model = { 0 };
	ext2_ino_t number;
	AUTO_FILE(root);

	errcode_t code = ext2fs_namei_follow(image, EXT2_ROOT_INO, EXT2_ROOT_INO, place, &number);

	if (code == EXT2_ET_FILE_NOT_FOUND || code == EXT2_ET_NO_DIRECTORY ||
	    code == EXT2_ET_SYMLINK_LOOP)
		return 0;
	int r = fcvm_ext4_result(code) ?: fcvm_ext4_stat(image, number, &model.shown);
	if (r < 0 || !S_ISDIR(model.shown.st_mode))
		return r;
	r = skips_files ? 0 : copy_entries(draft, number, 1);
	return r ?: nodes_open(FUSE_ROOT_ID, &root) ?: builder_finish(&root, &model);
}

static int seed(char **operands, struct fcvm_error *err)
{
	const char *place = operands[0], *workplace = operands[2];
	FCVM_AUTO_CLOSE int workplace_fd = fcvm_open_dir(AT_FDCWD, workplace);
	AUTO_FILE(draft);

	int r = fcvm_ext4_open(STDIN_FILENO, &image);
	if (r < 0)
		return fcvm_fail_code(err, r, "read the image");
	r = export_open(operands[1], owners_path, err) ?: builder_open(workplace, err);
	if (r < 0)
		return r;
	r = file_make(workplace_fd, FCVM_VOLUME_SEED, S_IFDIR | 0700, 0, NULL, &draft)
		    ?: copy_place(place, &draft);
	if (r == -ELOOP)
		return fcvm_fail(err, r, "the image has more than %d levels of directories there",
				 MAX_TREE_DEPTH);
	return r < 0 ? fcvm_fail_code(err, r, "copy the image's files") : builder_close(err);
}

static const struct fcvm_option options[] = {
	{ "no-files", NULL, "give it only the directory's owner and mode", fcvm_as_flag,
	  &skips_files },
	{ "suid", NULL, "make real set-uid files and capabilities", fcvm_as_flag,
	  &export.allows_setuid },
	{ "dev", NULL, "make real device nodes", fcvm_as_flag, &export.allows_devices },
	{ "owners", "DIR", "keep the owners of links and the like here", fcvm_as_text,
	  &owners_path },
	{ 0 },
};

const struct cli_command seed_command = {
	"seed",
	"PLACE PATH WORKPLACE",
	"Copy a directory of an image, for an empty volume.",
	options,
	3,
	3,
	seed,
};
