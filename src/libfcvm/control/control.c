#include "control/control.h"

#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/socket.h>

#include <linux/sockios.h>

#include "core/clock.h"
#include "core/endpoint.h"
#include "core/io.h"

#define USAGE_LIMIT_MS 10000
#define DESTROY_LIMIT_MS 10000
#define SAVE_LIMIT_MS 3600000

int fcvm_control_send(int fd, uint8_t type, const struct fcvm_buffer *fields,
		      const struct fcvm_passed_fds *passed)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { 0 };
	struct fcvm_frame frame = { .type = type, .stream = FCVM_CONTROL_VERSION };

	if (fields) {
		frame.payload = fcvm_bytes_of(fields);
		bytes.failed = fields->failed;
	}
	fcvm_frame_append(&bytes, &frame);
	return fcvm_socket_send(fd, &bytes, passed);
}

int fcvm_control_hear(int fd, int64_t limit_ms, struct fcvm_answer *answer, struct fcvm_error *err)
{
	struct fcvm_frame frame;

	answer->passed.fds[0] = -1;
	if (fcvm_wait_fd(fd, POLLIN, fcvm_now_ms() + limit_ms) < 0)
		return -ETIMEDOUT;
	if (fcvm_socket_receive(fd, &answer->input, &answer->passed) <= 0 ||
	    fcvm_frame_parse(fcvm_bytes_of(&answer->input), &frame) <= 0)
		return -EPIPE;
	answer->fields = frame.payload;
	if (frame.type == FCVM_FRAME_DONE)
		return 0;
	fcvm_get_text(frame.payload, FCVM_FIELD_MESSAGE, err->message, sizeof(err->message));
	return -EIO;
}

void fcvm_answer_free(struct fcvm_answer *answer)
{
	fcvm_buffer_free(&answer->input);
	fcvm_passed_fds_close(&answer->passed);
}

static int not_running(const char *name, struct fcvm_error *err)
{
	return fcvm_fail(err, -ESRCH,
			 "VM %s is not running; `fcvm ls -a` shows why, and `fcvm start` starts it",
			 name);
}

static int no_answer(const struct fcvm_control *control, struct fcvm_error *err)
{
	return fcvm_fail(err, -ETIMEDOUT, "VM %s's runner does not answer; is it stopped?",
			 control->vm_name);
}

int fcvm_control_open(const struct fcvm_vmdir *vm, struct fcvm_control *control,
		      struct fcvm_error *err)
{
	struct fcvm_error ignored;

	control->vm_name = vm->name;
	control->deadline_ms = FCVM_NEVER;
	control->is_of_first_release =
		!fcvm_json_get(fcvm_json_get(vm->record, "config"), "timeout_ms");
	/* A VM must be removable whatever the variable says. */
	fcvm_limits_read(&control->limits, &ignored);
	if (vm->fd < 0)
		return fcvm_fail(err, -ESRCH, "the VM has ended");
	control->fd = fcvm_socket_connect(vm->fd, vm->socket ?: FCVM_VM_CONTROL_SOCKET);
	if (control->fd == -ENOENT || control->fd == -ECONNREFUSED)
		return not_running(vm->name, err);
	if (control->fd < 0)
		return fcvm_fail_code(err, control->fd, "reach VM %s", vm->name);
	/* A large request does not fit in the socket. */
	setsockopt(control->fd, SOL_SOCKET, SO_SNDTIMEO,
		   &(struct timeval){ control->limits.runner_ms / 1000 }, sizeof(struct timeval));
	return 0;
}

void fcvm_control_close(struct fcvm_control *control)
{
	fcvm_close(&control->fd);
	fcvm_buffer_free(&control->input);
}

static int request(const struct fcvm_control *control, uint8_t type,
		   const struct fcvm_buffer *fields, const struct fcvm_passed_fds *passed,
		   struct fcvm_error *err)
{
	int r = fcvm_control_send(control->fd, type, fields, passed);

	if (r == -EAGAIN)
		return no_answer(control, err);
	if (r == -EPIPE || r == -ECONNRESET)
		return not_running(control->vm_name, err);
	return r < 0 ? fcvm_fail_code(err, r, "write to VM %s", control->vm_name) : 0;
}

static bool has_unread(const struct fcvm_control *control)
{
	int size = 0;

	return ioctl(control->fd, SIOCOUTQ, &size) == 0 && size > 0;
}

