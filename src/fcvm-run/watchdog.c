#include "watchdog.h"

/* The guest is asked once it has been quiet for this part of the limit. */
#define QUIET_SHARE 6

void watchdog_note_answer(struct watchdog *watchdog)
{
	*watchdog = (struct watchdog){ FCVM_NEVER };
}

void watchdog_note_silence(struct watchdog *watchdog)
{
	*watchdog = (struct watchdog){ FCVM_NEVER, .is_silent = true };
}

void watchdog_rest(struct watchdog *watchdog)
{
	*watchdog = (struct watchdog){ FCVM_NEVER, .is_silent = watchdog->is_silent };
}

bool watchdog_advance(struct watchdog *watchdog, struct agent *agent, int64_t limit_ms)
{
	int64_t now_ms = fcvm_now_ms();

	if (watchdog->deadline_ms == FCVM_NEVER)
		watchdog->deadline_ms = now_ms + limit_ms / QUIET_SHARE;
	if (now_ms < watchdog->deadline_ms)
		return false;
	if (watchdog->has_asked)
		return true;
	/* Every agent answers this, however old its snapshot. */
	if (!watchdog->is_silent)
		agent_ask(agent, FCVM_FRAME_MEASURE);
	watchdog->has_asked = true;
	watchdog->deadline_ms = now_ms + limit_ms - limit_ms / QUIET_SHARE;
	return false;
}
