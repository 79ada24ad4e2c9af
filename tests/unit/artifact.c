/* A file's way through chunks and a fetcher's schedule, with a registry that fails at random. */
#include <fcntl.h>
#include <string.h>

#include "core/io.h"
#include "fcvm-image/artifact/packing.h"
#include "fcvm-image/artifact/schedule.h"
#include "unit.h"

#define WINDOW_COUNT 300
#define FILE_SIZE (WINDOW_COUNT * WINDOW_SIZE - 1000)
#define MAX_STEPS 20000

static struct fcvm_error err;
static uint8_t model[FILE_SIZE], found[FILE_SIZE];
static struct packing packing;
static struct run_download download;

#define must(call) ck_assert_msg((call) >= 0, "%s: %s", #call, err.message)

static size_t random_size(uint64_t *seed, size_t bound, size_t room)
{
	return 1 + next_random(seed, (uint32_t)MIN(bound, room));
}

/* It has holes, pages of zeros that are none, and a last page that is short. */
static void pack_random_file(uint64_t *seed, int dirfd)
{
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(dirfd, "original");
	FCVM_AUTO_BUFFER struct fcvm_buffer leading = { 0 };

	must(ftruncate(fd, FILE_SIZE));
	for (int i = 0; i < 200; i++) {
		size_t start = i ? next_random(seed, FILE_SIZE) : FILE_SIZE - 10;
		size_t size = random_size(seed, WINDOW_SIZE, FILE_SIZE - start);

		memset(model + start, i % 5 == 4 ? 0 : 1 + i, size);
		must(fcvm_pwrite_all(fd, model + start, size, start));
		if (i % 4 == 0)
			fcvm_buffer_append(&leading,
					   &(uint32_t){ next_random(seed, WINDOW_COUNT + 9) },
					   sizeof(uint32_t));
	}
	must(packing_open(&packing, dirfd, "original", &leading, &err));
}

static void open_part(uint64_t *seed, int dirfd, struct part *part)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { 0 };

	part->fd = fcvm_create_file(dirfd, "copy");
	must(ftruncate(part->fd, FILE_SIZE));
	chunk_index_write(&packing.index, &bytes);
	must(chunk_index_parse(fcvm_bytes_of(&bytes), &part->index, &err));
	part->absent_count = part->index.count;
	part->statuses = calloc(part->index.count, sizeof(*part->statuses));
	for (size_t i = 0; i < part->index.count; i++)
		part->statuses[i].is_early = next_random(seed, 8) == 0;
}

static int deliver(void *context, struct part *part, size_t position,
		   const struct chunk_pages *pages, struct fcvm_error *ret_err)
{
	(void)context;
	if (!pages)
		return fcvm_fail(ret_err, -EBADMSG, "damaged");
	must(chunk_write(part->fd, FILE_SIZE, &part->index.chunks[position], pages));
	part->absent_count -= part->statuses[position].state != CHUNK_PRESENT;
	part->statuses[position].state = CHUNK_PRESENT;
	return 0;
}

static void carry_out(uint64_t *seed, const struct job *job)
{
	const struct chunk *chunks = job->run.part->index.chunks;
	uint8_t piece[100];

	if (job->kind == JOB_SEAL) {
		job->run.part->is_whole = true;
		return;
	}
	uint64_t end = chunks[job->run.end - 1].offset + chunks[job->run.end - 1].length;

	download.run = job->run;
	download.position = job->run.first;
	download.received = chunks[job->run.first].offset;
	while (download.received < end && next_random(seed, 20) > 0) {
		size_t size = random_size(seed, sizeof(piece), end - download.received);

		must(packing_read(&packing, download.received, piece, size, &err));
		if (next_random(seed, 30) == 0)
			piece[next_random(seed, (uint32_t)size)] ^= 4;
		if (run_download_receive(&download, download.received, piece, size, &err) < 0)
			return;
	}
}

static void check_range(const struct part *part, struct fcvm_extent range)
{
	must(fcvm_pread_all(part->fd, found, range.end - range.start, range.start));
	ck_assert(memcmp(found, model + range.start, range.end - range.start) == 0);
}

static struct fcvm_extent random_range(uint64_t *seed)
{
	uint64_t start = next_random(seed, FILE_SIZE);

	return (struct fcvm_extent){ start, start + random_size(seed, 3 * WINDOW_SIZE,
								FILE_SIZE - start) };
}

START_TEST(what_is_called_ready_is_right_and_all_arrives)
{
	uint64_t seed = (uint64_t)_i;
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, temporary_directory());
	struct transfer transfer = { NULL, calloc(1, sizeof(struct part)), 1, true };
	struct waiter waiter = { .part = transfer.parts, .range = random_range(&seed) };
	struct job jobs[WORKER_COUNT];
	struct schedule schedule;
	const struct part *damaged;
	size_t job_count = 0, answers = 0;

	pack_random_file(&seed, dirfd);
	open_part(&seed, dirfd, waiter.part);
	download = (struct run_download){ .decompressor = ZSTD_createDCtx(), .deliver = deliver };
	must(schedule_init(&schedule, &transfer, 0));
	schedule.waiters = &waiter;
	for (int step = 0; step < MAX_STEPS && !waiter.part->is_whole; step++) {
		while (job_count < WORKER_COUNT &&
		       schedule_take(&schedule, step * 10L, &jobs[job_count]))
			job_count++;
		if (job_count > 0) {
			struct job *job = &jobs[next_random(&seed, (uint32_t)job_count)];

			carry_out(&seed, job);
			schedule_finish(&schedule, job);
			*job = jobs[--job_count];
		}
		if (schedule_outlook(&schedule, &waiter, &damaged) != OUTLOOK_READY)
			continue;
		check_range(waiter.part, waiter.range);
		waiter.range = random_range(&seed);
		answers++;
	}
	ck_assert(waiter.part->is_whole && answers > 10);
	check_range(waiter.part, (struct fcvm_extent){ 0, FILE_SIZE });
	ZSTD_freeDCtx(download.decompressor);
	schedule_free(&schedule);
	transfer_close(&transfer);
	packing_close(&packing);
}
END_TEST

START_TEST(a_file_is_reused_only_if_every_byte_agrees)
{
	uint64_t seed = (uint64_t)_i;
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, temporary_directory());

	pack_random_file(&seed, dirfd);
	FCVM_AUTO_CLOSE int fd = openat(dirfd, "original", O_RDWR | O_CLOEXEC);

	for (int i = 0; i < 4; i++) {
		size_t at = next_random(&seed, FILE_SIZE);

		ck_assert(chunk_index_matches(&packing.index, fd));
		must(fcvm_pwrite_all(fd, &(uint8_t){ model[at] ^ 1 }, 1, at));
		ck_assert(!chunk_index_matches(&packing.index, fd));
		must(fcvm_pwrite_all(fd, model + at, 1, at));
	}
	packing_close(&packing);
}
END_TEST

void add_artifact_tests(TCase *tests)
{
	tcase_add_loop_test(tests, what_is_called_ready_is_right_and_all_arrives, 1, 5);
	tcase_add_loop_test(tests, a_file_is_reused_only_if_every_byte_agrees, 1, 3);
}
