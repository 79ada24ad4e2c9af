#include "pace.h"

#include <fcntl.h>
#include <string.h>

#include "core/clock.h"
#include "core/io.h"

#define CALM_MS 250
#define LOOK_MS 50 /* five of the ticks in which the kernel tells of idle time */

#define FIRST_PAUSE_MS 1000
#define LONGEST_PAUSE_MS 60000

/* The file's second number is the sum over all CPUs, in seconds. */
static void look(struct pace *pace)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer uptime = { 0 };

	fcvm_read_file(AT_FDCWD, "/proc/uptime", FCVM_KIB, &uptime);
	pace->idle_ms =
		(int64_t)(1000 * strtod(strchrnul(fcvm_buffer_text(&uptime) ?: "", ' '), NULL));
	pace->looked_ms = fcvm_now_ms();
}

void pace_note_claim(struct pace *pace)
{
	if (fcvm_now_ms() >= pace->looked_ms + CALM_MS)
		look(pace);
	pace->calm_ms = fcvm_now_ms() + CALM_MS;
}

void pace_note_start(struct pace *pace, bool has_failed)
{
	pace->pause_ms =
		has_failed ? MIN(2 * pace->pause_ms ?: FIRST_PAUSE_MS, LONGEST_PAUSE_MS) : 0;
	if (has_failed)
		pace->retry_ms = fcvm_now_ms() + pace->pause_ms;
}

int64_t pace_deadline(const struct pace *pace, bool runs_low)
{
	return MAX(pace->retry_ms,
		   runs_low ? MIN(pace->looked_ms + LOOK_MS, pace->calm_ms) : pace->calm_ms);
}

bool pace_allows_start(struct pace *pace, bool runs_low)
{
	const struct pace before = *pace;
	int64_t now_ms = fcvm_now_ms();

	if (now_ms < pace_deadline(pace, runs_low))
		return false;
	if (now_ms >= pace->calm_ms)
		return true;
	look(pace);
	return 4 * (pace->idle_ms - before.idle_ms) >= 3 * (pace->looked_ms - before.looked_ms);
}
