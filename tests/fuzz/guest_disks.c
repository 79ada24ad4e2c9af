/* One ext4 disk, read as both the image and the changes of a container. */
#include "fcvm-image/overlay.h"
#include "fuzz.h"

/* A sparse file may claim gigabytes, which takes long and shows nothing new. */
#define MAX_CONTENTS FCVM_MIB

static int ignore(void *object, const uint8_t *bytes, size_t size, uint64_t offset)
{
	(void)object, (void)bytes, (void)size, (void)offset;
	return 0;
}

static int read_all(void *object, const struct overlay_file *file, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer values = { 0 };
	ext2_ino_t number = (ext2_ino_t)file->status.st_ino;
	char target[PATH_MAX];

	(void)object, (void)err;
	require(file->path[0] != '/' && !strstr(file->path, "/../") &&
		strncmp(file->path, "../", strlen("../")) != 0);
	overlay_read_xattrs(file, &names, &values);
	if (S_ISLNK(file->status.st_mode))
		fcvm_ext4_read_link(file->fs, number, target);
	if (S_ISREG(file->status.st_mode))
		fcvm_ext4_read_file(file->fs, number,
				    (uint64_t)MIN(file->status.st_size, (off_t)MAX_CONTENTS),
				    ignore, NULL);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FCVM_AUTO_CLOSE int disk = file_of(data, size);
	FCVM_AUTO_CLOSE int fds = fcvm_open_dir(AT_FDCWD, "/proc/self/fd");
	struct fcvm_stack_files files = { fds, .count = 1 };
	FCVM_AUTO_STACK struct fcvm_stack stack = { 0 };
	struct fcvm_error err;

	snprintf(files.name, sizeof(files.name), "%d", disk);
	require(ftruncate(disk, (off_t)roundup(size, FCVM_PAGE_SIZE)) == 0);
	if (fcvm_stack_open(&stack, &files, FCVM_STACK_READ_ONLY, &err) == 0)
		overlay_walk((struct overlay_disks){ disk, &stack }, read_all, NULL, &err);
	return 0;
}
