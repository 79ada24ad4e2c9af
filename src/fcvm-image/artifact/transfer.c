#include "transfer.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "core/io.h"
#include "disk/checksum.h"
#include "disk/tree.h"
#include "fcvm-image/bounds.h"
#include "store/arrival.h"
#include "store/seal.h"
#include "working_set.h"

int transfer_open(struct transfer *transfer, const struct fcvm_snapshot *snapshot,
		  struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	fcvm_snapshot_files(snapshot, &names);
	*transfer = (struct transfer){ snapshot, calloc(names.count + 1, sizeof(struct part)) };
	if (names.failed || !transfer->parts)
		return fcvm_fail_memory(err);
	for (size_t i = 0; i < names.count; i++) {
		if (!fcvm_file_is_partial(snapshot->fd, names.items[i]))
			continue;
		struct part *part = &transfer->parts[transfer->count++];

		snprintf(part->name.text, sizeof(part->name.text), "%s", names.items[i]);
		part->fd = openat(snapshot->fd, part->name.text, O_RDWR | O_CLOEXEC);
		if (part->fd < 0)
			return fcvm_fail_errno(err, "open its file %s", part->name.text);
	}
	return 0;
}

static void mark_early(struct part *part, const cJSON *runs)
{
	const cJSON *rest = cJSON_GetArrayItem(runs, 0);

	for (struct position_run run = { 0 }; working_set_next_run(&part->index, &rest, &run);)
		for (size_t i = run.first; i < run.end; i++)
			part->statuses[i].is_early = true;
}

/* No list of chunks is kept, since a crash could leave one that is ahead of the file. */
static int find_present(struct part *part)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer windows = { 0 };
	const struct chunk_index *index = &part->index;

	int r = chunk_list_windows(part->fd, &windows);

	part->absent_count = index->count;
	for (size_t i = 0; i < windows.length / sizeof(uint32_t) && r == 0; i++) {
		ssize_t position = chunk_index_find(index, ((const uint32_t *)windows.data)[i]);

		if (position < 0 ||
		    !chunk_is_in(part->fd, index->file_size, &index->chunks[position]))
			continue;
		part->statuses[position].state = CHUNK_PRESENT;
		part->absent_count--;
	}
	return r;
}

static int survey_part(const struct transfer *transfer, int dirfd, const cJSON *record,
		       struct part *part, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { 0 };
	const char *name = part->name.text;

	int r = fcvm_read_file(dirfd, name, MAX_INDEX_SIZE, &bytes);
	if (r < 0)
		return fcvm_fail_code(err, r, "read its index");
	r = chunk_index_parse(fcvm_bytes_of(&bytes), &part->index, err);
	if (r == 0 && part->index.count > 0)
		r = descriptor_parse(fcvm_json_get(fcvm_json_get(record, "blobs"), name),
				     &part->blob, err);
	if (r < 0)
		return r;
	part->statuses = calloc(part->index.count + 1, sizeof(*part->statuses));
	if (!part->statuses)
		return fcvm_fail_memory(err);
	mark_early(part, fcvm_json_get(fcvm_json_get(record, "working_set"), name));
	if (!fcvm_snapshot_can_page(transfer->snapshot, name))
		for (size_t i = 0; i < part->index.count; i++)
			part->statuses[i].is_early = true;
	r = find_present(part);
	return r < 0 ? fcvm_fail_code(err, r, "read it") : 0;
}

static int compare_sizes(const void *one, const void *other)
{
	uint64_t first = ((const struct part *)one)->index.blob_size;
	uint64_t second = ((const struct part *)other)->index.blob_size;

	return (first > second) - (first < second);
}

int transfer_survey(struct transfer *transfer, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(transfer->snapshot->fd, FCVM_SNAPSHOT_TRANSFER);
	FCVM_AUTO_JSON cJSON *record = NULL;

	int r = fcvm_record_load(dirfd, TRANSFER_RECORD, TRANSFER_FORMAT, &record, err);
	if (r < 0)
		return r;
	transfer->has_ranges = fcvm_json_flag(record, "has_ranges");
	for (size_t i = 0; i < transfer->count; i++) {
		r = survey_part(transfer, dirfd, record, &transfer->parts[i], err);
		if (r < 0)
			return fcvm_fail_within(err, r, "its file %s",
						transfer->parts[i].name.text);
	}
	qsort(transfer->parts, transfer->count, sizeof(*transfer->parts), compare_sizes);
	return 0;
}

void transfer_close(struct transfer *transfer)
{
	for (size_t i = 0; i < transfer->count; i++) {
		fcvm_close(&transfer->parts[i].fd);
		chunk_index_free(&transfer->parts[i].index);
		free(transfer->parts[i].statuses);
	}
	free(FCVM_TAKE(transfer->parts));
	transfer->count = 0;
}

struct part *transfer_find(const struct transfer *transfer, const char *name)
{
	for (size_t i = 0; i < transfer->count; i++)
		if (strcmp(transfer->parts[i].name.text, name) == 0)
			return &transfer->parts[i];
	return NULL;
}

static bool has_pages_in(const struct chunk *chunk, struct fcvm_extent range)
{
	uint64_t start = (uint64_t)chunk->window * WINDOW_SIZE;
	uint64_t first = (MAX(range.start, start) - start) / FCVM_PAGE_SIZE;
	uint64_t end = howmany(MIN(range.end - start, WINDOW_SIZE), FCVM_PAGE_SIZE);

	return (chunk->stored & ((1U << end) - 1)) >> first;
}

ssize_t part_next_in(const struct part *part, struct fcvm_extent range, size_t *rank)
{
	const struct chunk_index *index = &part->index;

	if (*rank == SIZE_MAX)
		*rank = chunk_index_rank(index, range.start / WINDOW_SIZE);
	while (*rank < index->count) {
		uint32_t position = index->by_window[(*rank)++];

		if ((uint64_t)index->chunks[position].window * WINDOW_SIZE >= range.end)
			break;
		if (has_pages_in(&index->chunks[position], range))
			return position;
	}
	return -1;
}

/* The mode changes last, since from then on readers take the holes for zeros. */
int transfer_seal_part(const struct transfer *transfer, const struct part *part,
		       struct fcvm_error *err)
{
	const struct fcvm_snapshot *snapshot = transfer->snapshot;
	const char *name = part->name.text;
	struct fcvm_checksum sum;

	int r = fsync(part->fd) < 0
			? fcvm_errno()
			: fcvm_checksum_file(AT_FDCWD, fcvm_fd_path(part->fd).text, &sum);
	if (r < 0)
		return fcvm_fail_code(err, r, "write its file %s", name);
	if (strcmp(sum.digits, fcvm_seal_sum(snapshot->record, name)) != 0)
		return fcvm_fail(err, -EBADMSG, "its file %s is not what its record says", name);
	fcvm_seal_restore_time(snapshot, name);
	if (fchmod(part->fd, S_IRUSR | S_IWUSR) < 0 || fsync(part->fd) < 0)
		return fcvm_fail_errno(err, "write its file %s", name);
	return 0;
}

void transfer_remove(const struct fcvm_snapshot *snapshot)
{
	fcvm_remove_tree(snapshot->fd, FCVM_SNAPSHOT_TRANSFER);
}