int fcvm_control_check(struct fcvm_control *control, int64_t *ret_next_ms, struct fcvm_error *err)
{
	int64_t now_ms = fcvm_now_ms();

	control->unread_since_ms = has_unread(control) ? control->unread_since_ms ?: now_ms : 0;
	int64_t read_by_ms = (control->unread_since_ms ?: now_ms) + control->limits.runner_ms;

	*ret_next_ms = MIN(read_by_ms, control->deadline_ms);
	return now_ms < *ret_next_ms ? 0 : no_answer(control, err);
}

static int await_input(struct fcvm_control *control, struct fcvm_error *err)
{
	int64_t next_ms = 0;
	int r = 0;

	while (r == 0 && fcvm_wait_fd(control->fd, POLLIN, next_ms) == -ETIMEDOUT)
		r = fcvm_control_check(control, &next_ms, err);
	return r;
}

static int await_answer(struct fcvm_control *control, struct fcvm_bytes *ret_fields,
			struct fcvm_error *err)
{
	struct fcvm_frame frame;
	ssize_t size;

	while ((size = fcvm_frame_parse(fcvm_bytes_of(&control->input), &frame)) == 0) {
		int r = await_input(control, err);
		if (r < 0)
			return r;
		if (fcvm_buffer_read(&control->input, control->fd, 4 * FCVM_KIB) <= 0)
			return fcvm_fail(err, -ESRCH, "VM %s ended; `fcvm ls -a` shows how",
					 control->vm_name);
	}
	if (size < 0)
		return fcvm_fail(err, -EPROTO, "VM %s's runner broke the protocol",
				 control->vm_name);
	if (frame.type == FCVM_FRAME_FAILED) {
		fcvm_get_text(frame.payload, FCVM_FIELD_MESSAGE, err->message,
			      sizeof(err->message));
		return fcvm_fail_within(err, -EIO, "VM %s", control->vm_name);
	}
	*ret_fields = frame.payload;
	return 0;
}

static int request_with_streams(const struct fcvm_control *control, uint8_t type,
				const struct fcvm_buffer *fields, const int streams[3],
				struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_passed_fds_close) struct fcvm_passed_fds passed = { 0 };

	for (int i = 0; i <= STDERR_FILENO; i++)
		if ((passed.fds[passed.count++] = fcvm_endpoint_copy(streams[i], i > 0)) < 0)
			return fcvm_fail_errno(err, "pass its streams on");
	return request(control, type, fields, &passed, err);
}

int fcvm_control_exec(struct fcvm_control *control, const struct fcvm_process *process,
		      const int streams[3], struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	if (process->timeout_ms > 0 && control->is_of_first_release)
		return fcvm_fail(
			err, -ENOTSUP,
			"VM %s was started by fcvm 0.2, and would ignore a command's time-out",
			control->vm_name);
	if ((process->flags & FCVM_PROCESS_PRIVILEGED) &&
	    !(process->flags & (FCVM_PROCESS_TOOL | FCVM_PROCESS_IN_VM)) &&
	    control->is_of_first_release)
		return fcvm_fail(err, -ENOTSUP,
				 "VM %s was started by fcvm 0.2, and would ignore --privileged",
				 control->vm_name);
	return fcvm_process_encode(process, &fields, err)
		       ?: request_with_streams(control, FCVM_FRAME_START, &fields, streams, err);
}

int fcvm_control_start_in_pod(struct fcvm_control *control, const struct fcvm_buffer *fields,
			      const int streams[3], struct fcvm_error *err)
{
	struct fcvm_bytes answer;
	struct fcvm_frame frame;
	struct fcvm_exit exit;

	int r = request_with_streams(control, FCVM_FRAME_START, fields, streams, err)
			?: await_answer(control, &answer, err);
	if (r < 0)
		return r;
	ssize_t size = fcvm_frame_parse(fcvm_bytes_of(&control->input), &frame);

	if (frame.type == FCVM_FRAME_STARTED) {
		fcvm_buffer_consume(&control->input, (size_t)size);
		return 0;
	}
	fcvm_exit_decode(answer, &exit);
	return exit.error.message[0]
		       ? fcvm_fail(err, -EIO, "%s", exit.error.message)
		       : fcvm_fail(err, -EIO, "it ended with status %d as it started", exit.status);
}

