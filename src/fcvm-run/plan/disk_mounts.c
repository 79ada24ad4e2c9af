#include "disk_mounts.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/io.h"
#include "disk/ext4.h"
#include "image_tool.h"
#include "layer/stack_files.h"

#define SECTOR_SIZE 512

/* Two kernels would wreck a file system that they both had mounted, unless both only read. */
int disk_mounts_open_image(const char *path, bool is_read_only, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd =
		open(path, (is_read_only ? O_RDONLY : O_RDWR) | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return fcvm_fail_errno(err, "open %s", path);
	if ((!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode)) ||
	    lseek(fd, 0, SEEK_END) < SECTOR_SIZE)
		return fcvm_fail(err, -EINVAL,
				 "%s is not a disk image; --disk-dir makes one from a directory",
				 path);
	if (flock(fd, (is_read_only ? LOCK_SH : LOCK_EX) | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return fcvm_fail(err, -EBUSY,
				 "%s is in use; VMs can share a disk only if all have it :ro",
				 path);
	return fcvm_take_fd(&fd);
}

/* The directory is copied once, when the first VM of a line is made. */
static int open_copy(const struct origin *origin, unsigned number, struct fcvm_error *err)
{
	int fd =
		openat(origin_source_fd(origin), fcvm_disk_name(number).text, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? fcvm_fail_errno(err, "open its disk") : fd;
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
	return image_tool_run("disk", directory, -1, fd, "making its disk", err)
		       ?: fcvm_take_fd(&fd);
}

int disk_mounts_check_room(const struct fcvm_machine *machine, struct fcvm_error *err)
{
	if (machine->disk_count < FCVM_MAX_DISKS)
		return 0;
	return fcvm_fail(
		err, -E2BIG,
		"a VM has at most %d disks of --disk, --disk-dir and disk volumes together",
		FCVM_MAX_DISKS - machine->has_base);
}

int disk_mounts_add(struct mount_set *set, const struct mount_context *context, size_t index,
		    struct fcvm_error *err)
{
	const struct fcvm_mount *mount = &set->list.items[index];
	struct mount_source *source = &set->sources[index];
	struct fcvm_machine *machine = context->machine;
	bool is_users = mount->kind == FCVM_MOUNT_DISK;

	int r = disk_mounts_check_room(machine, err);
	if (r < 0)
		return r;
	source->disk = machine->disk_count;
	if (is_users)
		source->fd = disk_mounts_open_image(mount->source, mount->is_read_only, err);
	else if (origin_has_source(context->origin))
		source->fd = open_copy(context->origin, source->disk, err);
	else
		source->fd =
			make_disk(context->store, &set->stage, mount->source, source->disk, err);
	if (source->fd < 0)
		return source->fd;
	machine->disks[machine->disk_count++] = (struct fcvm_disk){
		lseek(source->fd, 0, SEEK_END),
		mount->is_read_only || !is_users,
	};
	return 0;
}

int disk_mounts_provide(const struct mount_set *set, const struct origin *origin, unsigned first,
			int dirfd, struct fcvm_error *err)
{
	int made_fd = origin_has_source(origin) ? origin_source_fd(origin) : set->stage.fd;
	unsigned number = first;

	for (size_t i = 0; i < set->list.count; i++) {
		const struct fcvm_mount *mount = &set->list.items[i];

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

void disk_mounts_fill_order(const struct fcvm_mount *mount, const struct mount_source *source,
			    struct fcvm_mount_order *order)
{
	bool is_overlaid = mount->kind == FCVM_MOUNT_DISK_DIR && !mount->is_read_only;

	order->kind = is_overlaid ? FCVM_ORDER_OVERLAID_DISK : FCVM_ORDER_DISK;
	if (mount->is_disk)
		order->kind = FCVM_ORDER_DISK_VOLUME;
	snprintf(order->source, sizeof(order->source), "%s", disk_mounts_device(source->disk).text);
}

struct fcvm_file_name disk_mounts_device(unsigned number)
{
	struct fcvm_file_name device;

	/* The image and the scratch disk come first. */
	snprintf(device.text, sizeof(device.text), "/dev/vd%c", 'c' + number);
	return device;
}

/* It gets its name once it is whole, since a later start takes it as it is. */
int disk_mounts_format(int dirfd, const char *name, int64_t bytes, bool is_durable,
		       struct fcvm_error *err)
{
	struct fcvm_file_name draft;

	snprintf(draft.text, sizeof(draft.text), "%s" FCVM_STACK_DRAFT, name);
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(dirfd, draft.text);

	int r = fd < 0 ? fcvm_fail_code(err, fd, "make its disk")
		       : fcvm_ext4_format(fd, (uint64_t)bytes, err);
	if (r == 0 &&
	    ((is_durable && fsync(fd) < 0) || renameat(dirfd, draft.text, dirfd, name) < 0 ||
	     (is_durable && fsync(dirfd) < 0)))
		r = fcvm_fail_errno(err, "make its disk");
	if (r < 0)
		unlinkat(dirfd, draft.text, 0);
	return r;
}
