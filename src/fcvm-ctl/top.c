/* Listing a container's processes, with the guest's own ps. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "cli/output.h"
#include "commands.h"
#include "control/control.h"
#include "core/clock.h"
#include "core/io.h"
#include "text/format.h"

#define MAX_LISTING_SIZE (16 * FCVM_MIB)
#define ANSWER_LIMIT_MS 60000
#define MARK_LENGTH 16

/* Busybox cuts a column to the width of its heading. */
static const char *columns = "user=UID             ,pid,ppid,stat,vsz,rss,tty=TTY,args";

static int read_listing(int fd, struct fcvm_buffer *out, struct fcvm_error *err)
{
	int64_t deadline_ms = fcvm_now_ms() + ANSWER_LIMIT_MS;
	ssize_t count;

	do {
		if (fcvm_wait_fd(fd, POLLIN, deadline_ms) < 0)
			return fcvm_fail(err, -ETIMEDOUT, "the guest does not answer");
		count = fcvm_buffer_read(out, fd, 64 * FCVM_KIB);
		if (out->length > MAX_LISTING_SIZE)
			return fcvm_fail(err, -EFBIG, "the guest's list is longer than %zu MiB",
					 MAX_LISTING_SIZE / FCVM_MIB);
	} while (count > 0);
	if (count < 0)
		return fcvm_fail_code(err, (int)count, "read the guest's list");
	return fcvm_buffer_text(out) ? 0 : fcvm_fail_memory(err);
}

static int run_in_guest(const struct fcvm_vmdir *vm, const struct fcvm_process *process,
			struct fcvm_buffer *out, struct fcvm_error *err)
{
	FCVM_AUTO_CONTROL struct fcvm_control control = FCVM_CONTROL_INIT;
	FCVM_AUTO_CLOSE int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	struct fcvm_exit exit = { 0 };
	int ends[2];

	if (null < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "make a pipe");
	FCVM_AUTO_CLOSE int output = ends[0];
	int r = fcvm_control_open(vm, &control, err)
			?: fcvm_control_exec(&control, process, (int[]){ null, ends[1], ends[1] },
					     err);

	close(ends[1]);
	if (r == 0)
		r = read_listing(output, out, err) ?: fcvm_control_await_exit(&control, &exit, err);
	if (r < 0 || exit.status == 0)
		return r;
	const char *reason = exit.error.message[0] ? exit.error.message : fcvm_buffer_text(out);

	return fcvm_fail(err, -EIO, "VM %s: %.*s", vm->name, (int)MIN(strcspn(reason, "\n"), 300),
			 *reason ? reason : "its ps failed");
}

/*
 * The first column has each process's arguments, cut short, under a random heading. That heading
 * is among the arguments of this ps alone, whose line is left out.
 */
static void print_listing(char *text, const char *mark, size_t width)
{
	bool is_heading = true;

	for (char *line; (line = strsep(&text, "\n")); is_heading = false)
		if (strlen(line) > width && (is_heading || !memmem(line, width, mark, MARK_LENGTH)))
			cli_print_line(line + width);
}

static int top(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_PROCESS struct fcvm_process process = { .flags = FCVM_PROCESS_TOOL };
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	FCVM_AUTO_BUFFER struct fcvm_buffer listing = { 0 };
	char heading[4 * MARK_LENGTH + 1];

	int r = open_vm(operands[0], 0, &vm, err);
	if (r < 0)
		return r;
	if (fcvm_random_hex(heading, sizeof(heading) - 1) < 0)
		return fcvm_fail_errno(err, "get random bytes");
	fcvm_list_add(&process.argv, "ps");
	fcvm_list_printf(&process.argv, "-oargs=%s", heading);
	fcvm_list_printf(&process.argv, "-o%s", columns);
	r = run_in_guest(&vm, &process, &listing, err);
	if (r == 0)
		print_listing(fcvm_buffer_text(&listing), heading, sizeof(heading));
	return r;
}

static const struct fcvm_option options[] = {
	{ "columns", "LIST", "show these, as ps -o names them", fcvm_as_text, &columns },
	{ 0 },
};

const struct cli_command top_command = {
	"top", "VM", "List a container's processes.", options, 1, 1, top,
};
