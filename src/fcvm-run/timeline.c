#include "timeline.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "core/clock.h"
#include "core/io.h"

#define MAX_SPANS 8192
#define START_TIME_FIELD 22

enum row {
	ROW_HOST,
	ROW_VMM,
	ROW_GUEST, /* and one for each further kind of the guest's spans */
};

static const char *const row_titles[] = {
	"host", "VMM", "kernel", "initcalls", "agent", "modules", NULL,
};

static int64_t now_us(const struct timeline *timeline)
{
	return fcvm_clock_ns(CLOCK_BOOTTIME) / 1000 - timeline->origin_us;
}

/* The scripts and fcvm-net were this very process. The kernel knows its start to a tick. */
static int64_t process_start_us(void)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer status = { 0 };

	fcvm_read_file(AT_FDCWD, "/proc/self/stat", 4 * FCVM_KIB, &status);
	const char *field = strrchr(fcvm_buffer_text(&status) ?: "", ')');

	for (int number = 2; field && number < START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	return field ? strtoll(field, NULL, 10) * 1000000 / sysconf(_SC_CLK_TCK)
		     : fcvm_clock_ns(CLOCK_BOOTTIME) / 1000;
}

static void add(struct timeline *timeline, const struct span *span)
{
	if (timeline->spans.length < MAX_SPANS * sizeof(*span))
		fcvm_buffer_append(&timeline->spans, span, sizeof(*span));
}

static void step(struct timeline *timeline, enum row row, const char *name, int64_t at_us)
{
	struct span *span = row == ROW_HOST ? &timeline->hosts_step : &timeline->vmms_step;

	span->end_us = at_us;
	if (span->name[0])
		add(timeline, span);
	*span = (struct span){ row, at_us };
	snprintf(span->name, sizeof(span->name), "%s", name ?: "");
}

int timeline_open(struct timeline *timeline, const char *path, struct fcvm_error *err)
{
	timeline->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (timeline->fd < 0)
		return fcvm_fail_errno(err, "--boot-profile %s", path);
	timeline->origin_us = process_start_us();
	step(timeline, ROW_HOST, "scripts, network and plan", 0);
	return 0;
}

void timeline_step(struct timeline *timeline, const char *name)
{
	if (timeline_is_open(timeline))
		step(timeline, ROW_HOST, name, now_us(timeline));
}

void timeline_vmm_step(struct timeline *timeline, const char *name)
{
	if (timeline_is_open(timeline))
		step(timeline, ROW_VMM, name, now_us(timeline));
}

/* The guest gives ages, since its clock is another. None can be older than the whole start. */
void timeline_add_guests(struct timeline *timeline, struct fcvm_bytes fields)
{
	uint64_t now = (uint64_t)now_us(timeline);

	for (struct fcvm_field field; fcvm_next_field(&fields, &field);) {
		uint64_t kind = fcvm_get_number(field.value, FCVM_FIELD_KIND, 0);
		uint64_t age = MIN(fcvm_get_number(field.value, FCVM_FIELD_AGE_US, 0), now);
		uint64_t duration =
			MIN(fcvm_get_number(field.value, FCVM_FIELD_DURATION_US, 0), age);
		struct span span = { ROW_GUEST + (unsigned)kind, (int64_t)(now - age),
				     (int64_t)(now - age + duration) };

		fcvm_get_text(field.value, FCVM_FIELD_MESSAGE, span.name, sizeof(span.name));
		if (field.tag == FCVM_FIELD_SPAN && kind <= FCVM_SPAN_MODULE)
			add(timeline, &span);
	}
}

int timeline_close(struct timeline *timeline, const char *title, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer picture = { 0 };

	if (!timeline_is_open(timeline))
		return 0;
	timeline_vmm_step(timeline, NULL);
	timeline_step(timeline, NULL);
	chart_draw(&(struct chart){ title, row_titles, (const struct span *)timeline->spans.data,
				    timeline->spans.length / sizeof(struct span),
				    now_us(timeline) },
		   &picture);
	int r = picture.failed || timeline->spans.failed
			? -ENOMEM
			: fcvm_write_all(timeline->fd, picture.data, picture.length);

	fcvm_close(&timeline->fd);
	fcvm_buffer_free(&timeline->spans);
	return r < 0 ? fcvm_fail_code(err, r, "write the boot profile") : 0;
}
