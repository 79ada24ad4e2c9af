#pragma once

#include <limits.h>
#include <time.h>

#include "core/base.h"

#define FCVM_NS_PER_S 1000000000LL
#define FCVM_NS_PER_MS 1000000LL

/* A deadline that never comes. */
#define FCVM_NEVER INT64_MAX

static inline int64_t fcvm_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * FCVM_NS_PER_S + now.tv_nsec;
}

/* Deadlines are in milliseconds of this clock. */
static inline int64_t fcvm_now_ms(void)
{
	return fcvm_clock_ns(CLOCK_MONOTONIC) / FCVM_NS_PER_MS;
}

/* The time-out to give poll(2). */
static inline int fcvm_ms_until(int64_t deadline_ms)
{
	if (deadline_ms == FCVM_NEVER)
		return -1;
	int64_t left = deadline_ms - fcvm_now_ms();

	return (int)MAX(0, MIN(left, INT_MAX));
}

/* True once, when the deadline has passed. It then becomes FCVM_NEVER. */
static inline bool fcvm_deadline_expires(int64_t *deadline_ms)
{
	if (*deadline_ms == FCVM_NEVER || fcvm_now_ms() < *deadline_ms)
		return false;
	*deadline_ms = FCVM_NEVER;
	return true;
}
