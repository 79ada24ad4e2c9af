/* Printing a VM's logs: its workload's output, its console, or what its network did. */
#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>

#include "cli/report.h"
#include "commands.h"
#include "control/control.h"
#include "core/clock.h"
#include "core/io.h"
#include "core/loop.h"
#include "core/protocol.h"
#include "spec/parsers.h"
#include "store/log.h"
#include "store/network_log.h"
#include "text/format.h"

static int output_fd = STDOUT_FILENO, error_fd = STDERR_FILENO;
static bool follow, timestamps, shows_console, shows_network;
static int64_t tail_lines = -1, since_ns, until_ns = INT64_MAX;

struct printer {
	struct fcvm_log_reader reader;
	bool counts_only;
	int64_t lines, lines_to_skip;
	uint64_t gaps_passed, gaps_counted; /* the second by the pass that counted the lines */
	bool is_incomplete;

	/* For the network's log. */
	bool has_read_events;
	uint64_t last_event;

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
	return fcvm_write_all(is_stderr ? error_fd : output_fd, shown.data, shown.length);
}

/* A gap matters only if it lies in the part that was asked for. */
static void check_for_gap(struct printer *printer, int64_t next_time_ns)
{
	uint64_t gaps = printer->reader.gaps;
	bool is_in_tail = gaps > printer->gaps_counted || printer->lines > printer->lines_to_skip;

	if (gaps == printer->gaps_passed)
		return;
	printer->gaps_passed = gaps;
	if (printer->counts_only || !is_in_tail || next_time_ns < since_ns)
		return;
	printer->is_incomplete = true;
	cli_report("output is missing here: a log keeps only its last %zu to %zu MiB, and nothing "
		   "once its disk is full or its VM is removed",
		   FCVM_LOG_FILE_LIMIT / FCVM_MIB, 2 * FCVM_LOG_FILE_LIMIT / FCVM_MIB);
}

static void format_events(struct printer *printer, const struct fcvm_network_events *events,
			  struct fcvm_buffer *out)
{
	bool is_cut =
		tail_lines >= 0 && !printer->has_read_events && events->count > (size_t)tail_lines;
	size_t first = is_cut ? events->count - (size_t)tail_lines : 0;

	if (events->count == 0)
		return;
	if (!is_cut && events->items[0].number > printer->last_event + 1 &&
	    events->items[0].time_ns >= since_ns)
		cli_report("events are missing here: the log keeps only its last %d",
			   FCVM_NETWORK_LOG_SLOTS);
	for (size_t i = first; i < events->count; i++) {
		const struct fcvm_network_event *event = &events->items[i];

		if (event->time_ns < since_ns || event->time_ns > until_ns)
			continue;
		if (timestamps)
			fcvm_buffer_printf(out, "%s ", fcvm_format_time(event->time_ns).text);
		fcvm_buffer_printf(out, "%s\n", event->text);
	}
	printer->last_event = events->items[events->count - 1].number;
}

static int print_events(struct printer *printer, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd =
		openat(printer->reader.dirfd, FCVM_NETWORK_LOG, O_RDONLY | O_CLOEXEC);
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	struct fcvm_network_events events = { 0 };

	/* One that is followed may have been removed with its VM. */
	if (fd < 0 && errno == ENOENT && printer->has_read_events)
		return 0;
	if (fd < 0 && errno == ENOENT)
		return fcvm_fail(
			err, -ENOENT,
			"only a VM that has run with --allow-egress or --secret logs its network");
	int r = fd < 0 ? fcvm_errno() : fcvm_network_log_read(fd, printer->last_event, &events);

	format_events(printer, &events, &text);
	printer->has_read_events = true;
	free(events.items);
	if (r == 0)
		r = text.failed ? -ENOMEM : fcvm_write_all(output_fd, text.data, text.length);
	return r < 0 ? fcvm_fail_code(err, r, "print the network's log") : 0;
}

static int print_available(struct printer *printer, struct fcvm_error *err)
{
	if (shows_network)
		return print_events(printer, err);
	for (;;) {
		struct fcvm_log_entry entry;

		int r = fcvm_log_read(&printer->reader, &entry);
		if (r < 0)
			return fcvm_fail_code(err, r, "read the log");
		check_for_gap(printer, r > 0 ? entry.time_ns : INT64_MAX);
		if (r == 0 || entry.time_ns > until_ns)
			return 0;
		if (entry.time_ns >= since_ns && (r = print_entry(printer, &entry)) < 0)
			return fcvm_fail_code(err, r, "write the log");
	}
}

static int skip_to_tail(const struct fcvm_vmdir *vm, struct printer *printer,
			struct fcvm_error *err)
{
	FCVM_CLEANUP(close_printer)
	struct printer counter = { FCVM_LOG_READER_INIT(vm->fd), .counts_only = true };

