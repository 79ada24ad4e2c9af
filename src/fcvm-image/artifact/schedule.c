#include "schedule.h"

#define MAX_UNHURRIED 3

/* In chunks. The read-ahead doubles while a guest reads on. */
#define MAX_READ_AHEAD 32
#define FILL_RUN 128

/*
 * A guest that has missed so often is doing what the working set lacks, and soon wants the
 * neighbours of a chunk too. So many bytes of the blob cost less than their round trips.
 */
#define STRAY_MISSES 16
#define BYTES_BEHIND (128 * FCVM_KIB)
#define BYTES_AHEAD (256 * FCVM_KIB)

/* The fill would slow a clone's start, so it waits for a lull, but not for ever. */
#define LULL_MS 2000
#define LONGEST_HOLD_MS 10000

struct part_progress {
	size_t next_early, next_fill; /* no such chunk is missing before these */
	size_t read_up_to, read_ahead;
	size_t job_count, miss_count;
	bool is_sealing;
};

int schedule_init(struct schedule *schedule, struct transfer *transfer, int64_t now_ms)
{
	*schedule = (struct schedule){ transfer, .began_ms = now_ms, .asked_ms = now_ms };
	schedule->progress = calloc(transfer->count + 1, sizeof(*schedule->progress));
	return schedule->progress ? 0 : -ENOMEM;
}

void schedule_free(struct schedule *schedule)
{
	free(FCVM_TAKE(schedule->progress));
}

static struct part_progress *progress_of(const struct schedule *schedule, const struct part *part)
{
	return &schedule->progress[part - schedule->transfer->parts];
}

static enum chunk_state claim_of(enum job_kind kind)
{
	return kind == JOB_FILL ? CHUNK_FILLING : CHUNK_WANTED;
}

static bool can_claim(const struct part *part, size_t position, enum job_kind kind)
{
	return position < part->index.count && part->statuses[position].state < claim_of(kind) &&
	       (kind != JOB_EARLY || part->statuses[position].is_early);
}

static struct job claim(struct part *part, enum job_kind kind, size_t first, size_t most)
{
	struct job job = { kind, { part, first, first } };

	while (job.run.end - first < most && can_claim(part, job.run.end, kind))
		part->statuses[job.run.end++].state = (uint8_t)claim_of(kind);
	return job;
}

static struct job claim_around(struct part *part, size_t wanted, size_t count)
{
	const struct chunk *chunks = part->index.chunks;
	size_t first = wanted, end = wanted + count;

	while (first > 0 && chunks[wanted].offset - chunks[first - 1].offset <= BYTES_BEHIND &&
	       can_claim(part, first - 1, JOB_URGENT))
		first--;
	while (end < part->index.count && chunks[end].offset - chunks[wanted].offset < BYTES_AHEAD)
		end++;
	return claim(part, JOB_URGENT, first, end - first);
}

static bool take_urgent(struct schedule *schedule, const struct waiter *waiter, struct job *ret_job)
{
	struct part *part = waiter->part;
	struct part_progress *progress = progress_of(schedule, part);
	size_t rank = SIZE_MAX, count = 1;
	ssize_t first;

	do
		first = part_next_in(part, waiter->range, &rank);
	while (first >= 0 && !can_claim(part, (size_t)first, JOB_URGENT));
	if (first < 0)
		return false;
	while (part_next_in(part, waiter->range, &rank) == first + (ssize_t)count)
		count++;
	progress->read_ahead = (size_t)first == progress->read_up_to
				       ? MIN(2 * progress->read_ahead + 1, MAX_READ_AHEAD)
				       : 0;
	count += progress->read_ahead;
	*ret_job = ++progress->miss_count > STRAY_MISSES
			   ? claim_around(part, (size_t)first, count)
			   : claim(part, JOB_URGENT, (size_t)first, count);
	progress->read_up_to = ret_job->run.end;
	return true;
}

static bool take_next(struct schedule *schedule, enum job_kind kind, struct job *ret_job)
{
	const struct transfer *transfer = schedule->transfer;

	for (struct part *part = transfer->parts; part < transfer->parts + transfer->count;
	     part++) {
		struct part_progress *progress = progress_of(schedule, part);
		size_t *next = kind == JOB_EARLY ? &progress->next_early : &progress->next_fill;

		/* Without ranges, each request brings the whole blob. */
		if (!transfer->has_ranges && progress->job_count > 0)
			continue;
		while (*next < part->index.count && !can_claim(part, *next, kind))
			++*next;
		if (*next == part->index.count)
			continue;
		*ret_job = claim(part, kind, *next, kind == JOB_FILL ? FILL_RUN : SIZE_MAX);
		return true;
	}
	return false;
}

