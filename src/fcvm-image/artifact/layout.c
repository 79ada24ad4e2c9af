#include "layout.h"

#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>

#include "core/io.h"
#include "documents.h"
#include "fcvm-image/bounds.h"
#include "history.h"
#include "pulled.h"
#include "store/arrival.h"
#include "store/seal.h"
#include "store/sharing.h"
#include "text/format.h"
#include "transfer.h"
#include "working_set.h"

struct layout {
	const struct fcvm_store *store;
	const struct layout_source *source;
	cJSON *manifest, *config;
	struct fcvm_snapshot snapshot;
	int home, trace; /* the fetcher's directory, and the record of the working set */

	struct fcvm_list names;
	struct chunk_index *indexes; /* for each of those */
	size_t chunk_count;

	cJSON *blobs, *sizes; /* by name. The second has the room that each takes. */
	struct descriptor largest;
};

static void close_layout(struct layout *layout)
{
	for (size_t i = 0; layout->indexes && i < layout->names.count; i++)
		chunk_index_free(&layout->indexes[i]);
	free(layout->indexes);
	fcvm_list_free(&layout->names);
	fcvm_close(&layout->home);
	fcvm_close(&layout->trace);
	fcvm_snapshot_close(&layout->snapshot);
	cJSON_Delete(layout->manifest);
	cJSON_Delete(layout->config);
	cJSON_Delete(layout->blobs);
	cJSON_Delete(layout->sizes);
}

static int fetch_document(const struct layout_source *source, const char *kind,
			  struct digest digest, cJSON **ret, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	return source->fetch(source->context, kind, digest, MAX_DOCUMENT_SIZE, &text, err)
		       ?: document_parse(&text, ret, err);
}

static int fetch_documents(struct layout *layout, struct fcvm_error *err)
{
	const struct layout_source *source = layout->source;
	struct descriptor config;

	int r = fetch_document(source, "manifests", source->manifest, &layout->manifest, err)
			?: artifact_check(layout->manifest, err);
	if (r < 0)
		return r;
	r = descriptor_parse(fcvm_json_get(layout->manifest, "config"), &config, err)
		    ?: fetch_document(source, "blobs", config.digest, &layout->config, err);
	if (r == 0 && !cJSON_IsObject(fcvm_json_get(layout->config, "snapshot")))
		r = fcvm_fail(err, -EBADMSG, "it has no record");
	return r < 0 ? fcvm_fail_within(err, r, "its configuration") : 0;
}

/* A clone names a disk's layers by their heights, and must ask its fetcher for the same files. */
static bool has_gap_below(const struct fcvm_list *names, const char *layer)
{
	const char *number = strrchr(layer, '.') + 1;
	unsigned long height = strtoul(number, NULL, 10);
	FCVM_AUTO_FREE char *below = NULL;

	return height > 1 &&
	       (asprintf(&below, "%.*s%lu", (int)(number - layer), layer, height - 1) < 0 ||
		!fcvm_list_has(names, below));
}

/* Reading it back checks it, and so the names of the files. */
static int take_record(struct layout *layout, struct fcvm_error *err)
{
	struct fcvm_snapshot *snapshot = &layout->snapshot;
	cJSON *record = fcvm_json_get(layout->config, "snapshot");

	artifact_drop_local_keys(record);
	fcvm_json_set_flag(record, "imported", true);
	fcvm_json_set_text(record, "pulled_from", layout->source->reference->name);

	int r = fcvm_record_save(snapshot->fd, FCVM_SNAPSHOT_RECORD, record, false, err)
			?: fcvm_snapshot_read_record(snapshot, err);
	for (size_t i = 0; i < snapshot->disk_layers.count && r == 0; i++)
		if (has_gap_below(&snapshot->disk_layers, snapshot->disk_layers.items[i]))
			r = fcvm_fail(err, -EBADMSG, "its record leaves out a layer of a disk");
	if (r < 0)
		return r;
	fcvm_snapshot_files(snapshot, &layout->names);
	layout->indexes = calloc(layout->names.count + 1, sizeof(*layout->indexes));
	return layout->indexes && !layout->names.failed ? 0 : fcvm_fail_memory(err);
}

