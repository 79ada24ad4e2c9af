#include "mount_set.h"

const struct fcvm_mount *mount_set_find_unresumable(const struct mount_set *set)
{
	for (size_t i = 0; i < set->list.count; i++) {
		const struct fcvm_mount *mount = &set->list.items[i];

		if (!fcvm_mount_is_internal(mount) &&
		    !(fcvm_mount_is_served(mount) && mount->is_read_only))
			return mount;
	}
	return NULL;
}

const struct fcvm_mount *mount_set_find_shared(const struct mount_set *set)
{
	for (size_t i = 0; i < set->list.count; i++) {
		const struct fcvm_mount *mount = &set->list.items[i];

		if (!fcvm_mount_is_internal(mount) && !mount->is_copy &&
		    mount->kind != FCVM_MOUNT_DISK_DIR)
			return mount;
	}
	return NULL;
}

bool mount_set_outlasts_vm(const struct mount_set *set)
{
	for (size_t i = 0; i < set->list.count; i++) {
		const struct fcvm_mount *mount = &set->list.items[i];

		if (!mount->is_read_only && !fcvm_mount_is_internal(mount) &&
		    mount->kind != FCVM_MOUNT_DISK_DIR)
			return true;
	}
	return false;
}

bool mount_set_has_disk_volumes(const struct mount_set *set)
{
	for (size_t i = 0; i < set->list.count; i++)
		if (set->list.items[i].is_disk)
			return true;
	return false;
}

int mount_set_find_disk_volume(const struct mount_set *set, unsigned number)
{
	for (size_t i = 0; i < set->list.count; i++)
		if (set->list.items[i].is_disk && set->sources[i].disk == number)
			return (int)i;
	return -1;
}

int mount_set_check_snapshot(const struct mount_set *set, struct fcvm_error *err)
{
	for (size_t i = 0; i < set->list.count; i++) {
		const struct fcvm_mount *mount = &set->list.items[i];

		if (mount->kind == FCVM_MOUNT_DISK || mount->kind == FCVM_MOUNT_NFS)
			return fcvm_fail(
				err, -ENOTSUP,
				"%s at %s rules out a snapshot or a fork, as a clone could not %s; "
				"use --map or --disk-dir",
				mount->kind == FCVM_MOUNT_DISK ? "--disk" : "--nfs", mount->target,
				mount->kind == FCVM_MOUNT_DISK ? "know what has become of the disk"
							       : "share its source's session");
	}
	return 0;
}

cJSON *mount_set_to_json(const struct mount_set *set)
{
	cJSON *array = fcvm_mounts_to_json(&set->list);

	for (size_t i = 0; i < set->list.count; i++) {
		cJSON *item = cJSON_GetArrayItem(array, (int)i);

		fcvm_json_set_flag(item, "file", set->sources[i].is_file);
		if (set->sources[i].copy >= 0)
			fcvm_json_set_number(item, "copy_number", set->sources[i].copy);
	}
	return array;
}

void mount_set_close(struct mount_set *set)
{
	for (size_t i = 0; i < set->list.count; i++) {
		fcvm_close(&set->sources[i].fd);
		fcvm_close(&set->sources[i].volume);
	}
	fcvm_stage_end(&set->stage);
	fcvm_mounts_free(&set->list);
	fcvm_list_free(&set->new_volumes);
	free(FCVM_TAKE(set->server_program));
}
