#include "disks.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "child/child.h"
#include "child/program.h"
#include "core/clock.h"
#include "core/io.h"

#define SECTOR_SIZE 512

/* Two kernels would wreck a file system that they both had mounted, unless both only read. */
static int open_users_disk(const struct fcvm_mount *mount, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = open(mount->source, (mount->is_read_only ? O_RDONLY : O_RDWR) |
							     O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return fcvm_fail_errno(err, "open %s", mount->source);
	if ((!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode)) ||
	    lseek(fd, 0, SEEK_END) < SECTOR_SIZE)
		return fcvm_fail(err, -EINVAL,
				 "%s is not a disk image; --disk-dir makes one from a directory",
				 mount->source);
	if (flock(fd, (mount->is_read_only ? LOCK_SH : LOCK_EX) | LOCK_NB) < 0 &&
	    errno == EWOULDBLOCK)
		return fcvm_fail(err, -EBUSY,
				 "%s is in use; VMs can share a disk only if all have it :ro",
				 mount->source);
	return fcvm_take_fd(&fd);
}

static int fill_from_directory(const char *directory, int fd, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_child_close) struct fcvm_child maker = FCVM_CHILD_INIT;
	FCVM_AUTO_FREE char *program = fcvm_find_companion("fcvm-image");
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };

	if (!program)
		return fcvm_fail_errno(err, "find fcvm-image");
	fcvm_list_add(&argv, program);
	fcvm_list_add(&argv, "disk");
	fcvm_list_add(&argv, directory);
	int r = fcvm_child_start(&maker, &(struct fcvm_child_plan){ &argv, .output = &fd }, err);
	if (r < 0)
		return r;
	fcvm_wait_fd(maker.pidfd, POLLIN, FCVM_NEVER);
	int wait_status = fcvm_child_kill(&maker);

	if (wait_status != 0)
		fcvm_child_describe_end(&maker, "making its disk", wait_status, err);
	return wait_status == 0 ? 0 : -EIO;
}

static int make_disk(const struct fcvm_store *store, struct fcvm_stage *stage,
		     const char *directory, unsigned number, struct fcvm_error *err)
{
	int r = stage->fd < 0 ? fcvm_stage_begin(store, stage, err) : 0;
	if (r < 0)
		return r;
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(stage->fd, fcvm_disk_name(number).text);

	if (fd < 0)
		return fcvm_fail_code(err, fd, "make its disk");
	return fill_from_directory(directory, fd, err) ?: fcvm_take_fd(&fd);
}

int disks_add(const struct fcvm_store *store, struct plan *plan, size_t index,
	      struct fcvm_error *err)
{
	const struct fcvm_mount *mount = &plan->mounts.mounts.items[index];
	struct mount_source *source = &plan->mounts.sources[index];
	struct fcvm_machine *machine = &plan->machine;
	bool is_users = mount->kind == FCVM_MOUNT_DISK;

	if (machine->disk_count == FCVM_MAX_DISKS)
		return fcvm_fail(err, -E2BIG, "a VM has at most %d disks of its user's",
				 FCVM_MAX_DISKS);
	source->disk = machine->disk_count;
	source->fd = is_users ? open_users_disk(mount, err)
			      : make_disk(store, &plan->mounts.made_disks, mount->source,
					  source->disk, err);
	if (source->fd < 0)
		return source->fd;
	machine->disks[machine->disk_count++] = (struct fcvm_disk){
		lseek(source->fd, 0, SEEK_END),
		mount->is_read_only || !is_users,
	};
	return 0;
}

int disks_provide(const struct plan *plan, int dirfd, struct fcvm_error *err)
{
	int made_fd = plan_is_clone(plan) ? plan->snapshot.fd : plan->mounts.made_disks.fd;
	unsigned number = 0;

	for (size_t i = 0; i < plan->mounts.source_count; i++) {
		const struct fcvm_mount *mount = &plan->mounts.mounts.items[i];

		if (mount->kind != FCVM_MOUNT_DISK && mount->kind != FCVM_MOUNT_DISK_DIR)
			continue;
		struct fcvm_file_name name = fcvm_disk_name(number++);

		if ((mount->kind == FCVM_MOUNT_DISK
			     ? symlinkat(mount->source, dirfd, name.text)
			     : linkat(made_fd, name.text, dirfd, name.text, 0)) < 0)
			return fcvm_fail_errno(err, "link to the disk for %s", mount->target);
	}
	return 0;
}

int disks_save(const struct plan *plan, int dirfd, int snapshot_fd, struct fcvm_list *names,
	       struct fcvm_error *err)
{
	for (unsigned number = 0; number < plan->machine.disk_count; number++) {
		struct fcvm_file_name name = fcvm_disk_name(number);

		if (linkat(dirfd, name.text, snapshot_fd, name.text, 0) < 0)
			return fcvm_fail_errno(err, "write the snapshot");
		fcvm_list_add(names, name.text);
	}
	return 0;
}

void disks_fill_order(const struct fcvm_mount *mount, const struct mount_source *source,
		      struct fcvm_mount_order *order)
{
	bool is_overlaid = mount->kind == FCVM_MOUNT_DISK_DIR && !mount->is_read_only;

	order->kind = is_overlaid ? FCVM_ORDER_OVERLAID_DISK : FCVM_ORDER_DISK;
	/* The image and the scratch disk come first. */
	snprintf(order->source, sizeof(order->source), "/dev/vd%c", 'c' + source->disk);
}
