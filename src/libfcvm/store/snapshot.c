#include "store/snapshot.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "core/io.h"
#include "layer/stack_files.h"
#include "memory/layers.h"
#include "store/arrival.h"
#include "store/definition.h"
#include "store/seal.h"
#include "store/timed_lock.h"
#include "text/parse.h"
#include "vmm/machine.h"

uint64_t fcvm_snapshot_memory_size(const struct fcvm_snapshot *snapshot)
{
	int64_t mib = fcvm_json_number(fcvm_json_get(snapshot->record, "config"), "memory_mib");

	return mib > 0 && mib <= FCVM_MAX_MEMORY_MIB ? (uint64_t)mib * FCVM_MIB : 0;
}

#define VOLUME_STATE_PREFIX "volume."
#define VOLUME_COPY_PREFIX "copy."

static struct fcvm_file_name numbered(const char *prefix, size_t number)
{
	struct fcvm_file_name name;

	snprintf(name.text, sizeof(name.text), "%s%zu", prefix, number);
	return name;
}

struct fcvm_file_name fcvm_disk_name(unsigned number)
{
	return numbered(FCVM_DISK_PREFIX, number);
}

struct fcvm_file_name fcvm_volume_state_name(size_t mount_index)
{
	return numbered(VOLUME_STATE_PREFIX, mount_index);
}

struct fcvm_file_name fcvm_volume_copy_name(size_t mount_index)
{
	return numbered(VOLUME_COPY_PREFIX, mount_index);
}

static bool are_mount_files(const struct fcvm_list *names)
{
	for (size_t i = 0; i < names->count; i++) {
		const char *number =
			fcvm_after_prefix(names->items[i], FCVM_DISK_PREFIX)
				?: fcvm_after_prefix(names->items[i], VOLUME_STATE_PREFIX)
?: fcvm_after_prefix(names->items[i], VOLUME_COPY_PREFIX);

		if (!number || !fcvm_is_hex(number, 1, 2))
			return false;
	}
	return !names->failed;
}

static bool is_disk_layer(const char *name)
{
	bool is_one = fcvm_stack_number_in(name, FCVM_SCRATCH_DISK) > 0;

	for (unsigned i = 0; i < FCVM_MAX_DISKS && !is_one; i++)
		is_one = fcvm_stack_number_in(name, fcvm_disk_name(i).text) > 0;
	return is_one;
}

static bool are_disk_layers(const struct fcvm_list *names)
{
	for (size_t i = 0; i < names->count; i++)
		if (!is_disk_layer(names->items[i]))
			return false;
	return !names->failed && names->count <= (size_t)(FCVM_MAX_DISKS + 1) * FCVM_MAX_LAYERS;
}

int fcvm_snapshot_find_disk_layers(int dirfd, struct fcvm_list *names)
{
	FCVM_AUTO_LIST struct fcvm_list all = { 0 };

	int r = fcvm_list_dir(dirfd, ".", &all);

	for (size_t i = 0; i < all.count; i++)
		if (is_disk_layer(all.items[i]))
			fcvm_list_add(names, all.items[i]);
	return names->failed ? -ENOMEM : r;
}

int fcvm_snapshot_read_record(struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	int r = fcvm_record_load(snapshot->fd, FCVM_SNAPSHOT_RECORD, FCVM_SNAPSHOT_FORMAT,
				 &snapshot->record, err);
	if (r < 0)
		return r == -ENOENT ? -EBADMSG : r;
	fcvm_json_strings(snapshot->record, "layers", &snapshot->layers);
	fcvm_json_strings(snapshot->record, "mount_files", &snapshot->mount_files);
	fcvm_json_strings(snapshot->record, "disk_layers", &snapshot->disk_layers);
	size_t most_layers = fcvm_json_get(snapshot->record, "fork") ? FCVM_MAX_POINT_LAYERS
								     : FCVM_MAX_STORED_LAYERS;

	if (!fcvm_layers_are_valid(&snapshot->layers, most_layers) ||
	    !are_mount_files(&snapshot->mount_files) || !are_disk_layers(&snapshot->disk_layers) ||
	    fcvm_snapshot_memory_size(snapshot) == 0)
		return fcvm_fail(err, -EBADMSG, FCVM_SNAPSHOT_RECORD " is damaged");
	return 0;
}

