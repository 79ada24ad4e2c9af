/*
 * Noticing that a guest has stopped answering. It is asked only while someone depends on it, so an
 * idle VM is left asleep.
 */
#include "core/clock.h"
#include "health.h"
#include "options.h"
#include "runner.h"

/* The guest is asked once it has been quiet for this part of the limit. */
#define QUIET_SHARE 6

void pulse_note_answer(struct pulse *pulse)
{
	*pulse = (struct pulse){ FCVM_NEVER };
}

void pulse_note_silence(struct runner *runner, int64_t limit_ms)
{
	struct fcvm_error why;

	runner->pulse = (struct pulse){ FCVM_NEVER, .is_silent = true };
	fcvm_error_set(&why, "its guest does not answer within %g s", (double)limit_ms / 1000);
	clients_fail_waiting(runner, why.message);
}

static bool is_depended_on(const struct runner *runner)
{
	return runner->is_told_to_end || health_is_checked(runner->plan->config) ||
	       clients_wait_for_guest(runner);
}

void pulse_advance(struct runner *runner)
{
	int64_t limit_ms = options.limits.answer_ms, now_ms = fcvm_now_ms();
	struct pulse *pulse = &runner->pulse;

	if (runner->phase != PHASE_RUNNING || !is_depended_on(runner)) {
		*pulse = (struct pulse){ FCVM_NEVER, .is_silent = pulse->is_silent };
	} else if (pulse->deadline_ms == FCVM_NEVER) {
		pulse->deadline_ms = now_ms + limit_ms / QUIET_SHARE;
	} else if (now_ms >= pulse->deadline_ms && !pulse->has_asked) {
		/* Every agent answers this, however old its snapshot. */
		if (!pulse->is_silent)
			fcvm_link_send_fields(&runner->link, FCVM_FRAME_MEASURE, 0, NULL);
		pulse->has_asked = true;
		pulse->deadline_ms = now_ms + limit_ms - limit_ms / QUIET_SHARE;
	} else if (now_ms >= pulse->deadline_ms) {
		pulse_note_silence(runner, limit_ms);
		if (runner->is_told_to_end)
			runner_give_up_on_guest(runner);
	}
}
