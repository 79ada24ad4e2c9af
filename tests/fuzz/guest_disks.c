/* One ext4 disk, read as both the image and the changes of a container. */
#include "fcvm-image/root_tar.h"
#include "fuzz.h"

/* A sparse file may claim gigabytes, which takes long and shows nothing new. */
#define MAX_OUTPUT (4 * FCVM_MIB)

static int count(void *object, const uint8_t *bytes, size_t size, uint64_t offset)
{
	size_t *total = object;

	(void)bytes, (void)offset;
	*total += size;
	return *total > MAX_OUTPUT ? -ENOSPC : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FCVM_AUTO_CLOSE int disk = file_of(data, size);
	struct fcvm_error err;
	size_t total = 0;

	root_tar_write((struct overlay_disks){ disk, disk }, true,
		       &(struct tar_sink){ count, &total }, &err);
	return 0;
}
