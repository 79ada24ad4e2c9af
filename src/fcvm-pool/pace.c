#include "pace.h"

#include <fcntl.h>
#include <string.h>

#include "core/clock.h"
#include "core/io.h"

#define SHORTEST_CALM_MS 250

#define FIRST_PAUSE_MS 1000
#define LONGEST_PAUSE_MS 60000

/* A caller that runs one clone after another comes back in little more than a start's time. */
static int64_t calm_length_ms(const struct pace *pace)
{
	return MAX(2 * pace->quickest_start_ms, SHORTEST_CALM_MS);
}

/*
 * Longer than the lulls within a clone, which leave no room for a member, and at least five of the
 * ticks in which the kernel tells of idle time.
 */
static int64_t look_length_ms(const struct pace *pace)
{
	return calm_length_ms(pace) / 5;
}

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
	if (fcvm_now_ms() >= pace->looked_ms + calm_length_ms(pace))
		look(pace);
	pace->calm_ms = fcvm_now_ms() + calm_length_ms(pace);
}

void pace_note_start(struct pace *pace, int64_t took_ms)
{
	pace->quickest_start_ms = MIN(pace->quickest_start_ms ?: took_ms, took_ms);
	pace->pause_ms = 0;
}

void pace_note_failure(struct pace *pace)
{
	pace->pause_ms = MIN(2 * pace->pause_ms ?: FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
	pace->retry_ms = fcvm_now_ms() + pace->pause_ms;
}

int64_t pace_deadline(const struct pace *pace, bool runs_low)
{
	int64_t look_ms = runs_low ? pace->looked_ms + look_length_ms(pace) : FCVM_NEVER;

	return MAX(pace->retry_ms, MIN(look_ms, pace->calm_ms));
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