static int fetch_index(struct layout *layout, const char *name, struct chunk_index *index,
		       struct fcvm_error *err)
{
	const struct layout_source *source = layout->source;
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { 0 };
	struct descriptor blob;

	int r = artifact_find_layer(layout->manifest, ARTIFACT_INDEX_TYPE, name, &blob, err);
	if (r < 0)
		return r;
	if (blob.size > MAX_INDEX_SIZE)
		return fcvm_fail(err, -EFBIG, TOO_MANY_CHUNKS);
	r = source->fetch(source->context, "blobs", blob.digest, blob.size, &bytes, err)
		    ?: chunk_index_parse(fcvm_bytes_of(&bytes), index, err);
	if (r < 0)
		return r;
	layout->chunk_count += index->count;
	if (layout->chunk_count > MAX_CHUNKS)
		return fcvm_fail(err, -EFBIG, TOO_MANY_CHUNKS);
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(layout->home, name);

	r = fd < 0 ? fd : fcvm_write_all(fd, bytes.data, bytes.length);
	return r < 0 ? fcvm_fail_code(err, r == -EEXIST ? -EBADMSG : r, "keep its index") : 0;
}

static int note_blob(struct layout *layout, const char *name, const struct chunk_index *index,
		     struct fcvm_error *err)
{
	struct descriptor blob;
	uint64_t bytes = 0;

	int r = artifact_find_layer(layout->manifest, ARTIFACT_CHUNKS_TYPE, name, &blob, err);
	if (r < 0)
		return r;
	if (blob.size != index->blob_size)
		return fcvm_fail(err, -EBADMSG, "its index does not fit its blob");
	fcvm_json_set(layout->blobs, name, describe_blob(ARTIFACT_CHUNKS_TYPE, &blob));
	for (size_t i = 0; i < index->count; i++)
		bytes += chunk_size(&index->chunks[i]);
	fcvm_json_set_number(layout->sizes, name, (int64_t)bytes);
	if (blob.size > layout->largest.size)
		layout->largest = blob;
	return 0;
}

/* It keeps the time that it has now once it is whole. */
static int make_file(struct layout *layout, const char *name, const struct chunk_index *index,
		     struct fcvm_error *err)
{
	cJSON *record = layout->snapshot.record;
	FCVM_AUTO_FREE char *sum = strdup(fcvm_seal_sum(record, name));
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(layout->snapshot.fd, name);
	struct stat status;

	if (!sum || !*sum ||
	    (uint64_t)fcvm_json_number(fcvm_json_get(record, "files"), name) != index->file_size)
		return fcvm_fail(err, -EBADMSG, "its index does not fit its record");
	if (fd < 0 || ftruncate(fd, (off_t)index->file_size) < 0 ||
	    fchmod(fd, S_IRUSR | S_IWUSR | FCVM_PARTIAL_MODE) < 0 || fstat(fd, &status) < 0)
		return fcvm_fail_errno(err, "write to the store");
	if (!(status.st_mode & FCVM_PARTIAL_MODE))
		return fcvm_fail(
			err, -ENOTSUP,
			"the store's file system keeps no sticky bit, which marks it as partial");
	fcvm_seal_set(record, name, sum, &status);
	return 0;
}

/* So that a push of this snapshot, which cannot run a clone on every machine, has it too. */
static void keep_working_set(const struct layout *layout, const char *name,
			     const struct chunk_index *index)
{
	const cJSON *runs = fcvm_json_get(fcvm_json_get(layout->config, "working_set"), name);
	const cJSON *rest = cJSON_GetArrayItem(runs, 0);
	struct fcvm_need need = { 0 };
	size_t room = MAX_WORKING_SET_CHUNKS;

	memccpy(need.file.text, name, '\0', sizeof(need.file.text) - 1);
	for (struct position_run run = { 0 }; working_set_next_run(index, &rest, &run);)
		for (size_t i = run.first; i < run.end && room > 0; i++, room--) {
			need.range.start = (uint64_t)index->chunks[i].window * WINDOW_SIZE;
			need.range.end = need.range.start + WINDOW_SIZE;
			fcvm_need_write(layout->trace, &need);
		}
}

