#include "ops/batch.h"

#include <sys/sysinfo.h>

#include "ops/ending.h"

/* More at once would only make each slower, and bring it near its time limit. */
#define STARTS_PER_CPU 2
#define MAX_STARTS_AT_ONCE 64

#define ENDED_EARLY "the runner was killed before its VM was ready"

static int start_more(struct fcvm_batch *batch, struct fcvm_error *err)
{
	size_t at_once = MIN(STARTS_PER_CPU * (size_t)get_nprocs(), MAX_STARTS_AT_ONCE);
	int r = 0;

	while (r == 0 && batch->started < MIN(batch->count, batch->ready + at_once)) {
		struct fcvm_runner *runner = &batch->runners[batch->started++];

		*runner = (struct fcvm_runner)FCVM_RUNNER_INIT;
		r = fcvm_runner_start(runner, &batch->chain, err);
	}
	return r;
}

int fcvm_batch_begin(struct fcvm_batch *batch, const struct fcvm_store *store,
		     struct fcvm_chain chain, size_t count, struct fcvm_error *err)
{
	*batch = (struct fcvm_batch){ store, chain, calloc(count, sizeof(*batch->runners)), count };
	return batch->runners ? start_more(batch, err) : fcvm_fail_memory(err);
}

int fcvm_batch_fd(const struct fcvm_batch *batch)
{
	return batch->ready < batch->count ? batch->runners[batch->ready].ready : -1;
}

/* Siblings have the same things to say. */
static void keep_messages(struct fcvm_batch *batch, const struct fcvm_runner *runner)
{
	FCVM_AUTO_LIST struct fcvm_list lines = { 0 };

	fcvm_subprocess_list_lines(&runner->process, &lines);
	for (size_t i = 0; i < lines.count; i++)
		if (!fcvm_list_has(&batch->messages, lines.items[i]))
			fcvm_list_add(&batch->messages, lines.items[i]);
}

int fcvm_batch_step(struct fcvm_batch *batch, struct fcvm_error *err)
{
	struct fcvm_runner *runner = &batch->runners[batch->ready++];
	int status = fcvm_runner_await(runner);

	fcvm_subprocess_last_words(&runner->process, status == 0 ? "" : ENDED_EARLY, err);
	fcvm_subprocess_list_warnings(&runner->process, status > 0, &batch->warnings);
	batch->cause = fcvm_subprocess_cause(&runner->process);
	/* Its last words were then about something else. */
	if (status < 0)
		fcvm_error_set(err, ENDED_EARLY);
	/* A thousand runners' descriptors would be too many to hold. */
	if (!batch->chain.streams) {
		keep_messages(batch, runner);
		if (batch->chain.ends_when_ready)
			fcvm_subprocess_reap(&runner->process);
		fcvm_runner_close(runner);
	}
	batch->status = MAX(status, 0);
	return status != 0 ? -EIO : start_more(batch, err);
}

void fcvm_batch_commit(struct fcvm_batch *batch)
{
	batch->started = 0;
}

/* With no leash, it can be ended only once it has said who it is. */
static void remove_unleashed(const struct fcvm_store *store, struct fcvm_runner *runner)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	struct fcvm_error ignored;

	if (runner->ready >= 0)
		fcvm_runner_await(runner);
	if (runner->id[0] && fcvm_vmdir_open(store, runner->id, &vm, &ignored) == 0)
		fcvm_remove_vm(store, &vm, &ignored, &ignored);
}

void fcvm_batch_close(struct fcvm_batch *batch)
{
	/* All at once, so that the waits for their ends overlap. */
	for (size_t i = 0; i < batch->started && batch->chain.streams; i++)
		fcvm_runner_dismiss(&batch->runners[i]);
	for (size_t i = 0; i < batch->started; i++) {
		if (batch->chain.streams)
			fcvm_runner_end(&batch->runners[i], batch->store);
		else
			remove_unleashed(batch->store, &batch->runners[i]);
		fcvm_runner_close(&batch->runners[i]);
	}
	batch->started = 0;
	free(FCVM_TAKE(batch->runners));
	fcvm_list_free(&batch->messages);
	fcvm_list_free(&batch->warnings);
}
