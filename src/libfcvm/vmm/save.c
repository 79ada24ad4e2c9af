#include "vmm/save.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/clock.h"
#include "core/io.h"
#include "memory/layers.h"
#include "store/image.h"
#include "vmm/driver.h"

#define LINKED_FILE FCVM_VMM_SAVING "/" FCVM_FLAT_LAYER

static bool runs_on_layers(const struct fcvm_vmm *vmm)
{
	return vmm->layers.count > 0;
}

/* Memory that the runner can read needs no layers under it: its first changes are all of it. */
static bool makes_diff(const struct fcvm_vmm *vmm, const struct fcvm_save *save)
{
	return save->wants_diff &&
	       (runs_on_layers(vmm) || (save->is_for_fork && vmm->own_memory_fd >= 0));
}

static bool saves_changes(const struct fcvm_vmm *vmm, const struct fcvm_save *save)
{
	return runs_on_layers(vmm) || makes_diff(vmm, save);
}

static int written(int result, struct fcvm_error *err)
{
	return result < 0 ? fcvm_fail_code(err, result, "write the snapshot") : 0;
}

static int write_flat(const struct fcvm_vmm *vmm, unsigned parts, int fd, struct fcvm_error *err)
{
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };

	return fcvm_changes_read(&vmm->changes, parts, &memory, err)
		       ?: written(fcvm_table_write_flat(&memory, fd), err);
}

static int prepare_flat(const struct fcvm_vmm *vmm, int dirfd, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(dirfd, FCVM_FLAT_LAYER);
	int r = fd < 0 ? fd : 0;

	if (r == 0 && vmm->last_save_fd >= 0)
		r = fcvm_copy_sparse(vmm->last_save_fd, fd);
	if (r == 0 && ftruncate(fd, (off_t)fcvm_machine_memory_size(&vmm->machine)) < 0)
		r = fcvm_errno();
	return r == 0 && runs_on_layers(vmm)
		       ? write_flat(vmm, FCVM_CHANGES_BASE | FCVM_CHANGES_KEPT, fd, err)
		       : written(r, err);
}

static int prepare_disks(const struct fcvm_vmm *vmm, const struct fcvm_save *save)
{
	int r = save->omits_disks
			? mknodat(save->dirfd, FCVM_IMAGE_DISK, S_IFREG | 0600, 0)
			: linkat(vmm->dirfd, FCVM_IMAGE_DISK, save->dirfd, FCVM_IMAGE_DISK, 0);

	if (r == 0 && (save->omits_disks || vmm->machine.is_bare))
		r = mknodat(save->dirfd, FCVM_SCRATCH_DISK, S_IFREG | 0600, 0);
	return r < 0 && errno != EEXIST ? fcvm_errno() : 0;
}

int fcvm_save_prepare(struct fcvm_vmm *vmm, struct fcvm_save *save, struct fcvm_error *err)
{
	int r = written(prepare_disks(vmm, save), err);
	if (r < 0 || save->keep_memory)
		return r;
	if (saves_changes(vmm, save))
		r = fcvm_vmm_open_changes(vmm, err) ?: fcvm_changes_prepare(&vmm->changes, err);
	return r < 0 || makes_diff(vmm, save) ? r : prepare_flat(vmm, save->dirfd, err);
}

/* Saving the state writes to the guest's memory, so that comes second. */
static int save_paused(struct fcvm_vmm *vmm, const struct fcvm_save *save, struct fcvm_error *err)
{
	const struct fcvm_driver *driver = vmm->machine.driver;
	int r;

	if (save->keep_memory)
		r = driver->save_state(vmm, err) ?: save->keep_memory(save->owner, err);
	else if (saves_changes(vmm, save))
		r = driver->save_changes(vmm, err);
	else
		r = driver->save(vmm, LINKED_FILE, err);
	return r < 0 || save->omits_disks ? r : save->keep_disks(save->owner, err);
}

int fcvm_save_resume(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	int r = vmm->machine.driver->set_paused(vmm, false, err);

	if (r == 0 || r == -ECANCELED)
		return r;
	fcvm_vmm_abandon(vmm, err);
	return -EIO;
}

