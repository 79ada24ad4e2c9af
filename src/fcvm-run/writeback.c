#include "writeback.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/io.h"
#include "disk/sparse.h"
#include "store/definition.h"
#include "store/snapshot.h"
#include "store/vmdir.h"
#include "vmm/machine.h"

#define DRAFT FCVM_VM_DURABLE_RECORD ".new"
#define STEP_SIZE (16 * FCVM_MIB)

/* In steps, since nothing interrupts fsync(2), and a clone's disk may have gigabytes to write. */
static int sync_large_file(int fd, int interrupt_fd)
{
	const unsigned write_and_wait = SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
	struct fcvm_extent data = { 0 };

	while (interrupt_fd >= 0 && fcvm_next_extent(fd, &data) > 0) {
		if (fcvm_wait_fd(interrupt_fd, POLLIN, 0) == 0)
			return -ECANCELED;
		data.end = data.start + STEP_SIZE;
		if (sync_file_range(fd, (off_t)data.start, STEP_SIZE, write_and_wait) < 0)
			return fcvm_errno();
	}
	return fsync(fd) < 0 ? fcvm_errno() : 0;
}

/* A link leads to a disk of the user's, which is not ours to open. */
static int sync_if_own(int dirfd, const char *name, int interrupt_fd)
{
	FCVM_AUTO_CLOSE int fd = openat(dirfd, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0)
		return errno == ENOENT || errno == ELOOP ? 0 : fcvm_errno();
	return sync_large_file(fd, interrupt_fd);
}

static int sync_record(int dirfd)
{
	int r = linkat(dirfd, FCVM_VM_RECORD, dirfd, DRAFT, 0) < 0 ? fcvm_errno()
								   : fcvm_sync_file(dirfd, DRAFT);

	if (r == 0 && renameat(dirfd, DRAFT, dirfd, FCVM_VM_DURABLE_RECORD) < 0)
		r = fcvm_errno();
	/* It stays if the two were one file already. */
	unlinkat(dirfd, DRAFT, 0);
	return r;
}

static int sync_layers(int dirfd, int interrupt_fd)
{
	FCVM_AUTO_CLOSE int layers = fcvm_open_dir(dirfd, FCVM_VM_LAYERS);
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	int r = layers < 0 ? layers : fcvm_list_dir(layers, ".", &names);

	for (size_t i = 0; i < names.count && r == 0; i++)
		r = sync_if_own(layers, names.items[i], interrupt_fd);
	return r ?: fcvm_sync_file(layers, ".");
}

/* The small files come first: once the guest has synced its disk, the VM must be able to start. */
int writeback_vm(const struct fcvm_store *store, int dirfd, int interrupt_fd)
{
	int r = sync_if_own(dirfd, FCVM_DEFINITION, -1) ?: sync_record(dirfd);

	if (r == 0)
		r = fcvm_sync_file(dirfd, ".") ?: fcvm_sync_file(store->fd, FCVM_STORE_VMS);
	for (unsigned i = 0; i < FCVM_MAX_DISKS && r == 0; i++)
		r = sync_if_own(dirfd, fcvm_disk_name(i).text, interrupt_fd);
	return r ?: sync_layers(dirfd, interrupt_fd);
}