static bool take_seal(struct schedule *schedule, struct job *ret_job)
{
	const struct transfer *transfer = schedule->transfer;

	for (struct part *part = transfer->parts; part < transfer->parts + transfer->count;
	     part++) {
		if (part->absent_count > 0 || progress_of(schedule, part)->is_sealing)
			continue;
		progress_of(schedule, part)->is_sealing = true;
		*ret_job = (struct job){ JOB_SEAL, { part } };
		return true;
	}
	return false;
}

static bool may_fill(const struct schedule *schedule, int64_t now_ms)
{
	for (const struct waiter *waiter = schedule->waiters; waiter; waiter = waiter->next)
		if (waiter->range.end == 0 && (!waiter->part || !schedule->transfer->has_ranges))
			return true;
	return schedule->running[JOB_URGENT] + schedule->running[JOB_EARLY] +
			       schedule->running[JOB_FILL] ==
		       0 &&
	       now_ms >= MIN(schedule->asked_ms + LULL_MS, schedule->began_ms + LONGEST_HOLD_MS);
}

static bool choose(struct schedule *schedule, int64_t now_ms, struct job *ret_job)
{
	const size_t *running = schedule->running;
	bool has_ranges = schedule->transfer->has_ranges;

	for (const struct waiter *waiter = schedule->waiters; waiter && has_ranges;
	     waiter = waiter->next)
		if (waiter->range.end > 0 && take_urgent(schedule, waiter, ret_job))
			return true;
	if (running[JOB_SEAL] < MAX_UNHURRIED && take_seal(schedule, ret_job))
		return true;
	if (running[JOB_EARLY] + running[JOB_FILL] >= MAX_UNHURRIED)
		return false;
	return (has_ranges && take_next(schedule, JOB_EARLY, ret_job)) ||
	       (may_fill(schedule, now_ms) && take_next(schedule, JOB_FILL, ret_job));
}

bool schedule_take(struct schedule *schedule, int64_t now_ms, struct job *ret_job)
{
	if (!choose(schedule, now_ms, ret_job))
		return false;
	schedule->running[ret_job->kind]++;
	progress_of(schedule, ret_job->run.part)->job_count++;
	return true;
}

void schedule_finish(struct schedule *schedule, const struct job *job)
{
	const struct chunk_run *run = &job->run;
	struct part_progress *progress = progress_of(schedule, run->part);

	schedule->running[job->kind]--;
	progress->job_count--;
	for (size_t i = run->first; i < run->end; i++) {
		if (run->part->statuses[i].state != claim_of(job->kind))
			continue;
		run->part->statuses[i].state = CHUNK_MISSING;
		progress->next_early = MIN(progress->next_early, i);
		progress->next_fill = MIN(progress->next_fill, i);
	}
}

static enum outlook outlook_of_range(const struct part *part, struct fcvm_extent range)
{
	enum outlook worst = OUTLOOK_READY;
	size_t rank = SIZE_MAX;

	for (ssize_t position; (position = part_next_in(part, range, &rank)) >= 0;) {
		if (part->statuses[position].state == CHUNK_DAMAGED)
			return OUTLOOK_DAMAGED;
		if (part->statuses[position].state != CHUNK_PRESENT)
			worst = OUTLOOK_FETCHING;
	}
	return worst;
}

static enum outlook outlook_of_whole(const struct part *part)
{
	if (part->damaged_count > 0)
		return OUTLOOK_DAMAGED;
	if (part->absent_count > 0)
		return OUTLOOK_FETCHING;
	return part->is_whole ? OUTLOOK_READY : OUTLOOK_SEALING;
}

enum outlook schedule_outlook(const struct schedule *schedule, const struct waiter *waiter,
			      const struct part **ret_damaged)
{
	const struct transfer *transfer = schedule->transfer;
	enum outlook worst = OUTLOOK_READY;

	*ret_damaged = waiter->part;
	if (waiter->part)
		return waiter->range.end > 0 ? outlook_of_range(waiter->part, waiter->range)
					     : outlook_of_whole(waiter->part);
	for (size_t i = 0; i < transfer->count && worst != OUTLOOK_DAMAGED; i++) {
		*ret_damaged = &transfer->parts[i];
		worst = MAX(worst, outlook_of_whole(*ret_damaged));
	}
	return worst;
}
