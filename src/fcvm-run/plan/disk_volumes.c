#include "disk_volumes.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/io.h"
#include "disk_mounts.h"
#include "layer/stack_files.h"
#include "store/timed_lock.h"
#include "store/volume.h"

/* For the server of a runner that has just been killed. */
#define LOCK_LIMIT_MS 1000

/* One that is suspended holds no lock, and yet its memory fits only the disk as it left it. */
static int check_users(const struct mount_context *context, const char *volume, bool is_locked,
		       struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *records = NULL;
	const cJSON *record;

	int r = fcvm_vmdir_list(context->store, &records, err);
	if (r < 0)
		return r;
	cJSON_ArrayForEach(record, records) {
		const char *name = fcvm_json_text(record, "name");

		if (!fcvm_volume_is_needed_by(record, volume) ||
		    strcmp(name, context->origin->vm.name) == 0)
			continue;
		FCVM_AUTO_CLOSE int fd =
			fcvm_store_open_object(context->store, FCVM_STORE_VMS, name);
		bool is_suspended = fcvm_vmdir_has(fd, FCVM_VM_SUSPENDED_STATE);

		if (is_suspended || (is_locked && fcvm_vm_record_is_active(record)))
			return fcvm_fail(err, -EBUSY,
					 "volume %s is a disk, which one VM uses at a time, and VM "
					 "%s%s has it",
					 volume, name, is_suspended ? ", which is suspended," : "");
	}
	if (is_locked)
		return fcvm_fail(err, -EBUSY,
				 "volume %s is a disk, which one VM uses at a time, and is in use",
				 volume);
	return 0;
}

static int claim(struct mount_source *source, const struct mount_context *context,
		 const char *volume, int64_t bytes, struct fcvm_error *err)
{
	source->fd = fcvm_open_dir(source->volume, FCVM_VOLUME_LAYERS);
	int r = source->fd < 0 ? source->fd : fcvm_lock_within(source->fd, LOCK_EX, LOCK_LIMIT_MS);

	if (r < 0 && r != -ETIMEDOUT)
		return fcvm_fail_code(err, r, "open volume %s", volume);
	r = check_users(context, volume, r < 0, err);
	if (r < 0)
		return r;
	fcvm_stack_remove_drafts(source->fd);
	if (faccessat(source->fd, FCVM_VOLUME_STACK, F_OK, 0) == 0)
		return 0;
	return errno == ENOENT ? disk_mounts_format(source->fd, FCVM_VOLUME_STACK, bytes, true, err)
			       : fcvm_fail_errno(err, "open volume %s", volume);
}

static unsigned number_of(const struct mount_set *set, const struct fcvm_machine *machine,
			  size_t index)
{
	unsigned number = machine->has_base;

	for (size_t i = 0; i < set->list.count; i++) {
		const struct fcvm_mount *mount = &set->list.items[i];

		number += mount->kind == FCVM_MOUNT_DISK || mount->kind == FCVM_MOUNT_DISK_DIR ||
			  (i < index && mount->is_disk &&
			   fcvm_mounts_first_of_volume(&set->list, i) == (int)i);
	}
	return number;
}

static int64_t size_of_copy(const struct origin *origin, unsigned number)
{
	FCVM_AUTO_CLOSE int dirfd =
		fcvm_open_dir(origin_source_fd(origin), origin->is_restart ? FCVM_VM_LAYERS : ".");
	struct stat status = { 0 };

	fstatat(dirfd, fcvm_disk_name(number).text, &status, 0);
	return status.st_size;
}

int disk_volumes_add(struct mount_set *set, const struct mount_context *context, size_t index,
		     int64_t bytes, struct fcvm_error *err)
{
	const struct fcvm_mount *mount = &set->list.items[index];
	struct mount_source *source = &set->sources[index];
	struct fcvm_machine *machine = context->machine;
	size_t first = (size_t)fcvm_mounts_first_of_volume(&set->list, index);
	bool is_resumed = origin_resumes_source(context->origin);

	source->disk = number_of(set, machine, first);
	if (first < index)
		return 0;
	int r = is_resumed ? 0 : disk_mounts_check_room(machine, err);
	if (r == 0 && !mount->is_copy)
		r = claim(source, context, mount->source, bytes, err);
	if (r < 0)
		return r;
	if (mount->is_copy)
		bytes = size_of_copy(context->origin, source->disk);
	if (!is_resumed)
		machine->disks[machine->disk_count++] = (struct fcvm_disk){ bytes };
	if (bytes == 0 || source->disk >= machine->disk_count ||
	    machine->disks[source->disk].is_read_only)
		return fcvm_fail(err, -EBADMSG, "it lacks its copy of volume %s", mount->source);
	return 0;
}