void fcvm_snapshot_files(const struct fcvm_snapshot *snapshot, struct fcvm_list *names)
{
	fcvm_list_add(names, FCVM_SNAPSHOT_STATE);
	fcvm_list_extend(names, &snapshot->layers);
	fcvm_list_add(names, FCVM_SCRATCH_DISK);
	fcvm_list_add(names, FCVM_IMAGE_DISK);
	fcvm_list_extend(names, &snapshot->mount_files);
	fcvm_list_extend(names, &snapshot->disk_layers);
	if (fcvm_json_flag(snapshot->record, "has_definition"))
		fcvm_list_add(names, FCVM_DEFINITION);
}

int fcvm_snapshot_find_copy(const struct fcvm_snapshot *snapshot, const struct fcvm_mounts *mounts,
			    size_t index)
{
	int first = fcvm_mounts_first_of_volume(mounts, index);

	return first >= 0 && fcvm_list_has(&snapshot->mount_files,
					   fcvm_volume_copy_name((size_t)first).text)
		       ? first
		       : -1;
}

/* One that was imported uses nothing that its user does not name. */
static bool uses_volume(const struct fcvm_snapshot *snapshot, const char *volume)
{
	const cJSON *config = fcvm_json_get(snapshot->record, "config");
	FCVM_CLEANUP(fcvm_mounts_free) struct fcvm_mounts mounts = { 0 };
	struct fcvm_error ignored;

	fcvm_mounts_from_json(fcvm_json_get(config, "mounts"), &mounts, &ignored);
	for (size_t i = 0; i < mounts.count; i++)
		if (mounts.items[i].kind == FCVM_MOUNT_NAMED && !mounts.items[i].is_disk &&
		    strcmp(mounts.items[i].source, volume) == 0 &&
		    fcvm_snapshot_find_copy(snapshot, &mounts, i) < 0)
			return !fcvm_json_flag(snapshot->record, "imported");
	return false;
}

int fcvm_snapshot_list_users(const struct fcvm_store *store, const char *volume,
			     struct fcvm_list *tags, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list all = { 0 };

	int r = fcvm_list_dir(store->fd, FCVM_STORE_SNAPSHOTS, &all);
	if (r < 0)
		return fcvm_fail_code(err, r, "list the snapshots");
	for (size_t i = 0; i < all.count; i++) {
		FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = {
			fcvm_snapshot_find(store, all.items[i], err),
		};

		r = snapshot.fd < 0 ? snapshot.fd : fcvm_snapshot_read_record(&snapshot, err);
		if (r < 0 && r != -ENOENT && r != -EBADMSG)
			return fcvm_snapshot_blame(all.items[i], r, err);
		if (r == 0 && uses_volume(&snapshot, volume))
			fcvm_list_add(tags, all.items[i]);
	}
	return tags->failed ? fcvm_fail_memory(err) : 0;
}

int fcvm_snapshot_load(struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	return fcvm_snapshot_read_record(snapshot, err)
		       ?: fcvm_seal_check(snapshot, FCVM_CHECK_TOUCHED, err);
}

int fcvm_snapshot_load_disks(struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	return fcvm_snapshot_read_record(snapshot, err)
		       ?: fcvm_seal_check(snapshot, FCVM_CHECK_TOUCHED_DISKS, err);
}

int fcvm_snapshot_find(const struct fcvm_store *store, const char *tag, struct fcvm_error *err)
{
	int fd = fcvm_store_open_object(store, FCVM_STORE_SNAPSHOTS, tag);

	if (fd == -ENOENT && tag[0] != '.' && strpbrk(tag, "/:"))
		return fcvm_fail(err, fd,
				 "no snapshot %.200s; for one in a registry, use `fcvm snapshot "
				 "run --from` or `fcvm snapshot pull`",
				 tag);
	if (fd == -ENOENT)
		return fcvm_fail(err, fd, "no snapshot %.200s; `fcvm snapshots` lists them", tag);
	return fd < 0 ? fcvm_fail_code(err, fd, "open snapshot %s", tag) : fd;
}