	int r = fcvm_log_reader_pair(&counter.reader, &printer->reader);
	if (r < 0)
		return fcvm_fail_code(err, r, "read the log");
	r = print_available(&counter, err);
	printer->lines_to_skip = counter.lines - tail_lines;
	printer->gaps_counted = counter.reader.gaps;
	return r;
}

/* The names of the files that changed are the only trace of those that have gone again. */
static void take_changes(int changes, struct fcvm_log_reader *reader)
{
	_Alignas(struct inotify_event) char events[4096];
	const struct inotify_event *event;

	for (ssize_t size; (size = read(changes, events, sizeof(events))) > 0;)
		for (char *at = events; at < events + size; at += sizeof(*event) + event->len) {
			event = (const void *)at;
			if (event->len > 0)
				fcvm_log_expect(reader, event->name);
		}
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
	bool has_changed;

	if (changes < 0 || inotify_add_watch(changes, fcvm_fd_path(vm->fd).text, IN_MODIFY) < 0)
		return fcvm_fail_errno(err, "watch the log");
	/* A connection that asks nothing is closed when the VM ends. */
	int r = fcvm_control_open(vm, &runner, err);
	if (r < 0 && r != -ESRCH)
		return r;

	while ((r = print_available(printer, err)) == 0 && runner.fd >= 0 &&
	       fcvm_now_ms() < deadline_ms) {
		fcvm_loop_watch(&loop, &changes, POLLIN, fcvm_loop_set_flag, &has_changed);
		fcvm_loop_watch(&loop, &runner.fd, POLLIN, close_on_event, &runner.fd);
		r = fcvm_loop_turn(&loop, deadline_ms);
		if (r < 0)
			return fcvm_fail_code(err, r, "watch the log");
		/* Even if the turn saw none, as the last may have come just before the end. */
		take_changes(changes, &printer->reader);
	}
	return r;
}

static int print_console(const struct fcvm_vmdir *vm, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	if (follow || timestamps || shows_network || tail_lines >= 0 || since_ns != 0 ||
	    until_ns != INT64_MAX)
		return fcvm_fail(err, -EINVAL, "--console goes with no other option");
	int r = fcvm_ask(vm, FCVM_FRAME_CONSOLE, &text, err);
	if (r < 0 && r != -ESRCH)
		return r;
	if (r == -ESRCH)
		r = fcvm_read_file(vm->fd, FCVM_VM_CONSOLE, FCVM_MIB, &text);
	if (r == 0)
		r = fcvm_write_all(STDOUT_FILENO, text.data, text.length);
	return r < 0 && r != -ENOENT ? fcvm_fail_code(err, r, "print its console") : 0;
}

static int run(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;

	int r = open_vm(operands[0], 0, &vm, err);
	if (r < 0 || shows_console)
		return r ?: print_console(&vm, err);
	FCVM_CLEANUP(close_printer) struct printer printer = { FCVM_LOG_READER_INIT(vm.fd) };

	r = tail_lines >= 0 && !shows_network ? skip_to_tail(&vm, &printer, err) : 0;
	if (r < 0)
		return r;
	r = follow ? follow_log(&vm, &printer, err) : print_available(&printer, err);
	return r == 0 && printer.is_incomplete ? FCVM_EXIT_FAILURE : r;
}

static int parse_tail(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_as_number(option, strcmp(value, "all") == 0 ? "-1" : value, err);
}

/* A date, seconds since the epoch, or a duration before now. */
static int parse_moment(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_parse_moment(value, option->target, err);
}

static const struct fcvm_option options[] = {
	{ "follow", NULL, "go on printing until the VM ends", fcvm_as_flag, &follow },
	{ "tail", "COUNT", "start with the last COUNT lines", parse_tail, &tail_lines, -1,
	  INT64_MAX },
	{ "timestamps", NULL, "put the time before each line", fcvm_as_flag, &timestamps },
	{ "since", "TIME", "leave out what is older", parse_moment, &since_ns },
	{ "until", "TIME", "leave out what is newer", parse_moment, &until_ns },
	{ "output-fd", "FD", "write the workload's standard output here", fcvm_as_descriptor,
	  &output_fd },
	{ "error-fd", "FD", "and its standard error here", fcvm_as_descriptor, &error_fd },
	{ "console", NULL, "print the last lines of the guest's console instead", fcvm_as_flag,
	  &shows_console },
	{ "network", NULL, "print what its network allowed and refused instead", fcvm_as_flag,
	  &shows_network },
	{ 0 },
};

const struct cli_command logs_command = { "logs", "VM", "Print a workload's output.", options, 1,
					  1,	  run };
