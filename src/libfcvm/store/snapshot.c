#include "store/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/io.h"
#include "disk/sparse.h"
#include "store/image.h"
#include "text/parse.h"
#include "vmm/vmm.h"

/* The record holds their lengths, since a VMM that maps a short file dies much later. */
static const char *const files[] = {
	FCVM_VMM_STATE,
	FCVM_VMM_MEMORY,
	FCVM_VMM_SCRATCH_DISK,
	FCVM_IMAGE_DISK,
};

static int open_directory(const struct fcvm_store *store, const char *tag, struct fcvm_error *err)
{
	int fd = fcvm_store_open_object(store, FCVM_STORE_SNAPSHOTS, tag);

	if (fd == -ENOENT)
		return fcvm_fail(err, fd, "no snapshot %.200s; `fcvm snapshots` lists them", tag);
	return fd < 0 ? fcvm_fail_code(err, fd, "open snapshot %s", tag) : fd;
}

static int64_t length_of(int dirfd, const char *name)
{
	struct stat status;

	return fstatat(dirfd, name, &status, 0) < 0 ? -1 : status.st_size;
}

static int check_files(const struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	const cJSON *lengths = fcvm_json_get(snapshot->record, "files");

	for (size_t i = 0; i < FCVM_COUNT(files); i++)
		if (length_of(snapshot->fd, files[i]) != fcvm_json_number(lengths, files[i]))
			return fcvm_fail(err, -EBADMSG, "its file %s is missing or damaged",
					 files[i]);
	return 0;
}

int fcvm_snapshot_open(const struct fcvm_store *store, const char *tag,
		       struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	snapshot->fd = open_directory(store, tag, err);
	if (snapshot->fd < 0)
		return snapshot->fd;

	int r = fcvm_record_load(snapshot->fd, FCVM_SNAPSHOT_RECORD, FCVM_SNAPSHOT_FORMAT,
				 &snapshot->record, err);
	if (r == 0)
		r = check_files(snapshot, err);
	if (r == -EBADMSG || r == -ENOENT)
		return fcvm_fail(err, -EBADMSG, "snapshot %s: %s; remove it and take it again", tag,
				 err->message);
	return r < 0 ? fcvm_fail_within(err, r, "snapshot %s", tag) : 0;
}

void fcvm_snapshot_close(struct fcvm_snapshot *snapshot)
{
	fcvm_close(&snapshot->fd);
	cJSON_Delete(FCVM_TAKE(snapshot->record));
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

int fcvm_snapshot_commit(struct fcvm_stage *stage, const char *tag, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *record = NULL;
	FCVM_AUTO_CLOSE int memory = openat(stage->fd, FCVM_VMM_MEMORY, O_RDWR | O_CLOEXEC);

	int r = memory < 0 ? fcvm_errno() : fcvm_punch_zeros(memory);
	if (r < 0)
		return fcvm_fail_code(err, r, "make the snapshot's memory sparse");
	r = fcvm_record_load(stage->fd, FCVM_SNAPSHOT_RECORD, FCVM_SNAPSHOT_FORMAT, &record, err);
	if (r < 0)
		return r;

	cJSON *lengths = cJSON_AddObjectToObject(record, "files");

	for (size_t i = 0; i < FCVM_COUNT(files); i++)
		fcvm_json_set_number(lengths, files[i], length_of(stage->fd, files[i]));
	r = fcvm_record_save(stage->fd, FCVM_SNAPSHOT_RECORD, record, false, err);
	if (r == 0)
		r = fcvm_stage_publish(stage, FCVM_STORE_SNAPSHOTS, tag, true, err);
	return r == -EEXIST ? tag_is_taken(tag, err) : r;
}

/* A snapshot that cannot be used is listed with the reason. */
static cJSON *describe(const struct fcvm_store *store, const char *tag)
{
	FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = FCVM_SNAPSHOT_INIT;
	struct fcvm_error err;

	int r = fcvm_snapshot_open(store, tag, &snapshot, &err);
	if (r == -ENOENT)
		return NULL;
	cJSON *record = snapshot.record ? FCVM_TAKE(snapshot.record) : cJSON_CreateObject();

	fcvm_json_set_text(record, "tag", tag);
	fcvm_json_set_number(record, "size_bytes",
			     fcvm_allocated_size(snapshot.fd, FCVM_VMM_STATE) +
				     fcvm_allocated_size(snapshot.fd, FCVM_VMM_MEMORY) +
				     fcvm_allocated_size(snapshot.fd, FCVM_VMM_SCRATCH_DISK));
	fcvm_json_set_text(record, "error", r < 0 ? err.message : NULL);
	return record;
}

int fcvm_snapshot_list(const struct fcvm_store *store, cJSON **ret_records, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list tags = { 0 };

	int r = fcvm_list_dir(store->fd, FCVM_STORE_SNAPSHOTS, &tags);
	if (r < 0)
		return fcvm_fail_code(err, r, "list the snapshots");
	*ret_records = cJSON_CreateArray();
	for (size_t i = 0; i < tags.count; i++)
		fcvm_json_append(*ret_records, describe(store, tags.items[i]));
	return fcvm_json_sort_newest_first(*ret_records) < 0 ? fcvm_fail_memory(err) : 0;
}

int fcvm_snapshot_remove(const struct fcvm_store *store, const char *tag, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = open_directory(store, tag, err);

	return fd < 0 ? fd : fcvm_store_remove(store, FCVM_STORE_SNAPSHOTS, tag, fd, err);
}
