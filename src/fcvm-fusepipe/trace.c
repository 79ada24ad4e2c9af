#include "trace.h"

#include <stdio.h>
#include <string.h>

#include "check.h"
#include "core/clock.h"
#include "core/lock.h"

struct times {
	uint64_t unique;
	uint32_t opcode;
	int64_t arrived_ns, started_ns, answered_ns;
};

int trace_fd = STDERR_FILENO;

static pthread_mutex_t times_lock = PTHREAD_MUTEX_INITIALIZER;
static struct times answered[FCVM_FUSE_TRACE_SLOTS];
static _Thread_local struct times own;

void trace_arrival(const struct fcvm_fuse_request *request)
{
	if (request->is_traced)
		own = (struct times){ request->unique, request->opcode,
				      fcvm_clock_ns(CLOCK_MONOTONIC) };
}

void trace_start(const struct fcvm_fuse_request *request)
{
	if (request->is_traced)
		own.started_ns = fcvm_clock_ns(CLOCK_MONOTONIC);
}

void trace_answer(const struct fcvm_fuse_request *request)
{
	if (!request->is_traced)
		return;
	own.answered_ns = fcvm_clock_ns(CLOCK_MONOTONIC);
	FCVM_LOCKED(&times_lock)
		answered[fcvm_fuse_trace_slot(own.unique)] = own;
}

void trace_report(const struct fcvm_fuse_request *request)
{
	struct times *slot = &answered[fcvm_fuse_trace_slot(request->unique)], times = { 0 };
	int64_t total_ns;

	FCVM_LOCKED(&times_lock) {
		times = *slot;
		slot->unique = 0;
	}
	memcpy(&total_ns, request + 1, sizeof(total_ns));
	if (times.unique == request->unique)
		dprintf(trace_fd, "fcvm-fusepipe: %s total=%.1fus server=%.1fus fs=%.1fus\n",
			opcode_name(times.opcode), (double)total_ns / 1e3,
			(double)(times.answered_ns - times.arrived_ns) / 1e3,
			(double)(times.answered_ns - times.started_ns) / 1e3);
}
