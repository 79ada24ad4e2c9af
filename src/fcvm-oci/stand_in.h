/*
 * The process of the host that an engine takes for a process of the guest. It passes signals on,
 * and ends as that does. If it is killed, so is the other.
 */
#pragma once

#include "config/process.h"
#include "control/control.h"

struct stand_in {
	struct fcvm_control control;
	int signals;
	bool has_terminal;
};

#define STAND_IN_INIT                                                                              \
	{                                                                                          \
		FCVM_CONTROL_INIT, -1                                                              \
	}

/*
 * Forks one that is to outlive this process. Returns its id, or 0 in the stand-in, and gives each
 * its end of a socket for the next three.
 */
pid_t stand_in_fork(int *ret_socket, struct fcvm_error *err);

/* How a step has gone. The first returns `result`, unless nobody listens. */
int stand_in_tell(int socket, int result, struct fcvm_error *err);
int stand_in_hear(int socket, struct fcvm_error *err);

/* Nothing is written if `path` is NULL. */
int stand_in_write_pid(const char *path, pid_t pid, struct fcvm_error *err);

/*
 * Takes over the signals. With a `console_socket`, makes a terminal for its standard streams and
 * sends the master there.
 */
int stand_in_prepare(struct stand_in *stand_in, const struct process *process,
		     const char *console_socket, struct fcvm_error *err);

/* Starts the guest's process on this one's streams. The second is for after that. */
int stand_in_start(struct stand_in *stand_in, const struct fcvm_buffer *fields,
		   struct fcvm_error *err);
int stand_in_confine(struct fcvm_error *err);

/* Returns at that one's end, or as a failure when `alarm` is readable. That may be negative. */
struct fcvm_exit stand_in_wait(struct stand_in *stand_in, int alarm);
