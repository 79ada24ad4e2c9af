/* The command that gives a new named volume what an image has in its place. */
#include <ext2fs/ext2fs.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "builder.h"
#include "commands.h"
#include "core/io.h"
#include "disk/sparse.h"
#include "export.h"
#include "nodes.h"
#include "operations.h"
#include "store/volume.h"

#define CHUNK_SIZE (256 * FCVM_KIB)

static const char *owners_path;
static bool skips_files;
static ext2_filsys image;

static int result_of(errcode_t code)
{
	return code == 0 ? 0 : code < EXT2_ET_BASE ? -(int)code : -EIO;
}

/* The lowest two bits of the second number lengthen the first. */
static struct timespec time_of(uint32_t seconds, uint32_t extra)
{
	return (struct timespec){ (int32_t)seconds + ((time_t)(extra & EXT4_EPOCH_MASK) << 32),
				  extra >> EXT4_EPOCH_BITS };
}

static int examine(ext2_ino_t number, struct ext2_inode_large *inode, struct stat *ret_status)
{
	int r = result_of(ext2fs_read_inode_full(image, number, EXT2_INODE(inode), sizeof(*inode)));
	uint32_t device = inode->i_block[0] ?: inode->i_block[1];

	*ret_status = (struct stat){
		.st_ino = number,
		.st_mode = inode->i_mode,
		.st_nlink = inode->i_links_count,
		.st_uid = inode_uid(*inode),
		.st_gid = inode_gid(*inode),
		.st_size = (off_t)EXT2_I_SIZE(inode),
		.st_atim = time_of(inode->i_atime, inode->i_atime_extra),
		.st_mtim = time_of(inode->i_mtime, inode->i_mtime_extra),
	};
	if (S_ISCHR(inode->i_mode) || S_ISBLK(inode->i_mode))
		ret_status->st_rdev = device;
	return r;
}

static void close_source(ext2_file_t *source)
{
	if (*source)
		ext2fs_file_close(*source);
}

static int read_at(ext2_file_t source, uint64_t offset, void *bytes, size_t size)
{
	return result_of(ext2fs_file_llseek(source, offset, EXT2_SEEK_SET, NULL)
				 ?: ext2fs_file_read(source, bytes, (unsigned)size, NULL));
}

static int read_target(struct ext2_inode_large *inode, const struct stat *status,
		       char target[PATH_MAX])
{
	FCVM_CLEANUP(close_source) ext2_file_t source = NULL;
	size_t size = MIN((size_t)status->st_size, PATH_MAX - 1);

	target[size] = '\0';
	if (!ext2fs_is_fast_symlink(EXT2_INODE(inode)))
		return result_of(ext2fs_file_open(image, (ext2_ino_t)status->st_ino, 0, &source))
			       ?: read_at(source, 0, target, size);
	memcpy(target, inode->i_block, size);
	return 0;
}

static int copy_contents(const struct file *file, const struct stat *status)
{
	FCVM_CLEANUP(close_source) ext2_file_t source = NULL;
	FCVM_AUTO_CLOSE int fd = file_reopen(file, O_WRONLY);
	static uint8_t chunk[CHUNK_SIZE];

	if (fd < 0 || ftruncate(fd, status->st_size) < 0)
		return fd < 0 ? fd : fcvm_errno();
	int r = result_of(ext2fs_file_open(image, (ext2_ino_t)status->st_ino, 0, &source));

	for (uint64_t at = 0; at < (uint64_t)status->st_size && r == 0; at += CHUNK_SIZE) {
		size_t size = MIN(CHUNK_SIZE, (uint64_t)status->st_size - at);

		r = read_at(source, at, chunk, size) ?: fcvm_write_sparse(fd, chunk, size, at);
	}
	return r;
}

struct copying {
	const struct file *file;
	unsigned depth;
	int result;
};

/* A client could not have set an access control list either, or any attribute of a link. */
static int copy_xattr(char *name, char *value, size_t size, void *context)
{
	struct copying *copying = context;
	int r = xattrs_set(copying->file, name, value, size, 0);

	copying->result = r == -ENOTSUP || r == -EPERM ? 0 : r;
	return copying->result < 0 ? XATTR_ABORT : 0;
}

static int copy_xattrs(const struct file *file, ext2_ino_t number)
{
	struct ext2_xattr_handle *xattrs;
	struct copying copying = { file };

	int r = result_of(ext2fs_xattrs_open(image, number, &xattrs));
	if (r < 0)
		return r;
	r = result_of(ext2fs_xattrs_read(xattrs)
			      ?: ext2fs_xattrs_iterate(xattrs, copy_xattr, &copying));
	ext2fs_xattrs_close(&xattrs);
	return r ?: copying.result;
}

static int copy_entries(const struct file *directory, ext2_ino_t number, unsigned depth);

static int make(const struct file *directory, const struct ext2_dir_entry *entry,
		struct stat *ret_status, struct file *file)
{
	char name[EXT2_NAME_LEN + 1] = "", target[PATH_MAX] = "";
	struct ext2_inode_large inode = { 0 };

	memcpy(name, entry->name, (size_t)ext2fs_dirent_name_len(entry));
	int r = examine(entry->inode, &inode, ret_status);
	if (r == 0 && S_ISLNK(ret_status->st_mode))
		r = read_target(&inode, ret_status, target);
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
	return result_of(ext2fs_dir_iterate2(image, number, 0, NULL, copy_entry, &copying))
		       ?: copying.result;
}

/* Links lead only into the image, whose root is given as the root. */
static int copy_place(const char *place, const struct file *draft)
{
	struct ext2_inode_large inode = { 0 };
	struct model model = { 0 };
	ext2_ino_t number;
	AUTO_FILE(root);

	errcode_t code = ext2fs_namei_follow(image, EXT2_ROOT_INO, EXT2_ROOT_INO, place, &number);

	if (code == EXT2_ET_FILE_NOT_FOUND || code == EXT2_ET_NO_DIRECTORY ||
	    code == EXT2_ET_SYMLINK_LOOP)
		return 0;
	int r = result_of(code) ?: examine(number, &inode, &model.shown);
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

	int r = result_of(ext2fs_open(fcvm_fd_path(STDIN_FILENO).text, EXT2_FLAG_64BITS, 0, 0,
				      unix_io_manager, &image));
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