int fcvm_control_exchange(struct fcvm_control *control, enum fcvm_frame_type type,
			  const struct fcvm_buffer *fields, const struct fcvm_passed_fds *passed,
			  struct fcvm_bytes *ret_answer, struct fcvm_error *err)
{
	return request(control, (uint8_t)type, fields, passed, err)
		       ?: await_answer(control, ret_answer, err);
}

int fcvm_control_attach(struct fcvm_control *control, bool has_input, const int streams[3],
			struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_put_number(&fields, FCVM_FIELD_FLAGS, has_input ? FCVM_PROCESS_STDIN : 0);
	return request_with_streams(control, FCVM_FRAME_ATTACH, &fields, streams, err);
}

int fcvm_control_ask(struct fcvm_control *control, enum fcvm_frame_type type,
		     struct fcvm_error *err)
{
	return request(control, (uint8_t)type, NULL, NULL, err);
}

/* If the runner has gone, waiting for the exit reports it. */
void fcvm_control_signal(const struct fcvm_control *control, int number)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_put_number(&fields, FCVM_FIELD_SIGNAL, (uint64_t)number);
	fcvm_control_send(control->fd, FCVM_FRAME_SIGNAL, &fields, NULL);
}

void fcvm_control_resize(const struct fcvm_control *control, uint16_t rows, uint16_t columns)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_put_number(&fields, FCVM_FIELD_ROWS, rows);
	fcvm_put_number(&fields, FCVM_FIELD_COLUMNS, columns);
	fcvm_control_send(control->fd, FCVM_FRAME_RESIZE, &fields, NULL);
}

int fcvm_control_await_exit(struct fcvm_control *control, struct fcvm_exit *ret_exit,
			    struct fcvm_error *err)
{
	struct fcvm_bytes fields;

	int r = await_answer(control, &fields, err);
	if (r == 0)
		fcvm_exit_decode(fields, ret_exit);
	return r;
}

int fcvm_control_detach(struct fcvm_control *control, struct fcvm_error *err)
{
	struct fcvm_bytes ignored;

	return request(control, FCVM_FRAME_DETACH, NULL, NULL, err)
		       ?: await_answer(control, &ignored, err);
}

static int64_t get_count(struct fcvm_bytes fields, uint16_t tag)
{
	return (int64_t)MIN(fcvm_get_number(fields, tag, 0), 1ULL << 53);
}

struct fcvm_usage fcvm_usage_decode(struct fcvm_bytes fields)
{
	return (struct fcvm_usage){
		.cpu_time_us = get_count(fields, FCVM_FIELD_CPU_TIME_US),
		.memory_bytes = get_count(fields, FCVM_FIELD_MEMORY_BYTES),
		.memory_limit_bytes = get_count(fields, FCVM_FIELD_MEMORY_LIMIT_BYTES),
		.tasks = get_count(fields, FCVM_FIELD_TASKS),
	};
}

int fcvm_ask_for_usage(const struct fcvm_vmdir *vm, struct fcvm_usage *ret, struct fcvm_error *err)
{
	FCVM_AUTO_CONTROL struct fcvm_control control = FCVM_CONTROL_INIT;
	struct fcvm_bytes fields;

	int r = fcvm_control_open(vm, &control, err)
			?: request(&control, FCVM_FRAME_MEASURE, NULL, NULL, err);
	if (r == 0 && fcvm_wait_fd(control.fd, POLLIN, fcvm_now_ms() + USAGE_LIMIT_MS) < 0)
		r = fcvm_fail(err, -ETIMEDOUT, "VM %s's guest does not answer", vm->name);
	if (r == 0)
		r = await_answer(&control, &fields, err);
	if (r == 0)
		*ret = fcvm_usage_decode(fields);
	return r;
}