static int add_file(struct layout *layout, const char *name, struct chunk_index *index,
		    struct fcvm_error *err)
{
	int r = fetch_index(layout, name, index, err) ?: make_file(layout, name, index, err);
	if (r == 0 && index->count > 0)
		r = note_blob(layout, name, index, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "its file %s", name);
	keep_working_set(layout, name, index);
	history_note(layout->store, fcvm_seal_sum(layout->snapshot.record, name),
		     layout->source->reference, index);
	return 0;
}

static bool has_contents(void *context, const char *name, int dirfd, const char *path)
{
	const struct layout *layout = context;
	FCVM_AUTO_CLOSE int fd = openat(dirfd, path, O_RDONLY | O_CLOEXEC);

	for (size_t i = 0; i < layout->names.count && fd >= 0; i++)
		if (strcmp(layout->names.items[i], name) == 0)
			return layout->indexes[i].count > 0 &&
			       chunk_index_matches(&layout->indexes[i], fd);
	return false;
}

/* A fill that ran out of room would end the VMs that write to the same disk. */
static int check_room(struct layout *layout, struct fcvm_error *err)
{
	uint64_t missing = 0;
	struct statvfs disk;

	for (size_t i = 0; i < layout->names.count; i++)
		if (fcvm_file_is_partial(layout->snapshot.fd, layout->names.items[i]))
			missing +=
				(uint64_t)fcvm_json_number(layout->sizes, layout->names.items[i]);
	if (fstatvfs(layout->home, &disk) < 0 || disk.f_bavail * disk.f_frsize >= missing)
		return 0;
	return fcvm_fail(err, -ENOSPC, "it needs %s, and the disk of %s has %s free",
			 fcvm_format_size(missing).text, layout->store->path,
			 fcvm_format_size(disk.f_bavail * disk.f_frsize).text);
}

static int write_records(struct layout *layout, struct fcvm_error *err)
{
	const struct layout_source *source = layout->source;
	FCVM_AUTO_JSON cJSON *record = fcvm_record_new(TRANSFER_FORMAT);
	int dirfd = layout->snapshot.fd;

	int r = layout->largest.size ? source->try_range(source->context, &layout->largest, err)
				     : 0;
	if (r < 0)
		return r;
	fcvm_json_set_flag(record, "has_ranges", r > 0);
	fcvm_json_set(record, "bytes", FCVM_TAKE(layout->sizes));
	fcvm_json_set(record, "blobs", FCVM_TAKE(layout->blobs));
	fcvm_json_set(record, "working_set",
		      cJSON_Duplicate(fcvm_json_get(layout->config, "working_set"), true));
	r = fcvm_record_save(layout->home, TRANSFER_RECORD, record, false, err)
		    ?: pulled_note(dirfd, &source->manifest,
				   (const char *[]){ source->reference->name, NULL }, err);
	if (r == 0 && fcvm_sync_contents(layout->home) < 0)
		r = fcvm_fail_errno(err, "write to the store");
	return r
		       ?: fcvm_record_save(dirfd, FCVM_SNAPSHOT_RECORD, layout->snapshot.record,
					   false, err);
}

int layout_make(const struct fcvm_stage *stage, const struct layout_source *source,
		struct fcvm_error *err)
{
	FCVM_CLEANUP(close_layout)
	struct layout layout = { stage->store, source, .snapshot.fd = fcvm_open_dir(stage->fd, "."),
				 .blobs = cJSON_CreateObject(), .sizes = cJSON_CreateObject() };

	mkdirat(stage->fd, FCVM_SNAPSHOT_TRANSFER, 0700);
	layout.home = fcvm_open_dir(stage->fd, FCVM_SNAPSHOT_TRANSFER);
	layout.trace = fcvm_create_file(stage->fd, FCVM_SNAPSHOT_READS);
	if (layout.home < 0 || layout.trace < 0)
		return fcvm_fail_errno(err, "write to the store");
	int r = fetch_documents(&layout, err) ?: take_record(&layout, err);

	for (size_t i = 0; i < layout.names.count && r == 0; i++)
		r = add_file(&layout, layout.names.items[i], &layout.indexes[i], err);
	if (r == 0)
		r = fcvm_seal_check(&layout.snapshot, FCVM_CHECK_LENGTHS, err);
	if (r < 0)
		return r;
	fcvm_sharing_link_equals(stage->store, &layout.snapshot, has_contents, &layout);
	return check_room(&layout, err) ?: write_records(&layout, err);
}
