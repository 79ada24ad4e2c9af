/* Following the store's journal of what happens to VMs. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "cli/filter.h"
#include "cli/format.h"
#include "cli/output.h"
#include "commands.h"
#include "core/clock.h"
#include "core/io.h"
#include "store/journal.h"
#include "text/format.h"
#include "text/reference.h"

#define READ_SIZE (64 * FCVM_KIB)
#define MAX_LINE_SIZE (64 * FCVM_MIB)

static int64_t since_ns = -1, until_ns = FCVM_NEVER;
static const char *format;

/* "health_status" stands for "health_status: healthy" too. */
static int is_action(const char *value, const cJSON *action, struct fcvm_error *err)
{
	const char *rest = fcvm_after_prefix(cJSON_GetStringValue(action) ?: "", value);

	(void)err;
	return rest && (!*rest || *rest == ':');
}

static int is_container(const char *value, const cJSON *actor, struct fcvm_error *err)
{
	return cli_filter_equals(value, fcvm_json_get(fcvm_json_get(actor, "Attributes"), "name"),
				 err) ||
	       (fcvm_is_hex(value, 4, FCVM_VM_ID_LENGTH) &&
		cli_filter_starts(value, fcvm_json_get(actor, "ID"), err));
}

static int is_image(const char *value, const cJSON *image, struct fcvm_error *err)
{
	return cli_filter_equals(value, image, err) ||
	       fcvm_reference_matches(cJSON_GetStringValue(image) ?: "", value);
}

static int is_type(const char *value, const cJSON *event, struct fcvm_error *err)
{
	(void)event;
	if (strcmp(value, "container") != 0)
		return fcvm_fail(err, -EINVAL, "only VMs have events, and their type is container");
	return true;
}

static const struct cli_filter_key keys[] = {
	{ "container", is_container, "Actor" },
	{ "event", is_action, "Action" },
	{ "image", is_image, "Actor.Attributes.image" },
	{ "label", cli_filter_label, "Actor.Attributes" },
	{ "type", is_type },
	{ 0 },
};

static struct cli_filters filters = { keys };

static void view_event(const cJSON *event, cJSON *view)
{
	const cJSON *actor = fcvm_json_get(event, "Actor");

	fcvm_json_set_text(view, "Status", fcvm_json_text(event, "Action"));
	fcvm_json_set_text(view, "ID", fcvm_json_text(actor, "ID"));
	fcvm_json_set_text(view, "From",
			   fcvm_json_text(fcvm_json_get(actor, "Attributes"), "image"));
	fcvm_json_set_text(view, "Scope", "local");
	cli_view_copy(view, "Time", fcvm_json_get(event, "time"));
	cli_view_copy(view, "TimeNano", fcvm_json_get(event, "timeNano"));
}

static void print_plainly(const cJSON *event)
{
	const cJSON *actor = fcvm_json_get(event, "Actor"), *attribute;
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };
	FCVM_AUTO_LIST struct fcvm_list pairs = { 0 };

	cJSON_ArrayForEach(attribute, fcvm_json_get(actor, "Attributes"))
		fcvm_list_printf(&pairs, "%s=%s", attribute->string ?: "",
				 cJSON_GetStringValue(attribute) ?: "");
	fcvm_list_sort(&pairs);
	fcvm_buffer_printf(&line, "%s container %s %s (", fcvm_json_text(event, "at"),
			   fcvm_json_text(event, "Action"), fcvm_json_text(actor, "ID"));
	for (size_t i = 0; i < pairs.count; i++)
		fcvm_buffer_printf(&line, "%s%s", i > 0 ? ", " : "", pairs.items[i]);
	fcvm_buffer_append_text(&line, ")");
	cli_print_line(fcvm_buffer_text(&line) ?: "");
}

/* A line that a full disk has cut short is passed over. */
static int show(const char *line, size_t length, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *event = cJSON_ParseWithLength(line, length);
	char digits[24];
	int64_t time_ns;

	if (fcvm_parse_time(fcvm_json_text(event, "at"), &time_ns) < 0 || time_ns < since_ns ||
	    time_ns > until_ns || !cli_filters_pass(&filters, event))
		return 0;
	/* A double has too few digits for it. */
	snprintf(digits, sizeof(digits), "%lld", (long long)time_ns);
	fcvm_json_set_text(event, "scope", "local");
	fcvm_json_set_number(event, "time", time_ns / FCVM_NS_PER_S);
	fcvm_json_set(event, "timeNano", cJSON_CreateRaw(digits));
	if (format)
		return cli_print_one_formatted(format, event, view_event, err);
	print_plainly(event);
	return 0;
}

struct reader {
	int dirfd, fd;
	struct fcvm_buffer pending;
};

static void close_reader(struct reader *reader)
{
	fcvm_close(&reader->dirfd);
	fcvm_close(&reader->fd);
	fcvm_buffer_free(&reader->pending);
}