int fcvm_snapshot_blame(const char *tag, int code, struct fcvm_error *err)
{
	if (code == -EBADMSG)
		return fcvm_fail(err, code, "snapshot %s: %s; remove it and take it again", tag,
				 err->message);
	return code < 0 ? fcvm_fail_within(err, code, "snapshot %s", tag) : 0;
}

int fcvm_snapshot_open(const struct fcvm_store *store, const char *tag,
		       struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	snapshot->fd = fcvm_snapshot_find(store, tag, err);
	if (snapshot->fd < 0)
		return snapshot->fd;
	int r = fcvm_snapshot_load(snapshot, err) ?: fcvm_arrival_finish(snapshot, err);

	return fcvm_snapshot_blame(tag, r, err);
}

int fcvm_snapshot_open_point(int dirfd, struct fcvm_snapshot *point, struct fcvm_error *err)
{
	point->fd = fcvm_open_dir(dirfd, ".");
	if (point->fd < 0)
		return fcvm_fail_code(err, point->fd, "open the fork point");
	if (fcvm_snapshot_read_record(point, err) < 0 || !fcvm_json_get(point->record, "fork"))
		return fcvm_fail(err, -EBADMSG, "the fork point has gone, or is none");
	return 0;
}

void fcvm_snapshot_close(struct fcvm_snapshot *snapshot)
{
	fcvm_close(&snapshot->fd);
	cJSON_Delete(FCVM_TAKE(snapshot->record));
	fcvm_list_free(&snapshot->layers);
	fcvm_list_free(&snapshot->mount_files);
	fcvm_list_free(&snapshot->disk_layers);
}

/* Not its directory, whose lock says that it is in use. */
int fcvm_snapshot_lock(const struct fcvm_snapshot *snapshot, int64_t limit_ms,
		       struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = openat(snapshot->fd, FCVM_SNAPSHOT_STATE, O_RDONLY | O_CLOEXEC);
	int r = fd < 0 ? fcvm_errno() : fcvm_lock_within(fd, LOCK_EX, limit_ms);

	return r < 0 ? fcvm_fail_code(err, r, "lock it") : fcvm_take_fd(&fd);
}

static int tag_is_taken(const char *tag, struct fcvm_error *err)
{
	return fcvm_fail(err, -EEXIST,
			 "snapshot %s exists; choose another tag, or run `fcvm snapshot rm %s`",
			 tag, tag);
}

int fcvm_snapshot_begin(const struct fcvm_store *store, const char *tag, struct fcvm_stage *stage,
			struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int existing = fcvm_store_open_object(store, FCVM_STORE_SNAPSHOTS, tag);

	if (existing >= 0)
		return tag_is_taken(tag, err);
	return fcvm_check_name(tag, err) ?: fcvm_stage_begin(store, stage, err);
}

int fcvm_snapshot_publish(struct fcvm_stage *stage, const char *tag, struct fcvm_error *err)
{
	int r = fcvm_stage_publish(stage, FCVM_STORE_SNAPSHOTS, tag, true, err);

	return r == -EEXIST ? tag_is_taken(tag, err) : r;
}

/* Its own are its highest layer of memory, and the files that no earlier snapshot had. */
static void add_sizes(const struct fcvm_snapshot *snapshot, cJSON *record)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	FCVM_AUTO_LIST struct fcvm_list inherited = { 0 };
	int64_t own = 0, all = 0;

	fcvm_snapshot_files(snapshot, &names);
	fcvm_list_add(&names, FCVM_SNAPSHOT_FLATTENED);
	fcvm_json_strings(record, "inherited", &inherited);
	for (size_t i = 0; i + 1 < snapshot->layers.count; i++)
		fcvm_list_add(&inherited, snapshot->layers.items[i]);
	for (size_t i = 0; i < names.count; i++) {
		if (strcmp(names.items[i], FCVM_IMAGE_DISK) == 0)
			continue;
		int64_t size = fcvm_allocated_size(snapshot->fd, names.items[i]);

		all += size;
		own += fcvm_list_has(&inherited, names.items[i]) ? 0 : size;
	}
	fcvm_json_set_number(record, "size_bytes", own);
	fcvm_json_set_number(record, "total_bytes", all);
}

