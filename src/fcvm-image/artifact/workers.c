#include "workers.h"

#include <sys/eventfd.h>

#include "core/clock.h"
#include "core/lock.h"

#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS 4000

static void note_damage(struct workers *workers, struct part *part, struct chunk_status *status)
{
	/* Each source gets a second chance, as a proxy on the way may have been at fault. */
	if (++status->damage_count < 2 * workers->remote->count)
		return;
	status->state = CHUNK_DAMAGED;
	part->damaged_count++;
	eventfd_write(workers->bell, 1);
}

/* Under the lock, so that no write can follow the file's sealing. */
static int deliver(void *context, struct part *part, size_t position,
		   const struct chunk_pages *pages, struct fcvm_error *err)
{
	struct workers *workers = context;
	struct chunk_status *status = &part->statuses[position];
	FCVM_LOCK(&workers->lock);

	if (status->state >= CHUNK_DAMAGED)
		return 0;
	if (!pages) {
		note_damage(workers, part, status);
		return fcvm_fail(err, -EBADMSG, "the registry sent a damaged chunk");
	}
	int r = chunk_write(part->fd, part->index.file_size, &part->index.chunks[position], pages);

	if (r < 0)
		return fcvm_fail_code(err, r, "write to the store");
	status->state = CHUNK_PRESENT;
	part->absent_count--;
	workers->arrived_ms = fcvm_now_ms();
	workers->failure = 0;
	workers->is_lasting = false;
	workers->pause_ms = workers->retry_ms = 0;
	if (workers->schedule.waiters)
		eventfd_write(workers->bell, 1);
	return 0;
}

static bool is_lasting(int code)
{
	return code == -ENOENT || code == -EACCES || code == -EKEYREJECTED || code == -ENOSPC ||
	       code == -EDQUOT || code == -EROFS;
}

/* Of requests that fail together, only the first moves on to the next source. */
static void note_failure(struct workers *workers, size_t source, int code,
			 const struct fcvm_error *why)
{
	workers->failure = code;
	workers->error = *why;
	if (source != workers->source || fcvm_now_ms() < workers->retry_ms)
		return;
	workers->source = (source + 1) % workers->remote->count;
	if (workers->source > 0 || code == -EBADMSG)
		return;
	workers->is_lasting = is_lasting(code);
	workers->pause_ms = MIN(2 * workers->pause_ms ?: FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
	workers->retry_ms = fcvm_now_ms() + workers->pause_ms;
}

/* The fetcher's loop wakes the workers at intervals, so a pause needs no timer here. */
static struct job await_job(struct workers *workers, size_t *ret_source)
{
	FCVM_LOCK(&workers->lock);
	struct job job;

	while (fcvm_now_ms() < workers->retry_ms ||
	       !schedule_take(&workers->schedule, fcvm_now_ms(), &job))
		pthread_cond_wait(&workers->work, &workers->lock);
	*ret_source = workers->source;
	return job;
}

static void finish_job(struct workers *workers, const struct job *job, size_t source, int result,
		       const struct fcvm_error *err)
{
	FCVM_LOCK(&workers->lock);

	schedule_finish(&workers->schedule, job);
	if (job->kind == JOB_SEAL && result < 0) {
		workers->seal_failure = result;
		workers->seal_error = *err;
	} else if (job->kind == JOB_SEAL) {
		job->run.part->is_whole = true;
	} else if (result < 0) {
		note_failure(workers, source, result, err);
	}
	eventfd_write(workers->bell, 1);
}

static void *work(void *object)
{
	struct run_download *download = object;
	struct workers *workers = download->context;
	struct fcvm_error err;

	for (size_t source;;) {
		const struct job job = await_job(workers, &source);

		download->run = job.run;
		int r = job.kind == JOB_SEAL
				? transfer_seal_part(workers->schedule.transfer, job.run.part, &err)
				: run_download_perform(download,
						       &workers->remote->registries[source], &err);

		finish_job(workers, &job, source, r, &err);
	}
	return NULL;
}

int workers_start(struct workers *workers, struct transfer *transfer, struct remote *remote,
		  struct fcvm_error *err)
{
	static struct run_download downloads[WORKER_COUNT];

	*workers = (struct workers){ remote, eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC),
				     PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
				     .arrived_ms = fcvm_now_ms() };
	if (workers->bell < 0 || schedule_init(&workers->schedule, transfer, fcvm_now_ms()) < 0)
		return fcvm_fail_errno(err, "start fetching it");
	for (struct run_download *each = downloads; each < downloads + WORKER_COUNT; each++) {
		pthread_t thread;

		each->curl = curl_easy_init();
		each->decompressor = ZSTD_createDCtx();
		each->deliver = deliver;
		each->context = workers;
		if (!each->curl || !each->decompressor)
			return fcvm_fail_memory(err);
		int failure = pthread_create(&thread, NULL, work, each);

		if (failure)
			return fcvm_fail_code(err, -failure, "start a thread");
	}
	return 0;
}