static int show_rest(struct reader *reader, struct fcvm_error *err)
{
	struct fcvm_buffer *pending = &reader->pending;
	ssize_t count = 0;

	while (reader->fd >= 0 && (count = fcvm_buffer_read(pending, reader->fd, READ_SIZE)) > 0) {
		for (const uint8_t *end; (end = memchr(pending->data, '\n', pending->length));) {
			size_t length = (size_t)(end - pending->data);

			int r = show((const char *)pending->data, length, err);
			if (r < 0)
				return r;
			fcvm_buffer_consume(pending, length + 1);
		}
		if (pending->length > MAX_LINE_SIZE)
			return fcvm_fail(err, -EBADMSG, "the journal of events is damaged");
	}
	return count < 0 ? fcvm_fail_code(err, (int)count, "read the journal of events") : 0;
}

/* The number of the oldest file after `number`, or 0 if there is none yet. */
static int64_t find_next(const struct reader *reader, int64_t number)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct fcvm_error ignored;
	int64_t next = 0, other;

	fcvm_list_dir(reader->dirfd, ".", &names);
	for (size_t i = 0; i < names.count; i++)
		if (fcvm_parse_number(names.items[i], number + 1, next ?: INT64_MAX - 1, &other,
				      &ignored) == 0)
			next = other;
	return next;
}

/* Nothing is added to a file once the next exists, so that is looked for first. */
static int catch_up(struct reader *reader, int64_t *number, struct fcvm_error *err)
{
	for (;;) {
		int64_t next = find_next(reader, *number);
		char name[24];

		int r = show_rest(reader, err);
		if (r < 0 || next == 0)
			return r;
		snprintf(name, sizeof(name), "%lld", (long long)next);
		FCVM_AUTO_CLOSE int fd = openat(reader->dirfd, name, O_RDONLY | O_CLOEXEC);

		if (fd < 0 && errno != ENOENT)
			return fcvm_fail_errno(err, "open the journal of events");
		if (reader->fd >= 0 && (fd < 0 || next != *number + 1))
			return fcvm_fail(err, -ENOBUFS,
					 "events were dropped before they were read");
		fcvm_close(&reader->fd);
		fcvm_buffer_free(&reader->pending);
		reader->fd = fcvm_take_fd(&fd);
		*number = next;
	}
}

static int follow(struct reader *reader, int changes, struct fcvm_error *err)
{
	char ignored[4 * FCVM_KIB];
	int64_t number = 0;

	for (;;) {
		int64_t left_ns = until_ns - fcvm_clock_ns(CLOCK_REALTIME);
		/* The second is there to see the reader of a pipe go. */
		struct pollfd polled[] = { { changes, POLLIN }, { STDOUT_FILENO, 0 } };

		int r = catch_up(reader, &number, err);
		if (r == 0 && fflush(stdout) != 0)
			r = fcvm_fail_errno(err, "write to standard output");
		if (r < 0 || left_ns <= 0)
			return r;
		if (TEMP_FAILURE_RETRY(
			    poll(polled, 2, (int)MIN(left_ns / FCVM_NS_PER_MS + 1, INT_MAX))) < 0 ||
		    (polled[0].revents && read(changes, ignored, sizeof(ignored)) < 0))
			return fcvm_fail_errno(err, "wait for events");
		if (polled[1].revents)
			return 0;
	}
}

static int events(char **operands, struct fcvm_error *err)
{
	FCVM_CLEANUP(close_reader) struct reader reader = { -1, -1 };
	const struct fcvm_store *store;

	(void)operands;
	if (since_ns < 0)
		since_ns = until_ns == FCVM_NEVER ? fcvm_clock_ns(CLOCK_REALTIME) : 0;
	if (since_ns > until_ns)
		return fcvm_fail(err, -EINVAL, "--since is later than --until");
	if (format && fcvm_after_prefix(format, "table"))
		return fcvm_fail(err, -EINVAL,
				 "--format: events come one by one, and make no table");
	int r = cli_filters_check(&filters, err) ?: open_store(&store, err);
	if (r != 0)
		return r;
	fcvm_vmdir_sweep(store);
	reader.dirfd = fcvm_journal_open(store);
	if (reader.dirfd < 0)
		return fcvm_fail_code(err, reader.dirfd, "open the journal of events");
	FCVM_AUTO_CLOSE int changes = inotify_init1(IN_CLOEXEC);

	if (changes < 0 ||
	    inotify_add_watch(changes, fcvm_fd_path(reader.dirfd).text, IN_MODIFY) < 0)
		return fcvm_fail_errno(err, "watch the journal of events with inotify");
	return follow(&reader, changes, err);
}

static int as_moment(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_parse_moment(value, option->target, err);
}

static const struct fcvm_option options[] = {
	{ "filter", "KEY=VALUE", "only those that match", fcvm_as_item, &filters.given },
	{ "since", "TIME", "start with the past ones from then on", as_moment, &since_ns },
	{ "until", "TIME", "end then", as_moment, &until_ns },
	CLI_FORMAT_OPTION(&format),
	{ 0 },
};

const struct cli_command events_command = {
	"events", "", "Print what happens to VMs, as it does.", options, 0, 0, events,
};
