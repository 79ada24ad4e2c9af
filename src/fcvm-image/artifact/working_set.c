#include "working_set.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

#include "child/program.h"
#include "core/bits.h"
#include "core/io.h"
#include "fcvm-image/bounds.h"
#include "ops/subprocess.h"
#include "store/arrival.h"

#define TRIAL_TIME "3s"
#define MAX_TRACE_SIZE (64 * FCVM_MIB)

/* A read that is longer than any request of a guest's is no part of a trace. */
#define MAX_READ_SIZE (64 * FCVM_MIB)

/* So few chunks between two runs cost less than another request. */
#define MAX_GAP 2

static int run_trial(const char *tag, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *net = fcvm_find_companion("fcvm-net");
	FCVM_AUTO_FREE char *runner = fcvm_find_companion("fcvm-run");
	FCVM_CLEANUP(fcvm_subprocess_close) struct fcvm_subprocess chain = FCVM_SUBPROCESS_INIT;
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	FCVM_AUTO_CLOSE int ours = -1, leash = fcvm_open_socket_pair(SOCK_STREAM, &ours);
	const char *const words[] = {
		net,
		"--network=none",
		"--snapshot",
		tag,
		"--",
		runner,
		"--snapshot",
		tag,
		"--rm",
		"--record-working-set",
		("--timeout=" TRIAL_TIME),
		"--leash-fd=3",
		"--error-fd=4",
	};

	if (!net || !runner || leash < 0)
		return fcvm_fail_errno(err, "start a clone");
	for (size_t i = 0; i < FCVM_COUNT(words); i++)
		fcvm_list_add(&argv, words[i]);
	int r = fcvm_subprocess_start(&chain, &argv, environ, (int[]){ -1, -1, -1, leash, -1 }, 5,
				      err);

	if (r < 0 || fcvm_subprocess_reap(&chain) != FCVM_EXIT_FAILURE)
		return r;
	fcvm_subprocess_last_words(&chain, "a clone of it failed", err);
	return -EIO;
}

int working_set_ensure(const struct fcvm_snapshot *snapshot, const char *tag,
		       struct fcvm_error *err)
{
	struct stat status;

	if (fstatat(snapshot->fd, FCVM_SNAPSHOT_READS, &status, 0) == 0 && status.st_size > 0)
		return 0;
	int r = run_trial(tag, err);
	if (r < 0)
		unlinkat(snapshot->fd, FCVM_SNAPSHOT_READS, 0);
	return r;
}

void working_set_load(const struct fcvm_snapshot *snapshot, struct fcvm_buffer *reads)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };
	struct fcvm_need need;

	fcvm_read_file(snapshot->fd, FCVM_SNAPSHOT_READS, MAX_TRACE_SIZE, &contents);
	for (char *rest = fcvm_buffer_text(&contents), *line; (line = strsep(&rest, "\n"));)
		if (fcvm_need_parse(line, &need) && need.range.end <= MAX_SNAPSHOT_FILE_SIZE &&
		    need.range.end - need.range.start <= MAX_READ_SIZE)
			fcvm_buffer_append(reads, &need, sizeof(need));
}

void working_set_list_windows(const struct fcvm_buffer *reads, const char *name,
			      struct fcvm_buffer *windows)
{
	FCVM_AUTO_FREE uint64_t *seen = fcvm_bits_new(MAX_SNAPSHOT_FILE_SIZE / WINDOW_SIZE);
	const struct fcvm_need *needs = (const void *)reads->data;
	size_t room = seen ? MAX_WORKING_SET_CHUNKS : 0;

	for (size_t i = 0; i < reads->length / sizeof(*needs); i++) {
		if (strcmp(needs[i].file.text, name) != 0)
			continue;
		for (uint64_t window = needs[i].range.start / WINDOW_SIZE;
		     window < howmany(needs[i].range.end, WINDOW_SIZE) && room > 0; window++) {
			if (fcvm_bit(seen, window))
				continue;
			fcvm_bits_set(seen, window, 1, true);
			fcvm_buffer_append(windows, &(uint32_t){ (uint32_t)window },
					   sizeof(uint32_t));
			room--;
		}
	}
}

cJSON *working_set_describe(const struct chunk_index *index, const struct fcvm_buffer *windows)
{
	FCVM_AUTO_FREE uint64_t *wanted = fcvm_bits_new(index->count + 1);
	cJSON *runs = cJSON_CreateArray();
	uint64_t count = wanted ? index->count : 0;

	for (size_t i = 0; i < windows->length / sizeof(uint32_t) && wanted; i++) {
		ssize_t position = chunk_index_find(index, ((const uint32_t *)windows->data)[i]);

		if (position >= 0)
			fcvm_bits_set(wanted, (uint64_t)position, 1, true);
	}
	for (uint64_t next = fcvm_bits_find(wanted, 0, count, true); next < count;) {
		uint64_t first = next, end;

		do {
			end = fcvm_bits_find(wanted, next, count, false);
			next = fcvm_bits_find(wanted, end, count, true);
		} while (next < count && next - end <= MAX_GAP);
		fcvm_json_append(runs, cJSON_CreateNumber((double)first));
		fcvm_json_append(runs, cJSON_CreateNumber((double)(end - first)));
	}
	return runs;
}

/* A run never goes back, so all of them together are no longer than the index. */
bool working_set_next_run(const struct chunk_index *index, const cJSON **rest,
			  struct position_run *run)
{
	const cJSON *first = *rest, *count = first ? first->next : NULL;

	if (!count)
		return false;
	run->first = MIN(index->count, MAX(run->end, (size_t)MAX(first->valueint, 0)));
	run->end = MIN(index->count, run->first + (size_t)MAX(count->valueint, 0));
	*rest = count->next;
	return true;
}
