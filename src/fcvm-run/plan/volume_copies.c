#include "volume_copies.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/io.h"
#include "store/volume.h"
#include "volume_tool.h"

static int fill(const struct mount_set *set, int snapshot_fd, const char *name, int volume,
		struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int packed = openat(snapshot_fd, name, O_RDONLY | O_CLOEXEC);
	FCVM_AUTO_CLOSE int numbers = packed < 0 ? -1 : fcvm_create_file(volume, COPY_NUMBERS);
	FCVM_AUTO_LIST struct fcvm_list arguments = { 0 };
	const struct volume_job job = {
		&arguments, NULL, volume, volume, packed, numbers, "making its copy",
	};

	if (numbers < 0 || mkdirat(volume, FCVM_VOLUME_DATA, 0700) < 0)
		return fcvm_fail_errno(err, "make its copy");
	fcvm_list_add(&arguments, "unpack");
	return volume_tool_run(set, &job, err);
}

int volume_copies_open(struct mount_set *set, const struct mount_context *context, size_t index,
		       struct fcvm_error *err)
{
	struct fcvm_stage *stage = &set->stage;
	struct fcvm_file_name name = fcvm_volume_copy_name((size_t)set->sources[index].copy);

	if (context->origin->is_restart) {
		int own = fcvm_open_dir(context->origin->vm.fd, name.text);

		return own < 0 ? fcvm_fail_code(err, own, "open its copy") : own;
	}
	int r = stage->fd < 0 ? fcvm_stage_begin(context->store, stage, err) : 0;
	if (r < 0)
		return r;
	/* A volume that is mounted twice has one copy. */
	bool is_new = mkdirat(stage->fd, name.text, 0700) == 0;
	FCVM_AUTO_CLOSE int volume =
		is_new || errno == EEXIST ? fcvm_open_dir(stage->fd, name.text) : fcvm_errno();

	if (volume < 0)
		return fcvm_fail_code(err, volume, "make its copy");
	return (is_new ? fill(set, origin_source_fd(context->origin), name.text, volume, err) : 0)
		       ?: fcvm_take_fd(&volume);
}

static void record_place(const struct fcvm_store *store, const char *vm_name, const char *name,
			 cJSON *mount)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer path = { 0 };

	fcvm_buffer_printf(&path, "%s/" FCVM_STORE_VMS "/%s/%s/" FCVM_VOLUME_DATA, store->path,
			   vm_name, name);
	fcvm_json_set_text(mount, "mountpoint", fcvm_buffer_text(&path));
}

int volume_copies_move(const struct mount_set *set, const struct fcvm_stage *dir,
		       const char *vm_name, cJSON *config, struct fcvm_error *err)
{
	for (size_t i = 0; i < set->list.count; i++) {
		if (set->sources[i].copy < 0)
			continue;
		struct fcvm_file_name name = fcvm_volume_copy_name((size_t)set->sources[i].copy);

		/* A VM that starts again has no stage, and has them in place. */
		if (set->stage.fd >= 0 && fcvm_mounts_first_of_volume(&set->list, i) == (int)i &&
		    renameat(set->stage.fd, name.text, dir->fd, name.text) < 0)
			return fcvm_fail_errno(err, "keep its copy of %s",
					       set->list.items[i].target);
		record_place(dir->store, vm_name, name.text,
			     cJSON_GetArrayItem(fcvm_json_get(config, "mounts"), (int)i));
	}
	return 0;
}

/* A read-only mount of a volume sees what the VM writes through another. */
bool volume_copy_is_needed(const struct fcvm_mounts *mounts, size_t index,
			   const struct fcvm_list *redirected)
{
	int first = fcvm_mounts_first_of_volume(mounts, index);
	bool is_own = false, is_inherited = false;

	for (size_t i = 0; i < mounts->count && first >= 0; i++) {
		const struct fcvm_mount *mount = &mounts->items[i];

		if (fcvm_mounts_first_of_volume(mounts, i) != first)
			continue;
		is_own |= mount->is_copy || !mount->is_read_only;
		is_inherited |= !fcvm_list_has(redirected, mount->target);
	}
	return is_own && is_inherited;
}
