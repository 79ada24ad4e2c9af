#include "timeline.h"
#include "boot.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "core/clock.h"
#include "core/frame.h"
#include "core/io.h"

#define MAX_NOTES 128
#define SAVED_NOTES "/run/fcvm-timeline"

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

/* A record is PRIORITY,NUMBER,MICROSECONDS,FLAGS;TEXT. False after the last before the agent. */
static bool read_record(const char *record, struct fcvm_buffer *found)
{
	const char *number = strchr(record, ','), *text = strchrnul(record, ';');
	const char *time = number ? strchr(number + 1, ',') : NULL, *took = strstr(text, " after ");
	struct note note = { FCVM_SPAN_KERNEL, 0, time ? strtoll(time + 1, NULL, 10) * 1000 : 0,
			     "start Linux" };
	bool is_last = strstr(text, ";Run " FCVM_AGENT_PATH " ");

	if (took && sscanf(text, ";initcall %39[^+]", note.name) == 1) {
		note.kind = FCVM_SPAN_INITCALL;
		note.start_ns = note.end_ns - strtoll(took + strlen(" after "), NULL, 10) * 1000;
	}
	if (is_last || (note.kind == FCVM_SPAN_INITCALL && note.end_ns > note.start_ns))
		fcvm_buffer_append(found, &note, sizeof(note));
	return !is_last;
}

static void read_kernels_log(struct fcvm_buffer *found)
{
	FCVM_AUTO_CLOSE int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char record[8 * FCVM_KIB];

	for (ssize_t count; (count = read(log, record, sizeof(record) - 1)) > 0;) {
		record[count] = '\0';
		if (!read_record(record, found))
			break;
	}
}

static const struct note *last_of(const struct fcvm_buffer *all)
{
	return (const struct note *)(all->data + all->length) - 1;
}

void timeline_restore(void)
{
	fcvm_read_file(AT_FDCWD, SAVED_NOTES, FCVM_MIB, &notes);
	unlink(SAVED_NOTES);
	if (notes.length > 0)
		timeline_note(FCVM_SPAN_AGENT, "start systemd", last_of(&notes)->end_ns);
}

void timeline_report(struct fcvm_buffer *fields)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer kernels = { 0 };
	int64_t asked_ns = timeline_now();

	if (!is_clone)
		read_kernels_log(&kernels);
	int64_t now_ns = timeline_note(FCVM_SPAN_AGENT, "gather this timeline", asked_ns);

	/* The log has a clock of its own, and its last note ends where the agent's first begins. */
	if (kernels.length > 0 && notes.length > 0)
		put_spans(&kernels,
			  last_of(&kernels)->end_ns + now_ns -
				  ((struct note *)notes.data)->start_ns,
			  fields);
	put_spans(&notes, now_ns, fields);
}
