/*
 * Noticing that a guest has stopped answering. It is asked only while someone depends on it, so an
 * idle VM is left asleep.
 */
#pragma once

#include "agent.h"
#include "core/clock.h"

struct watchdog {
	int64_t deadline_ms;
	bool has_asked;
	bool is_silent; /* the guest has missed a deadline, and said nothing since */
};

#define WATCHDOG_INIT                                                                              \
	{                                                                                          \
		.deadline_ms = FCVM_NEVER                                                          \
	}

void watchdog_note_answer(struct watchdog *watchdog);
void watchdog_note_silence(struct watchdog *watchdog);

/* For while nobody depends on the guest. */
void watchdog_rest(struct watchdog *watchdog);

/* For while someone does. True each time that the guest has been silent for `limit_ms`. */
bool watchdog_advance(struct watchdog *watchdog, struct agent *agent, int64_t limit_ms);
