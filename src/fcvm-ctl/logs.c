/* Printing a workload's output from its log. */
#include <string.h>
#include <sys/inotify.h>

#include "commands.h"
#include "control/control.h"
#include "core/clock.h"
#include "core/io.h"
#include "core/loop.h"
#include "store/log.h"
#include "text/format.h"

static bool follow, timestamps;
static int64_t tail_lines = -1, since_ns, until_ns = INT64_MAX;

struct printer {
	struct fcvm_log_reader reader;
	bool counts_only;
	int64_t lines, lines_to_skip;

	/* For stdout and stderr, whose lines may interleave. */
	struct {
		bool is_open, is_shown;
	} line[2];
};

static void close_printer(struct printer *printer)
{
	fcvm_log_reader_close(&printer->reader);
}

static int print_entry(struct printer *printer, const struct fcvm_log_entry *entry)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer shown = { 0 };
	bool is_stderr = entry->stream == STDERR_FILENO;
	__auto_type line = &printer->line[is_stderr];

	for (size_t at = 0, length; at < entry->data.length; at += length) {
		const uint8_t *start = entry->data.data + at;
		const uint8_t *newline = memchr(start, '\n', entry->data.length - at);

		length = newline ? (size_t)(newline - start) + 1 : entry->data.length - at;
		if (!line->is_open) {
			line->is_shown =
				printer->lines++ >= printer->lines_to_skip && !printer->counts_only;
			if (line->is_shown && timestamps)
				fcvm_buffer_printf(&shown, "%s ",
						   fcvm_format_time(entry->time_ns).text);
		}
		if (line->is_shown)
			fcvm_buffer_append(&shown, start, length);
		line->is_open = !newline;
	}
	if (shown.failed)
		return -ENOMEM;
	return fcvm_write_all(is_stderr ? STDERR_FILENO : STDOUT_FILENO, shown.data, shown.length);
}

static int print_available(struct printer *printer, struct fcvm_error *err)
{
	struct fcvm_log_entry entry;
	int r;

	while ((r = fcvm_log_read(&printer->reader, &entry)) > 0 && entry.time_ns <= until_ns)
		if (entry.time_ns >= since_ns && (r = print_entry(printer, &entry)) < 0)
			return fcvm_fail_code(err, r, "write the log");
	return r < 0 ? fcvm_fail_code(err, r, "read the log") : 0;
}

static int skip_to_tail(const struct fcvm_vmdir *vm, struct printer *printer,
			struct fcvm_error *err)
{
	FCVM_CLEANUP(close_printer)
	struct printer counter = { FCVM_LOG_READER_INIT(vm->fd), .counts_only = true };

	int r = print_available(&counter, err);

	printer->lines_to_skip = counter.lines - tail_lines;
	return r;
}

static void drain_events(void *fd, short events)
{
	char ignored[4096];

	(void)events;
	while (read(*(int *)fd, ignored, sizeof(ignored)) > 0)
		continue;
}

static void close_on_event(void *fd, short events)
{
	(void)events;
	fcvm_close(fd);
}

static int64_t until_deadline_ms(void)
{
	if (until_ns == INT64_MAX)
		return FCVM_NEVER;
	return fcvm_now_ms() + (until_ns - fcvm_clock_ns(CLOCK_REALTIME)) / FCVM_NS_PER_MS;
}

static int follow_log(const struct fcvm_vmdir *vm, struct printer *printer, struct fcvm_error *err)
{
	FCVM_AUTO_CONTROL struct fcvm_control runner = FCVM_CONTROL_INIT;
	FCVM_CLEANUP(fcvm_loop_free) struct fcvm_loop loop = { 0 };
	FCVM_AUTO_CLOSE int changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	int64_t deadline_ms = until_deadline_ms();

	if (changes < 0 || inotify_add_watch(changes, fcvm_fd_path(vm->fd).text, IN_MODIFY) < 0)
		return fcvm_fail_errno(err, "watch the log");
	/* A connection that asks nothing is closed when the VM ends. */
	int r = fcvm_control_open(vm, &runner, err);
	if (r < 0 && r != -ESRCH)
		return r;

	while ((r = print_available(printer, err)) == 0 && runner.fd >= 0 &&
	       fcvm_now_ms() < deadline_ms) {
		fcvm_loop_watch(&loop, &changes, POLLIN, drain_events, &changes);
		fcvm_loop_watch(&loop, &runner.fd, POLLIN, close_on_event, &runner.fd);
		r = fcvm_loop_turn(&loop, deadline_ms);
		if (r < 0)
			return fcvm_fail_code(err, r, "watch the log");
	}
	return r;
}

static int run(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;

	int r = open_vm(operands[0], 0, &vm, err);
	if (r < 0)
		return r;
	FCVM_CLEANUP(close_printer) struct printer printer = { FCVM_LOG_READER_INIT(vm.fd) };

	r = tail_lines >= 0 ? skip_to_tail(&vm, &printer, err) : 0;
	if (r < 0)
		return r;
	return follow ? follow_log(&vm, &printer, err) : print_available(&printer, err);
}

static int parse_tail(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	return cli_number(option, strcmp(value, "all") == 0 ? "-1" : value, err);
}

/* A date, seconds since the epoch, or a duration before now. */
static int parse_moment(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	int64_t *moment_ns = option->target, amount_ms;
	char *end;

	if (fcvm_parse_time(value, moment_ns) == 0)
		return 0;
	double epoch = strtod(value, &end);

	if (*value && !*end && epoch >= 0 && epoch < 9e9)
		*moment_ns = (int64_t)(epoch * FCVM_NS_PER_S);
	else if (fcvm_parse_duration_ms(value, &amount_ms, err) == 0)
		*moment_ns = fcvm_clock_ns(CLOCK_REALTIME) - amount_ms * FCVM_NS_PER_MS;
	else
		return fcvm_fail(err, -EINVAL,
				 "\"%s\" is not a time, such as 2026-01-02T15:04:05Z or 10m",
				 value);
	return 0;
}

static const struct cli_option options[] = {
	{ "follow", NULL, "go on printing until the VM ends", cli_flag, &follow },
	{ "tail", "COUNT", "start with the last COUNT lines", parse_tail, &tail_lines, -1,
	  INT64_MAX },
	{ "timestamps", NULL, "put the time before each line", cli_flag, &timestamps },
	{ "since", "TIME", "leave out what is older", parse_moment, &since_ns },
	{ "until", "TIME", "leave out what is newer", parse_moment, &until_ns },
	{ 0 },
};

const struct cli_command logs_command = { "logs", "VM", "Print a workload's output.", options, 1,
					  1,	  run };
