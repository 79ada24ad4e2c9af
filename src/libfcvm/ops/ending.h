/* Seeing a VM to its end: asking its runner, and waiting until that has let go of the VM. */
#pragma once

#include "control/control.h"

struct fcvm_ending {
	const struct fcvm_store *store;
	const struct fcvm_vmdir *vm;
	struct fcvm_control control;
	struct fcvm_end_request request;
	int timer;
	int64_t start_count; /* of the run that was asked */
	bool had_watcher;    /* which may have been about to start the VM */
	bool is_answered;    /* and else the VM had ended already, and `exit` is from its record */
	struct fcvm_exit exit;
};

#define FCVM_ENDING_INIT                                                                           \
	{                                                                                          \
		.control = FCVM_CONTROL_INIT, .timer = -1                                          \
	}

/*
 * Any request but a WAIT puts the restart policy out of force.
 *
 * This and the step fail with -ENOENT if the VM has gone, and nobody knows how it ended.
 */
int fcvm_ending_begin(struct fcvm_ending *ending, const struct fcvm_store *store,
		      const struct fcvm_vmdir *vm, struct fcvm_end_request request,
		      struct fcvm_error *err);

/* Readable when the next step will not wait, or negative once the VM has ended. */
int fcvm_ending_fd(const struct fcvm_ending *ending);
int fcvm_ending_step(struct fcvm_ending *ending, struct fcvm_error *err);
void fcvm_ending_close(struct fcvm_ending *ending);

/* How long a stop waits: `given_s`, or for FCVM_OWN_GRACE what the VM's record says. */
#define FCVM_OWN_GRACE (-2)
int64_t fcvm_grace_ms(const struct fcvm_vmdir *vm, int64_t given_s);

/* Each of these is a whole ending. A warning is why the VM did not end well, or empty. */
int fcvm_wait_for_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm, int *ret_status,
		     struct fcvm_error *err);
int fcvm_end_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		struct fcvm_end_request request, struct fcvm_error *ret_warning,
		struct fcvm_error *err);

/* Ends it as soon as its mounts are written out, and removes its directory. */
int fcvm_remove_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		   struct fcvm_error *ret_warning, struct fcvm_error *err);