/* A runner that was stopped, as by Ctrl-Z, must still end when it is told to. */
static void continue_runner(const struct fcvm_control *control, bool kills_if_silent)
{
	struct ucred runner = { 0 };
	socklen_t size = sizeof(runner);

	getsockopt(control->fd, SOL_SOCKET, SO_PEERCRED, &runner, &size);
	FCVM_AUTO_CLOSE int pidfd = pidfd_open(runner.pid, 0);

	/* While the connection is open and silent, the process id is still the runner's. */
	if (fcvm_wait_fd(control->fd, POLLIN, 0) == 0)
		return;
	pidfd_send_signal(pidfd, SIGCONT, NULL, 0);
	if (!kills_if_silent ||
	    fcvm_wait_fd(control->fd, POLLIN, fcvm_now_ms() + DESTROY_LIMIT_MS) == 0)
		return;
	/* One that has heard may be waiting for its guest to write out its mounts. */
	if (has_unread(control) ||
	    fcvm_wait_fd(control->fd, POLLIN, fcvm_now_ms() + control->limits.flush_ms) < 0)
		pidfd_send_signal(pidfd, SIGKILL, NULL, 0);
}

int fcvm_control_fork(struct fcvm_control *control, const struct fcvm_stage *stage, int hold,
		      const struct fcvm_mounts *redirected, unsigned flags, struct fcvm_error *err)
{
	const struct fcvm_passed_fds passed = { { stage->fd, hold }, 2 };
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_put_number(&fields, FCVM_FIELD_FLAGS, flags);
	for (size_t i = 0; i < redirected->count; i++)
		fcvm_put_text(&fields, FCVM_FIELD_DIRECTORY, redirected->items[i].target);
	control->deadline_ms = fcvm_now_ms() + SAVE_LIMIT_MS;
	return request(control, FCVM_FRAME_FORK, &fields, &passed, err);
}

int fcvm_control_end(struct fcvm_control *control, struct fcvm_end_request end,
		     struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	if (end.signal != 0)
		fcvm_put_number(&fields, FCVM_FIELD_SIGNAL, (uint64_t)end.signal);
	if (end.grace_ms >= 0)
		fcvm_put_number(&fields, FCVM_FIELD_TIMEOUT_MS, (uint64_t)end.grace_ms);
	int r = request(control, (uint8_t)end.type, &fields, NULL, err);

	/* A wait is for the workload, and so for as long as the user keeps that stopped. */
	if (end.type == FCVM_FRAME_WAIT)
		control->limits.runner_ms = FCVM_NEVER / 2;
	else if (r == 0)
		continue_runner(control, end.type == FCVM_FRAME_DESTROY);
	return r;
}

int fcvm_ask_to_save(const struct fcvm_vmdir *vm, const struct fcvm_stage *stage,
		     struct fcvm_error *err)
{
	FCVM_AUTO_CONTROL struct fcvm_control control = FCVM_CONTROL_INIT;
	/* The runner shares the stage's lock through this, so no sweep takes it while it writes. */
	const struct fcvm_passed_fds passed = { { stage->fd }, 1 };
	struct fcvm_exit ignored;

	int r = fcvm_control_open(vm, &control, err)
			?: request(&control, FCVM_FRAME_SNAPSHOT, NULL, &passed, err);

	control.deadline_ms = fcvm_now_ms() + SAVE_LIMIT_MS;
	return r ?: fcvm_control_await_exit(&control, &ignored, err);
}

int fcvm_ask_to_signal(const struct fcvm_vmdir *vm, int number, struct fcvm_error *err)
{
	FCVM_AUTO_CONTROL struct fcvm_control control = FCVM_CONTROL_INIT;
	struct fcvm_exit ignored;

	int r = fcvm_control_open(vm, &control, err)
			?: fcvm_control_end(
				   &control,
				   (struct fcvm_end_request){ FCVM_FRAME_KILL, number, -1 }, err);

	return r ?: fcvm_control_await_exit(&control, &ignored, err);
}

int fcvm_ask(const struct fcvm_vmdir *vm, enum fcvm_frame_type type, struct fcvm_buffer *ret_text,
	     struct fcvm_error *err)
{
	FCVM_AUTO_CONTROL struct fcvm_control control = FCVM_CONTROL_INIT;
	struct fcvm_bytes fields = { 0 };

	int r = fcvm_control_open(vm, &control, err) ?: fcvm_control_ask(&control, type, err);

	control.deadline_ms = fcvm_now_ms() + SAVE_LIMIT_MS;
	if (r == 0)
		r = await_answer(&control, &fields, err);
	struct fcvm_bytes text = fcvm_get_bytes(fields, FCVM_FIELD_MESSAGE);

	if (ret_text)
		fcvm_buffer_append(ret_text, text.data, text.length);
	return r;
}
