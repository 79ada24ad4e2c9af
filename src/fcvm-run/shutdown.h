/* How a VM is brought to its end: signals, their deadlines, and the status that results. */
#pragma once

#include <signal.h>

#include "saver.h"
#include "watchdog.h"

struct shutdown {
	struct container *container;
	const struct saver *saver;
	const struct watchdog *watchdog;

	/* Each is FCVM_NEVER when unused. */
	int64_t timeout_deadline_ms; /* --timeout */
	int64_t kill_deadline_ms;    /* a stop turns into SIGKILL */
	int64_t killed_ms;	     /* when that was sent */

	bool is_requested, has_timed_out;
	bool is_forced;		   /* the VM is to end now, without its guest */
	int abort_signal;	   /* whose status the VM ends with */
	struct fcvm_error failure; /* or else why it cannot go on, though its guest is well */
};

void shutdown_init(struct shutdown *shutdown, struct container *container,
		   const struct saver *saver, const struct watchdog *watchdog);

/* For when the workload runs. */
void shutdown_start_timeout(struct shutdown *shutdown);

/* Signals the primary process, and kills it at `kill_deadline_ms`. A VM that is starting just ends.
 */
void shutdown_signal(struct shutdown *shutdown, int number, int64_t kill_deadline_ms);

/* For a signal that the user of the workload's streams has got. */
void shutdown_pass_signal_on(struct shutdown *shutdown, int number);

static inline bool signal_asks_for_end(int number)
{
	return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM;
}

/* True if the VM is kept, and its guest may have writes in memory alone. */
bool shutdown_must_flush_disk(const struct shutdown *shutdown);

/* Ends the VM as soon as its mounts and its disk are written out, as if signal `number` had killed
 * it. */
void shutdown_abort(struct shutdown *shutdown, int number);

/* The same, for a failure of the host's. Only the first counts. */
void shutdown_fail(struct shutdown *shutdown, const struct fcvm_error *why);

void shutdown_enforce_deadlines(struct shutdown *shutdown);
int64_t shutdown_deadline(const struct shutdown *shutdown);

/* How the VM ends, once its primary process has exited or it `is_forced` to. */
struct fcvm_exit shutdown_verdict(const struct shutdown *shutdown);
