#include "timeline.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "core/clock.h"
#include "core/frame.h"
#include "core/io.h"

#define MAX_NOTES 128
#define SAVED_NOTES "/run/fcvm-timeline"
#define MARK "fcvm-agent: the host asked for a timeline"

struct note {
	enum fcvm_span_kind kind;
	int64_t start_ns, end_ns;
	char name[40];
};

static struct fcvm_buffer notes;
static bool is_clone;

int64_t timeline_now(void)
{
	return fcvm_clock_ns(CLOCK_MONOTONIC);
}

int64_t timeline_note(enum fcvm_span_kind kind, const char *name, int64_t start_ns)
{
	struct note note = { kind, start_ns, timeline_now() };

	memccpy(note.name, name, '\0', sizeof(note.name) - 1);
	if (notes.length < MAX_NOTES * sizeof(note))
		fcvm_buffer_append(&notes, &note, sizeof(note));
	return note.end_ns;
}

void timeline_forget(void)
{
	notes.length = 0;
	is_clone = true;
}

void timeline_save(void)
{
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(AT_FDCWD, SAVED_NOTES);

	fcvm_write_all(fd, notes.data, notes.length);
}

void timeline_restore(void)
{
	fcvm_read_file(AT_FDCWD, SAVED_NOTES, FCVM_MIB, &notes);
	unlink(SAVED_NOTES);
	if (notes.length >= sizeof(struct note))
		timeline_note(FCVM_SPAN_AGENT, "start systemd",
			      ((struct note *)(notes.data + notes.length))[-1].end_ns);
}

static void put_spans(const struct fcvm_buffer *all, int64_t now_ns, struct fcvm_buffer *fields)
{
	const struct note *first = (const struct note *)all->data;

	for (size_t i = 0; i < all->length / sizeof(*first); i++) {
		FCVM_AUTO_BUFFER struct fcvm_buffer span = { 0 };
		const struct note *note = &first[i];

		fcvm_put_number(&span, FCVM_FIELD_KIND, note->kind);
		fcvm_put_text(&span, FCVM_FIELD_MESSAGE, note->name);
		fcvm_put_number(&span, FCVM_FIELD_AGE_US,
				(uint64_t)(now_ns - note->start_ns) / 1000);
		fcvm_put_number(&span, FCVM_FIELD_DURATION_US,
				(uint64_t)(note->end_ns - note->start_ns) / 1000);
		fcvm_put_bytes(fields, FCVM_FIELD_SPAN, span.data, span.length);
	}
}

/* A record is PRIORITY,NUMBER,MICROSECONDS,FLAGS;TEXT. Returns its time. */
static int64_t read_record(const char *record, struct fcvm_buffer *found)
{
	const char *number = strchr(record, ','), *text = strchr(record, ';');
	const char *time = number ? strchr(number + 1, ',') : NULL,
		   *took = strstr(record, " after ");
	struct note note = { FCVM_SPAN_KERNEL, 0, time ? strtoll(time + 1, NULL, 10) * 1000 : 0,
			     "start Linux" };

	if (text && took && !strchr(text, '[') &&
	    sscanf(text, ";initcall %39[^+]", note.name) == 1) {
		note.kind = FCVM_SPAN_INITCALL;
		note.start_ns = note.end_ns - strtoll(took + strlen(" after "), NULL, 10) * 1000;
	} else if (!strstr(record, ";Run /init ")) {
		return note.end_ns;
	}
	if (note.end_ns > note.start_ns)
		fcvm_buffer_append(found, &note, sizeof(note));
	return note.end_ns;
}

/* The log has a clock of its own. Returns what that reads now. */
static int64_t read_kernels_log(struct fcvm_buffer *found)
{
	FCVM_AUTO_CLOSE int log = open("/dev/kmsg", O_RDWR | O_NONBLOCK | O_CLOEXEC);
	char record[8 * FCVM_KIB];
	int64_t now_ns = 0;

	dprintf(log, MARK "\n");
	for (ssize_t count;
	     (count = read(log, record, sizeof(record) - 1)) > 0 || errno == EPIPE;) {
		record[MAX(count, 0)] = '\0';
		now_ns = read_record(record, found);
	}
	return now_ns;
}

void timeline_report(struct fcvm_buffer *fields)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer kernels = { 0 };
	int64_t asked_ns = timeline_now(), log_ns = is_clone ? 0 : read_kernels_log(&kernels);
	int64_t now_ns = timeline_note(FCVM_SPAN_AGENT, "gather this timeline", asked_ns);

	put_spans(&kernels, log_ns + now_ns - asked_ns, fields);
	put_spans(&notes, now_ns, fields);
}
