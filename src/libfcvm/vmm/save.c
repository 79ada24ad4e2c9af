#include "vmm/save.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/clock.h"
#include "core/io.h"
#include "layer/pack.h"
#include "memory/layers.h"
#include "store/image.h"
#include "vmm/driver.h"

#define LINKED_FILE FCVM_VMM_SAVING "/" FCVM_FLAT_LAYER
#define CHANGES_DRAFT FCVM_VMM_CHANGES ".new"

static bool runs_on_layers(const struct fcvm_vmm *vmm)
{
	return vmm->layers.count > 0;
}

static bool makes_diff(const struct fcvm_vmm *vmm, const struct fcvm_save *save)
{
	return save->wants_diff && runs_on_layers(vmm);
}

static int written(int result, struct fcvm_error *err)
{
	return result < 0 ? fcvm_fail_code(err, result, "write the snapshot") : 0;
}

static int open_empty(const struct fcvm_vmm *vmm, struct fcvm_table *memory, struct fcvm_error *err)
{
	int r = fcvm_table_init(memory, fcvm_machine_memory_size(&vmm->machine), err);

	memory->rings = vmm->rings;
	return r;
}

/* The VM's layers from the height `lowest` up, with its saved changes on top. */
static int open_saved(const struct fcvm_vmm *vmm, size_t lowest, struct fcvm_table *memory,
		      struct fcvm_error *err)
{
	int r = open_empty(vmm, memory, err)
			?: fcvm_layers_add(memory, vmm->dirfd, &vmm->layers, lowest, err);

	return r == 0 && vmm->has_saved_changes
		       ? fcvm_table_add_pack(memory, vmm->dirfd, FCVM_VMM_CHANGES, err)
		       : r;
}

static int copy_saved(const struct fcvm_vmm *vmm, int fd, struct fcvm_error *err)
{
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };

	return open_saved(vmm, 0, &memory, err) ?: written(fcvm_table_write_flat(&memory, fd), err);
}

static int prepare_flat(const struct fcvm_vmm *vmm, int dirfd, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(dirfd, FCVM_FLAT_LAYER);
	int r = fd < 0 ? fd : 0;

	if (r == 0 && vmm->last_save_fd >= 0)
		r = fcvm_copy_sparse(vmm->last_save_fd, fd);
	if (r == 0 && ftruncate(fd, (off_t)fcvm_machine_memory_size(&vmm->machine)) < 0)
		r = fcvm_errno();
	return r == 0 && runs_on_layers(vmm) ? copy_saved(vmm, fd, err) : written(r, err);
}

/*
 * The VMM's changes are known by the holes around them. Where memory files are made of huge pages
 * those are too few, so the old contents go in first, and whatever is taken for a change is right.
 */
static int prepare_changes(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	struct fcvm_extent data = { 0 };

	/* After a save that failed, it still holds what the VMM has given up. */
	if (fcvm_next_extent(vmm->changes_fd, &data) > 0 || fcvm_memory_files_have_exact_holes())
		return 0;
	int r = copy_saved(vmm, vmm->changes_fd, err);
	if (r < 0)
		fcvm_punch_hole(vmm->changes_fd, 0, fcvm_machine_memory_size(&vmm->machine));
	return r;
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
	r = runs_on_layers(vmm) ? prepare_changes(vmm, err) : 0;
	return r < 0 || makes_diff(vmm, save) ? r : prepare_flat(vmm, save->dirfd, err);
}

/* Saving the state writes to the guest's memory, so that comes second. */
static int save_paused(struct fcvm_vmm *vmm, const struct fcvm_save *save, struct fcvm_error *err)
{
	const struct fcvm_driver *driver = vmm->machine.driver;
	struct fcvm_fd_path changes = fcvm_fd_path(vmm->changes_fd);
	const char *memory = runs_on_layers(vmm) ? changes.text : LINKED_FILE;

	int r = save->keep_memory
			? driver->save_state(vmm, err) ?: save->keep_memory(save->owner, err)
			: driver->save(vmm, memory, err);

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

static int add_new_changes(const struct fcvm_vmm *vmm, struct fcvm_table *memory,
			   struct fcvm_error *err)
{
	return fcvm_table_add_flat(memory, AT_FDCWD, fcvm_fd_path(vmm->changes_fd).text, err);
}

static int write_pack(struct fcvm_table *memory, int dirfd, const char *name,
		      struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(dirfd, name);

	int r = fd < 0 ? fd : fcvm_table_write_pack(memory, fd, false);
	if (r < 0)
		unlinkat(dirfd, name, 0);
	return written(r, err);
}

/* Firecracker gives each change up only once, so they are kept for all later saves. */
static int keep_changes(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };

	int r = open_saved(vmm, vmm->layers.count, &memory, err)
			?: add_new_changes(vmm, &memory, err);
	if (r == 0)
		r = write_pack(&memory, vmm->dirfd, CHANGES_DRAFT, err);
	if (r < 0)
		return r;
	if (renameat(vmm->dirfd, CHANGES_DRAFT, vmm->dirfd, FCVM_VMM_CHANGES) < 0)
		return written(fcvm_errno(), err);
	vmm->has_saved_changes = true;
	return written(fcvm_punch_hole(vmm->changes_fd, 0, fcvm_machine_memory_size(&vmm->machine)),
		       err);
}

static int finish_flat(const struct fcvm_vmm *vmm, int dirfd, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = openat(dirfd, FCVM_FLAT_LAYER, O_WRONLY | O_CLOEXEC);
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };

	if (fd < 0)
		return written(fcvm_errno(), err);
	int r = open_empty(vmm, &memory, err) ?: add_new_changes(vmm, &memory, err);

	return r < 0 ? r : written(fcvm_table_write_flat(&memory, fd), err);
}

/* A stack that is full has all its layers but the lowest merged into the new one. */
static int finish_diff(const struct fcvm_vmm *vmm, struct fcvm_save *save, struct fcvm_error *err)
{
	size_t height = vmm->layers.count < FCVM_MAX_STORED_LAYERS ? vmm->layers.count : 1;
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };
	struct fcvm_layer_name name = fcvm_layer_name(height);

	for (size_t i = 0; i < height; i++)
		fcvm_list_add(&save->layers, vmm->layers.items[i]);
	fcvm_list_add(&save->layers, name.text);
	int r = written(fcvm_layers_link(&vmm->layers, height, vmm->dirfd, save->dirfd), err);
	if (r < 0)
		return r;
	if (height < vmm->layers.count)
		return open_saved(vmm, height, &memory, err)
			       ?: write_pack(&memory, save->dirfd, name.text, err);
	return linkat(vmm->dirfd, FCVM_VMM_CHANGES, save->dirfd, name.text, 0) < 0
		       ? written(fcvm_errno(), err)
		       : 0;
}

int fcvm_save_perform(struct fcvm_vmm *vmm, struct fcvm_save *save, struct fcvm_error *err)
{
	int r = (save->keep_memory || runs_on_layers(vmm) ? pause_and_save(vmm, save, err)
							  : save_into_linked_file(vmm, save, err))
			?: write_state(vmm, save->dirfd, err);

	if (r < 0 || save->keep_memory)
		return r;
	if (makes_diff(vmm, save))
		return keep_changes(vmm, err) ?: finish_diff(vmm, save, err);
	fcvm_list_add(&save->layers, FCVM_FLAT_LAYER);
	if (!runs_on_layers(vmm))
		return 0;
	return finish_flat(vmm, save->dirfd, err) ?: keep_changes(vmm, err);
}