/* If the VMM is lost too, the save's failure says best why. */
static int resume_after(struct fcvm_vmm *vmm, int result, struct fcvm_error *err)
{
	struct fcvm_error why;

	int r = fcvm_save_resume(vmm, &why);
	if (r == -EIO && result < 0)
		vmm->end = *err;
	else if (r < 0)
		return fcvm_fail(err, r, "%s", why.message);
	return result;
}

static int pause_and_save(struct fcvm_vmm *vmm, struct fcvm_save *save, struct fcvm_error *err)
{
	if (ftruncate(vmm->state_fd, 0) < 0)
		return written(fcvm_errno(), err);
	int64_t start_ns = fcvm_clock_ns(CLOCK_MONOTONIC);

	int r = vmm->machine.driver->set_paused(vmm, true, err);
	if (r == 0) {
		r = save_paused(vmm, save, err);
		save->is_paused = r == 0 && save->stays_paused;
		r = save->is_paused ? 0 : resume_after(vmm, r, err);
	}
	save->pause_ns += fcvm_clock_ns(CLOCK_MONOTONIC) - start_ns;
	return r;
}

/* The VMM cannot see the snapshot, and may be another user. Both directories are private. */
static int save_into_linked_file(struct fcvm_vmm *vmm, struct fcvm_save *save,
				 struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = openat(save->dirfd, FCVM_FLAT_LAYER, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || fchmod(fd, 0666) < 0 ||
	    linkat(save->dirfd, FCVM_FLAT_LAYER, vmm->dirfd, LINKED_FILE, 0) < 0)
		return written(fcvm_errno(), err);
	int r = pause_and_save(vmm, save, err);

	unlinkat(vmm->dirfd, LINKED_FILE, 0);
	fchmod(fd, 0600);
	return r;
}

/* It goes by way of memory because Firecracker flushes the file in the pause. */
static int write_state(const struct fcvm_vmm *vmm, int dirfd, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(dirfd, FCVM_SNAPSHOT_STATE);

	return written(fd < 0 ? fd : fcvm_copy_sparse(vmm->state_fd, fd), err);
}

static int finish_flat(struct fcvm_vmm *vmm, int dirfd, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = openat(dirfd, FCVM_FLAT_LAYER, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return written(fcvm_errno(), err);
	return write_flat(vmm, FCVM_CHANGES_NEW, fd, err)
		       ?: fcvm_changes_keep(&vmm->changes, FCVM_MAX_CHANGE_LAYERS, SIZE_MAX, err);
}

/* A snapshot has all of the VM's changes in one layer. */
static int finish_diff(struct fcvm_vmm *vmm, struct fcvm_save *save, struct fcvm_error *err)
{
	size_t most_packs = save->is_for_fork ? FCVM_MAX_CHANGE_LAYERS : 1;
	size_t most = save->is_for_fork ? FCVM_MAX_POINT_LAYERS : FCVM_MAX_STORED_LAYERS;

	int r = fcvm_changes_keep(&vmm->changes, most_packs, most - most_packs, err)
			?: fcvm_changes_link(&vmm->changes, save->dirfd, &save->layers, err);

	save->inherited_layers = (size_t)MAX(r, 0);
	return MIN(r, 0);
}

int fcvm_save_perform(struct fcvm_vmm *vmm, struct fcvm_save *save, struct fcvm_error *err)
{
	int r = (save->keep_memory || saves_changes(vmm, save)
			 ? pause_and_save(vmm, save, err)
			 : save_into_linked_file(vmm, save, err))
			?: write_state(vmm, save->dirfd, err);

	if (r < 0 || save->keep_memory)
		return r;
	if (makes_diff(vmm, save))
		return finish_diff(vmm, save, err);
	fcvm_list_add(&save->layers, FCVM_FLAT_LAYER);
	return runs_on_layers(vmm) ? finish_flat(vmm, save->dirfd, err) : 0;
}