/* A snapshot that cannot be used is listed with the reason. */
static cJSON *describe(const struct fcvm_store *store, const char *area, const char *tag)
{
	FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = {
		.fd = fcvm_store_open_object(store, area, tag),
	};
	struct fcvm_error err;

	if (snapshot.fd == -ENOENT)
		return NULL;
	int r = snapshot.fd < 0 ? fcvm_fail_code(&err, snapshot.fd, "open it")
				: fcvm_snapshot_read_record(&snapshot, &err);

	if (r == 0) {
		r = fcvm_seal_check(&snapshot, FCVM_CHECK_LENGTHS, &err);
	} else {
		fcvm_list_free(&snapshot.layers);
		fcvm_list_free(&snapshot.mount_files);
		fcvm_list_free(&snapshot.disk_layers);
	}
	bool is_partial = r == 0 && fcvm_snapshot_is_partial(&snapshot);
	cJSON *record = snapshot.record ? FCVM_TAKE(snapshot.record) : cJSON_CreateObject();

	fcvm_json_set_text(record, "tag", tag);
	fcvm_json_set_flag(record, "partial", is_partial);
	add_sizes(&snapshot, record);
	fcvm_json_set_text(record, "error",
			   fcvm_snapshot_blame(tag, r, &err) < 0 ? err.message : NULL);
	return record;
}

/* Another may have taken the parent's tag since. */
static bool has_parent(const cJSON *records, const cJSON *child)
{
	const cJSON *record;

	cJSON_ArrayForEach(record, records)
		if (strcmp(fcvm_json_text(record, "created_at"),
			   fcvm_json_text(child, "parent_created_at")) == 0 &&
		    strcmp(fcvm_json_text(record, "tag"), fcvm_json_text(child, "parent")) == 0)
			return true;
	return false;
}

int fcvm_snapshot_list_area(const struct fcvm_store *store, const char *area, cJSON **ret_records,
			    struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list tags = { 0 };
	cJSON *record;

	int r = fcvm_list_dir(store->fd, area, &tags);
	if (r < 0 && r != -ENOENT)
		return fcvm_fail_code(err, r, "list the %s", area);
	*ret_records = cJSON_CreateArray();
	for (size_t i = 0; i < tags.count; i++)
		fcvm_json_append(*ret_records, describe(store, area, tags.items[i]));
	cJSON_ArrayForEach(record, *ret_records) {
		bool lacks_parent =
			*fcvm_json_text(record, "parent") && !has_parent(*ret_records, record);
		bool is_imported = fcvm_json_flag(record, "imported");

		fcvm_json_set_flag(record, "parent_removed", lacks_parent && !is_imported);
		fcvm_json_set_flag(record, "parent_elsewhere", lacks_parent && is_imported);
	}
	return fcvm_json_sort_newest_first(*ret_records) < 0 ? fcvm_fail_memory(err) : 0;
}

int fcvm_snapshot_list(const struct fcvm_store *store, cJSON **ret_records, struct fcvm_error *err)
{
	return fcvm_snapshot_list_area(store, FCVM_STORE_SNAPSHOTS, ret_records, err);
}

int fcvm_snapshot_discard(const struct fcvm_store *store, const char *tag, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = fcvm_snapshot_find(store, tag, err);

	if (fd < 0)
		return fd;
	return fcvm_snapshot_blame(tag, fcvm_arrival_check_removal(fd, err), err)
		       ?: fcvm_store_remove(store, FCVM_STORE_SNAPSHOTS, tag, fd, err);
}
