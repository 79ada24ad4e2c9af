#include "shutdown.h"

/* How long a killed workload gets to report, if it has nothing to write out. */
#define FORCE_AFTER_MS 5000

void shutdown_init(struct shutdown *shutdown, struct container *container,
		   const struct saver *saver, const struct watchdog *watchdog)
{
	*shutdown =
		(struct shutdown){ container, saver, watchdog, FCVM_NEVER, FCVM_NEVER, FCVM_NEVER };
}

void shutdown_start_timeout(struct shutdown *shutdown)
{
	int64_t timeout_ms = shutdown->container->plan->spec->timeout_ms;

	if (timeout_ms > 0)
		shutdown->timeout_deadline_ms = fcvm_now_ms() + timeout_ms;
}

/* The agent reports the primary process's exit only once the mounts are written. */
static bool has_unwritten_mounts(const struct shutdown *shutdown)
{
	const struct container *container = shutdown->container;
	const struct mount_set *mounts = &container->plan->mounts;
	bool are_written = mount_set_has_disk_volumes(mounts)
				   ? saver_has_synced_disk(shutdown->saver)
				   : saver_has_settled_mounts(shutdown->saver);

	return container->state == CONTAINER_RUNNING && !container_has_exited(container) &&
	       mount_set_outlasts_vm(mounts) && !are_written;
}

bool shutdown_must_flush_disk(const struct shutdown *shutdown)
{
	const struct container *container = shutdown->container;

	return container->has_run && !container->plan->machine.is_bare &&
	       !shutdown->saver->record->is_transient && !container_has_flushed(container) &&
	       !saver_has_synced_disk(shutdown->saver);
}

void shutdown_signal(struct shutdown *shutdown, int number, int64_t kill_deadline_ms)
{
	struct container *container = shutdown->container;

	if (container->state == CONTAINER_STARTING) {
		shutdown->abort_signal = number;
		shutdown->is_forced = true;
		return;
	}
	container->is_disturbed = true;
	session_signal(container->primary, number);
	shutdown->kill_deadline_ms = MIN(shutdown->kill_deadline_ms, kill_deadline_ms);
	if (number == SIGKILL) {
		shutdown->is_requested = true;
		shutdown->killed_ms = MIN(shutdown->killed_ms, fcvm_now_ms());
	}
}

void shutdown_pass_signal_on(struct shutdown *shutdown, int number)
{
	shutdown->is_requested |= signal_asks_for_end(number);
	if (shutdown->container->primary)
		session_note_users_signal(shutdown->container->primary, number);
	shutdown_signal(shutdown, number, FCVM_NEVER);
}

/* A user who sends yet another signal has stopped waiting. */
void shutdown_abort(struct shutdown *shutdown, int number)
{
	bool has_unwritten = has_unwritten_mounts(shutdown) || shutdown_must_flush_disk(shutdown);
	bool waits = has_unwritten && !shutdown->watchdog->is_silent &&
		     (!shutdown->abort_signal || number == SIGKILL);

	shutdown->abort_signal = shutdown->abort_signal ?: number;
	if (waits)
		shutdown_signal(shutdown, SIGKILL, FCVM_NEVER);
	else
		shutdown->is_forced = true;
}

void shutdown_fail(struct shutdown *shutdown, const struct fcvm_error *why)
{
	if (shutdown->failure.message[0])
		return;
	shutdown->failure = *why;
	shutdown_abort(shutdown, SIGKILL);
}

static int64_t patience_ms(const struct shutdown *shutdown)
{
	const struct fcvm_limits *limits = &shutdown->container->plan->spec->launch.limits;

	if (has_unwritten_mounts(shutdown))
		return limits->flush_ms;
	if (!shutdown_must_flush_disk(shutdown))
		return FORCE_AFTER_MS;
	/* While a save has the machine, the guest has not even heard. */
	return saver_has_machine(shutdown->saver) ? limits->answer_ms : limits->flush_ms;
}

static int64_t force_deadline(const struct shutdown *shutdown)
{
	return shutdown->killed_ms == FCVM_NEVER ? FCVM_NEVER
						 : shutdown->killed_ms + patience_ms(shutdown);
}

void shutdown_enforce_deadlines(struct shutdown *shutdown)
{
	if (fcvm_deadline_expires(&shutdown->timeout_deadline_ms) &&
	    !container_has_exited(shutdown->container)) {
		shutdown->has_timed_out = true;
		shutdown_signal(shutdown, SIGKILL, FCVM_NEVER);
	}
	if (fcvm_deadline_expires(&shutdown->kill_deadline_ms))
		shutdown_signal(shutdown, SIGKILL, FCVM_NEVER);
	if (fcvm_now_ms() >= force_deadline(shutdown))
		shutdown->is_forced = true;
}

int64_t shutdown_deadline(const struct shutdown *shutdown)
{
	int64_t force_deadline_ms = force_deadline(shutdown);

	return MIN(force_deadline_ms,
		   MIN(shutdown->timeout_deadline_ms, shutdown->kill_deadline_ms));
}

struct fcvm_exit shutdown_verdict(const struct shutdown *shutdown)
{
	struct fcvm_exit exit = { FCVM_EXIT_SIGNALLED + SIGKILL };

	if (shutdown->failure.message[0])
		return (struct fcvm_exit){ FCVM_EXIT_FAILURE, .error = shutdown->failure };
	if (container_has_exited(shutdown->container))
		exit = shutdown->container->primary->exit;
	else if (has_unwritten_mounts(shutdown))
		fcvm_error_set(&exit.error, "its guest did not write out its mounts, so what it "
					    "had cached for them is lost");
	if (shutdown_must_flush_disk(shutdown) && !exit.error.message[0]) {
		fcvm_error_set(&exit.error,
			       "its guest did not write out its disk, so what it had "
			       "not synced may be lost%s",
			       container_failed_to_flush(shutdown->container)
				       ? "; the host's disk may have been full"
				       : "");
		exit.status = exit.status ?: FCVM_EXIT_FAILURE;
	}
	if (shutdown->abort_signal && exit.status == FCVM_EXIT_SIGNALLED + SIGKILL)
		exit.status = FCVM_EXIT_SIGNALLED + shutdown->abort_signal;
	return exit;
}
