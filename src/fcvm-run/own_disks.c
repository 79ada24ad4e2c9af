#include "own_disks.h"

#include <stdio.h>
#include <sys/file.h>

#include "core/io.h"
#include "plan/disk_mounts.h"
#include "store/arrival.h"
#include "store/timed_lock.h"
#include "store/volume.h"

/* For the servers of a runner that was killed, which may be in the middle of a flush. */
#define LOCK_LIMIT_MS 60000

static enum fcvm_stack_mode choose_mode(const struct plan *plan)
{
	const struct origin *origin = &plan->origin;

	if (!plan->may_be_kept)
		return FCVM_STACK_TEMPORARY;
	bool never_flushes = origin_resumes_source(origin) &&
			     fcvm_json_number(origin->snapshot.record, "link_version") <
				     FCVM_LINK_VERSION_WITH_JOURNAL;

	return never_flushes ? FCVM_STACK_UNORDERED : FCVM_STACK_DURABLE;
}

static struct own_disk *add(struct own_disks *disks, const struct plan *plan, int number)
{
	const struct fcvm_file_name name = number < 0 ? (struct fcvm_file_name){ FCVM_SCRATCH_DISK }
						      : fcvm_disk_name((unsigned)number);
	struct own_disk *disk = &disks->items[disks->count++];

	*disk = (struct own_disk){ disks->layers_fd,
				   number,
				   name,
				   name,
				   choose_mode(plan),
				   fcvm_vmm_has_small_requests(&plan->machine),
				   &plan->origin,
				   OWN_DISK_INIT };
	return disk;
}

static void add_scratch(struct own_disks *disks, const struct plan *plan)
{
	struct own_disk *disk = add(disks, plan, -1);

	snprintf(disk->device, sizeof(disk->device), "/dev/vdb");
	snprintf(disk->mount_point, sizeof(disk->mount_point), "/scratch");
}

/* The user's files and read-only disks are not among them. */
static void add_further(struct own_disks *disks, const struct plan *plan, unsigned number)
{
	int index = mount_set_find_disk_volume(&plan->mounts, number);
	bool is_volume = index >= 0 && !plan->mounts.list.items[index].is_copy;

	if (!is_volume && (plan->machine.disks[number].is_read_only ||
			   !fcvm_vmdir_has(disks->layers_fd, fcvm_disk_name(number).text)))
		return;
	struct own_disk *disk = add(disks, plan, (int)number);

	if (index >= 0) {
		disk->target = plan->mounts.list.items[index].target;
		snprintf(disk->device, sizeof(disk->device), "%s", disk_mounts_device(number).text);
		snprintf(disk->mount_point, sizeof(disk->mount_point), FCVM_GUEST_MOUNTS "/%d",
			 index);
	}
	if (is_volume) {
		disk->dirfd = plan->mounts.sources[index].fd;
		disk->name = (struct fcvm_file_name){ FCVM_VOLUME_STACK };
		disk->mode = FCVM_STACK_DURABLE;
		disk->is_volume = true;
	}
}

static void add_read_only(struct own_disks *disks, const struct plan *plan, int number)
{
	const struct origin *origin = &plan->origin;
	const struct fcvm_file_name name = number < 0 ? (struct fcvm_file_name){ FCVM_IMAGE_DISK }
						      : fcvm_disk_name((unsigned)number);

	if (!fcvm_snapshot_can_page(&origin->snapshot, name.text) ||
	    (origin->trace < 0 && !fcvm_file_is_partial(origin->snapshot.fd, name.text)))
		return;
	disks->items[disks->count + disks->read_only_count++] = (struct own_disk){
		origin->snapshot.fd,
		number,
		name,
		name,
		FCVM_STACK_READ_ONLY,
		fcvm_vmm_has_small_requests(&plan->machine),
		origin,
		OWN_DISK_INIT,
	};
}

static void add_all_read_only(struct own_disks *disks, const struct plan *plan)
{
	add_read_only(disks, plan, -1);
	for (unsigned i = 0; i < plan->machine.disk_count; i++)
		if (plan->machine.disks[i].is_read_only)
			add_read_only(disks, plan, (int)i);
}

int own_disks_start(struct own_disks *disks, const struct plan *plan, int dirfd,
		    struct fcvm_error *err)
{
	disks->layers_fd = fcvm_open_dir(dirfd, FCVM_VM_LAYERS);
	int r = disks->layers_fd < 0 ? disks->layers_fd
				     : fcvm_lock_within(disks->layers_fd, LOCK_EX, LOCK_LIMIT_MS);
	if (r < 0)
		return fcvm_fail_code(err, r, "lock its disks");
	if (!plan->machine.is_bare)
		add_scratch(disks, plan);
	for (unsigned i = 0; i < plan->machine.disk_count; i++)
		add_further(disks, plan, i);
	if (plan->origin.fetcher >= 0 || plan->origin.trace >= 0)
		add_all_read_only(disks, plan);
	for (size_t i = 0; i < disks->count + disks->read_only_count && r == 0; i++)
		r = own_disk_start(&disks->items[i], plan->store, err);
	return r;
}

int own_disks_hand_over(struct own_disks *disks, const struct plan *plan, struct fcvm_vmm *vmm,
			struct fcvm_error *err)
{
	vmm->disk_is_temporary = !plan->may_be_kept;
	FOR_EACH_SERVED_DISK(disk, disks) {
		int *first = disk->mode == FCVM_STACK_READ_ONLY ? &vmm->image_fd : &vmm->scratch_fd;

		int r = own_disk_await(disk, !disk->is_volume && !plan->origin.is_restart,
				       vmm->call_limit_ms, err);
		if (r < 0)
			return r;
		*(disk->number < 0 ? first : &vmm->disk_fds[disk->number]) = disk->fd;
	}
	return 0;
}

int own_disks_restore_names(struct own_disks *disks, int dirfd, struct fcvm_error *err)
{
	for (size_t i = disks->count; i < disks->count + disks->read_only_count; i++) {
		const char *name = disks->items[i].name.text;

		unlinkat(dirfd, name, 0);
		if (linkat(disks->items[i].dirfd, name, dirfd, name, 0) < 0)
			return fcvm_fail_errno(err, "link to its disk");
	}
	return 0;
}

int own_disks_check(struct own_disks *disks, struct fcvm_error *err)
{
	FOR_EACH_SERVED_DISK(disk, disks)
		if (own_disk_check(disk, err) < 0)
			return -EIO;
	return 0;
}

/* One that fails does not keep the others from it. */
int own_disks_flush(struct own_disks *disks, bool keeps_vm, int64_t limit_ms, int interrupt_fd,
		    struct fcvm_error *err)
{
	struct fcvm_error ignored;
	int r = own_disks_check(disks, err);

	FOR_EACH_OWN_DISK(disk, disks) {
		int flushed = disk->fd >= 0 && (keeps_vm || disk->is_volume)
				      ? own_disk_flush(disk, limit_ms, interrupt_fd,
						       r < 0 ? &ignored : err)
				      : 0;

		r = r ?: flushed;
	}
	return r;
}

void own_disks_close(struct own_disks *disks)
{
	FOR_EACH_SERVED_DISK(disk, disks)
		own_disk_close(disk);
	/* Of merges that were under way. */
	FOR_EACH_OWN_DISK(disk, disks)
		fcvm_stack_remove_drafts(disk->dirfd);
	disks->count = disks->read_only_count = 0;
	fcvm_close(&disks->layers_fd);
}
