/* Asking a VM's runner for something. A connection carries one request and its answer. */
#pragma once

#include "control/limits.h"
#include "control/socket.h"
#include "core/process.h"
#include "core/protocol.h"
#include "store/vmdir.h"
#include "text/mount.h"

struct fcvm_control {
	int fd; /* readable when the answer comes */
	const char *vm_name;
	struct fcvm_buffer input;
	struct fcvm_limits limits;
	int64_t deadline_ms; /* for the answer */
	int64_t unread_since_ms;
	bool is_of_first_release; /* its runner is, and ignores the later fields of a command */
};

#define FCVM_CONTROL_INIT                                                                          \
	{                                                                                          \
		.fd = -1                                                                           \
	}

struct fcvm_answer {
	struct fcvm_buffer input;
	struct fcvm_bytes fields;
	struct fcvm_passed_fds passed;
};

/* Sends a frame of the control protocol, in either direction. `fields` and `passed` may be NULL. */
int fcvm_control_send(int fd, uint8_t type, const struct fcvm_buffer *fields,
		      const struct fcvm_passed_fds *passed);

/*
 * Reads a helper's answer, which is short enough to arrive whole. Fails with -ETIMEDOUT, with
 * -EPIPE if the helper has ended, or with -EIO for a refusal, which alone sets `err`.
 */
int fcvm_control_hear(int fd, int64_t limit_ms, struct fcvm_answer *answer, struct fcvm_error *err);
void fcvm_answer_free(struct fcvm_answer *answer);

/* Fails with -ESRCH if the VM is not running. `vm` must outlive the connection. */
int fcvm_control_open(const struct fcvm_vmdir *vm, struct fcvm_control *control,
		      struct fcvm_error *err);
void fcvm_control_close(struct fcvm_control *control);

/* The runner reads and writes the three descriptors itself. Closing the connection hangs up. */
int fcvm_control_exec(struct fcvm_control *control, const struct fcvm_process *process,
		      const int streams[3], struct fcvm_error *err);

/*
 * The same with the fields of a START in a pod. It returns once the process has started. Its exit
 * may then be in `input` already.
 */
int fcvm_control_start_in_pod(struct fcvm_control *control, const struct fcvm_buffer *fields,
			      const int streams[3], struct fcvm_error *err);

/* Any request and its answer, which lasts as long as the connection. `passed` may be NULL. */
int fcvm_control_exchange(struct fcvm_control *control, enum fcvm_frame_type type,
			  const struct fcvm_buffer *fields, const struct fcvm_passed_fds *passed,
			  struct fcvm_bytes *ret_answer, struct fcvm_error *err);

/* As an exec, for the workload's streams. Closing the connection only detaches. */
int fcvm_control_attach(struct fcvm_control *control, bool has_input, const int streams[3],
			struct fcvm_error *err);

/* These steer either. */
void fcvm_control_signal(const struct fcvm_control *control, int number);
void fcvm_control_resize(const struct fcvm_control *control, uint16_t rows, uint16_t columns);

/* Leaves the process running unheard. Returns once the runner has let go of the descriptors. */
int fcvm_control_detach(struct fcvm_control *control, struct fcvm_error *err);

/* For a request that has no fields, such as PAUSE. */
int fcvm_control_ask(struct fcvm_control *control, enum fcvm_frame_type type,
		     struct fcvm_error *err);

struct fcvm_end_request {
	enum fcvm_frame_type type; /* KILL, STOP, DESTROY or WAIT */
	int signal;		   /* if 0, SIGKILL or for a STOP the image's */
	int64_t grace_ms;	   /* after which a STOP kills; never if negative */
	bool is_for_shutdown;	   /* of the host, after which `unless-stopped` starts it again */
};

/* A KILL is answered at once, and the others when the VM has ended. */
int fcvm_control_end(struct fcvm_control *control, struct fcvm_end_request end,
		     struct fcvm_error *err);

/*
 * For a point in an empty stage. It lasts while the other end of the pipe `hold` is open. The forks
 * will have the mounts `redirected`, and so need no copy of what the VM has there.
 */
int fcvm_control_fork(struct fcvm_control *control, const struct fcvm_stage *stage, int hold,
		      const struct fcvm_mounts *redirected, unsigned flags, struct fcvm_error *err);

/*
 * For a caller with a loop of its own, before each turn. Fails if the runner has left a message
 * unread for too long, or its answer is overdue. Otherwise it says when to look again.
 */
int fcvm_control_check(struct fcvm_control *control, int64_t *ret_next_ms, struct fcvm_error *err);

/* Waits for any of those answers. A process's comes when all of its output is written. */
int fcvm_control_await_exit(struct fcvm_control *control, struct fcvm_exit *ret_exit,
			    struct fcvm_error *err);

/* Each of these is a whole exchange. */

/* Has the runner save its VM into an empty stage. */
int fcvm_ask_to_save(const struct fcvm_vmdir *vm, const struct fcvm_stage *stage,
		     struct fcvm_error *err);

/* What the container uses, by its guest's word. */
struct fcvm_usage {
	int64_t cpu_time_us, memory_bytes, memory_limit_bytes, tasks;
};

struct fcvm_usage fcvm_usage_decode(struct fcvm_bytes fields);
int fcvm_ask_for_usage(const struct fcvm_vmdir *vm, struct fcvm_usage *ret, struct fcvm_error *err);

/* PAUSE, UNPAUSE, SUSPEND, RENAME, UPDATE or CONSOLE, whose text is appended to any `ret_text`. */
int fcvm_ask(const struct fcvm_vmdir *vm, enum fcvm_frame_type type, struct fcvm_buffer *ret_text,
	     struct fcvm_error *err);

/* Signals the workload. */
int fcvm_ask_to_signal(const struct fcvm_vmdir *vm, int number, struct fcvm_error *err);

#define FCVM_AUTO_ANSWER FCVM_CLEANUP(fcvm_answer_free)
#define FCVM_AUTO_CONTROL FCVM_CLEANUP(fcvm_control_close)
