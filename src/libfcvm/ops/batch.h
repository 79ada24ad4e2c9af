/* Starting VMs from one chain of programs, a few at a time: all of them, or none. */
#pragma once

#include "ops/runner.h"

struct fcvm_batch {
	const struct fcvm_store *store;
	struct fcvm_chain chain;
	struct fcvm_runner *runners;
	size_t count, started, ready;

	/* Of runners that have no leash, only the id is kept, and here each line that they wrote,
	 * once. */
	struct fcvm_list messages;
	struct fcvm_list warnings; /* of any runner, each once */
	int status, cause;	   /* with which a runner said that it had failed, or 0 */
};

/* Fills in a zeroed `batch`, which the caller closes even on failure. */
int fcvm_batch_begin(struct fcvm_batch *batch, const struct fcvm_store *store,
		     struct fcvm_chain chain, size_t count, struct fcvm_error *err);

/* Readable when the next step will not wait, or negative once all are ready. */
int fcvm_batch_fd(const struct fcvm_batch *batch);

/* Whether it fails or not, `err` gets the last words of the runner that it has waited for. */
int fcvm_batch_step(struct fcvm_batch *batch, struct fcvm_error *err);

/* For when all are ready: the runners are now the caller's, to take before it closes the batch. */
void fcvm_batch_commit(struct fcvm_batch *batch);

/* Ends and removes all its VMs, unless it was committed. */
void fcvm_batch_close(struct fcvm_batch *batch);
