#include "working_set.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "core/clock.h"
#include "core/io.h"

/* The runs follow this, as pairs of little-endian numbers of 4 bytes. */
#define MAGIC "fcvmws\1\0"
#define MAGIC_SIZE 8

#define RECORDING_MS 5000
#define MAX_PAGES 65536

/* A clone that touched fewer did not get going. */
#define MIN_PAGES 64

/* Within so many runs, their order matters less than that neighbours are fetched together. */
#define SORTED_RUNS 256

static bool is_sound(const struct fcvm_buffer *file, uint64_t page_count)
{
	if (file->length <= MAGIC_SIZE || memcmp(file->data, MAGIC, MAGIC_SIZE) != 0 ||
	    (file->length - MAGIC_SIZE) % sizeof(struct page_run))
		return false;
	const struct page_run *runs = (const void *)(file->data + MAGIC_SIZE);
	uint64_t total = 0;

	for (size_t i = 0; i < (file->length - MAGIC_SIZE) / sizeof(*runs); i++) {
		if (runs[i].count == 0 || (uint64_t)runs[i].first + runs[i].count > page_count)
			return false;
		total += runs[i].count;
	}
	return total <= MAX_PAGES;
}

void working_set_open(struct working_set *set, int dirfd, const char *delivery, uint64_t page_count)
{
	size_t limit = MAGIC_SIZE + MAX_PAGES * sizeof(struct page_run);

	*set = (struct working_set){ dirfd, -1, .deadline_ms = FCVM_NEVER };
	pthread_mutex_init(&set->lock, NULL);
	snprintf(set->name, sizeof(set->name), "working-set.%s", delivery);
	set->is_known = dirfd >= 0 && fcvm_read_file(dirfd, set->name, limit, &set->runs) == 0 &&
			is_sound(&set->runs, page_count);
	fcvm_buffer_consume(&set->runs, set->is_known ? MAGIC_SIZE : set->runs.length);
	if (set->is_known || dirfd < 0)
		return;
	unlinkat(dirfd, set->name, 0);
	set->draft = openat(dirfd, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
}

const struct page_run *working_set_runs(struct working_set *set, size_t *ret_count)
{
	pthread_mutex_lock(&set->lock);
	const struct page_run *runs = set->is_known ? (const void *)set->runs.data : NULL;

	*ret_count = runs ? set->runs.length / sizeof(*runs) : 0;
	pthread_mutex_unlock(&set->lock);
	return runs;
}

bool working_set_begin(struct working_set *set)
{
	pthread_mutex_lock(&set->lock);
	bool begins = !set->is_known && set->deadline_ms == FCVM_NEVER;

	if (begins) {
		set->deadline_ms = fcvm_now_ms() + RECORDING_MS;
		set->pages_noted = 0;
		fcvm_buffer_free(&set->runs);
	}
	pthread_mutex_unlock(&set->lock);
	return begins;
}

bool working_set_note(struct working_set *set, uint64_t page, size_t count)
{
	const struct page_run run = { (uint32_t)page, (uint32_t)count };

	pthread_mutex_lock(&set->lock);
	bool is_recording = set->deadline_ms != FCVM_NEVER && set->pages_noted + count <= MAX_PAGES;

	if (is_recording) {
		fcvm_buffer_append(&set->runs, &run, sizeof(run));
		set->pages_noted += count;
	}
	pthread_mutex_unlock(&set->lock);
	return is_recording;
}

static int compare_runs(const void *a, const void *b)
{
	const struct page_run *first = a, *second = b;

	return (first->first > second->first) - (first->first < second->first);
}

static void join_neighbours(struct fcvm_buffer *recorded)
{
	struct page_run *runs = (void *)recorded->data;
	size_t count = recorded->length / sizeof(*runs), last = 0;

	for (size_t i = 0; i < count; i += SORTED_RUNS)
		qsort(runs + i, MIN(SORTED_RUNS, count - i), sizeof(*runs), compare_runs);
	for (size_t i = 1; i < count; i++) {
		if (runs[last].first + runs[last].count == runs[i].first)
			runs[last].count += runs[i].count;
		else
			runs[++last] = runs[i];
	}
	recorded->length = (last + 1) * sizeof(*runs);
}

/* Another server may have been first, and it is no loss to go without one. */
static bool keep(struct working_set *set)
{
	FCVM_AUTO_CLOSE int fd = fcvm_take_fd(&set->draft);

	return fd >= 0 && fcvm_write_all(fd, MAGIC, MAGIC_SIZE) == 0 &&
	       fcvm_write_all(fd, set->runs.data, set->runs.length) == 0 &&
	       linkat(AT_FDCWD, fcvm_fd_path(fd).text, set->dirfd, set->name, AT_SYMLINK_FOLLOW) ==
		       0;
}

void working_set_end(struct working_set *set)
{
	pthread_mutex_lock(&set->lock);
	bool is_new = set->deadline_ms != FCVM_NEVER && set->pages_noted >= MIN_PAGES &&
		      !set->runs.failed;

	set->deadline_ms = FCVM_NEVER;
	if (is_new) {
		join_neighbours(&set->runs);
		set->is_known = true;
	}
	pthread_mutex_unlock(&set->lock);
	if (is_new)
		keep(set);
}

int64_t working_set_expire(struct working_set *set)
{
	pthread_mutex_lock(&set->lock);
	int64_t deadline_ms = set->deadline_ms;

	pthread_mutex_unlock(&set->lock);
	if (fcvm_now_ms() < deadline_ms)
		return deadline_ms;
	working_set_end(set);
	return FCVM_NEVER;
}
