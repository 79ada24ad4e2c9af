#include "tool.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>

#include "core/clock.h"
#include "core/io.h"

#define MAX_COMPLAINT_SIZE 512

/* For a question about one path. A copy takes as long as it takes. */
#define ANSWER_LIMIT_MS 60000

int tool_start(const struct fcvm_vmdir *vm, const char *const *argv, int input, int output,
	       struct tool *tool, struct fcvm_error *err)
{
	FCVM_AUTO_PROCESS struct fcvm_process process = { .flags = FCVM_PROCESS_TOOL |
								   FCVM_PROCESS_STDIN };
	FCVM_AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	int ends[2];

	if (null < 0 || pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return fcvm_fail_errno(err, "make a pipe");
	FCVM_AUTO_CLOSE int errors = ends[1];
	const int streams[] = { input < 0 ? null : input, output < 0 ? null : output, errors };

	tool->complaints = ends[0];
	for (; *argv; argv++)
		fcvm_list_add(&process.argv, *argv);
	return fcvm_control_open(vm, &tool->control, err)
		       ?: fcvm_control_exec(&tool->control, &process, streams, err);
}

int tool_finish(struct tool *tool, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer said = { 0 };
	struct fcvm_exit exit;

	while (fcvm_wait_fd(tool->complaints, POLLIN, FCVM_NEVER) == 0 &&
	       fcvm_buffer_read(&said, tool->complaints, PIPE_BUF) > 0)
		said.length = MIN(said.length, MAX_COMPLAINT_SIZE);
	int r = fcvm_control_await_exit(&tool->control, &exit, err);
	if (r < 0 || exit.status == 0)
		return r;
	if (exit.error.message[0])
		return fcvm_fail(err, -EIO, "%s", exit.error.message);
	if (exit.status == FCVM_EXIT_SIGNALLED + SIGPIPE)
		return fcvm_fail(err, -EPIPE, "the copy's reader has gone");
	if (exit.status > FCVM_EXIT_SIGNALLED)
		return fcvm_fail(err, -EIO,
				 "the copy was killed in the guest, as when its VM ends");

	/* Busybox puts the applet's name first, which would mean nothing to the user. */
	const char *text = fcvm_buffer_text(&said) ?: "";
	const char *reason =
		strstr(text, ": ") ? strstr(text, ": ") + 2 : "the copy failed in the guest";

	return fcvm_fail(err, -ECHILD, "%.*s", (int)strcspn(reason, "\n"), reason);
}

void tool_close(struct tool *tool)
{
	fcvm_control_close(&tool->control);
	fcvm_close(&tool->complaints);
}

static int read_answer(int fd, struct fcvm_buffer *out, struct fcvm_error *err)
{
	int64_t deadline_ms = fcvm_now_ms() + ANSWER_LIMIT_MS;
	ssize_t count;

	do {
		if (fcvm_wait_fd(fd, POLLIN, deadline_ms) < 0)
			return fcvm_fail(err, -ETIMEDOUT, "the guest does not answer");
		count = fcvm_buffer_read(out, fd, PATH_MAX);
		if (out->length > PATH_MAX)
			return fcvm_fail(err, -EPROTO, "the guest's answer is too long");
	} while (count > 0);
	return count < 0 ? fcvm_fail_code(err, (int)count, "read the guest's answer") : 0;
}

int tool_run(const struct fcvm_vmdir *vm, const char *const *argv, struct fcvm_buffer *out,
	     struct fcvm_error *err)
{
	AUTO_TOOL struct tool tool = TOOL_INIT;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "make a pipe");
	FCVM_AUTO_CLOSE int output = ends[0];
	int r = tool_start(vm, argv, -1, ends[1], &tool, err);

	close(ends[1]);
	if (r == 0)
		r = read_answer(output, out, err);
	return r < 0 ? r : tool_finish(&tool, err);
}
