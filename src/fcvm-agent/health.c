#include "health.h"

#include "core/clock.h"
#include "core/process.h"

/*
 * While it is starting, more checks come between those of the interval, so that nobody waits for
 * one. Their failures do not count. The pause between them grows.
 */
#define FIRST_REQUEST_PAUSE_MS 50
#define MAX_REQUEST_PAUSE_MS 1000
#define FIRST_COMMAND_PAUSE_MS 250
#define MAX_COMMAND_PAUSE_MS 5000

void health_repeat(const struct health *health)
{
	struct fcvm_buffer fields = { 0 };

	if (health->status == HEALTH_STARTING)
		return;
	fcvm_put_number(&fields, FCVM_FIELD_HEALTHY, health->status == HEALTH_HEALTHY);
	fcvm_put_number(&fields, FCVM_FIELD_STATUS, (uint64_t)health->last_status);
	fcvm_link_send_fields(health->jobs->link, FCVM_FRAME_HEALTH, 0, &fields);
}

void health_excuse(struct health *health)
{
	health->counts = false;
}

static void schedule_next(struct health *health, int64_t now_ms)
{
	if (health->start_interval_ms > 0) {
		bool is_early =
			health->status == HEALTH_STARTING && now_ms < health->grace_deadline_ms;

		health->next_ms =
			now_ms + (is_early ? health->start_interval_ms : health->interval_ms);
		health->counted_deadline_ms = health->next_ms;
		return;
	}
	if (health->counts || health->status != HEALTH_STARTING)
		health->counted_deadline_ms = now_ms + health->interval_ms;
	health->next_ms = health->counted_deadline_ms;
	if (health->status == HEALTH_STARTING)
		health->next_ms = MIN(health->next_ms, now_ms + health->pause_ms);
	health->pause_ms = MIN(health->pause_ms * 5 / 4,
			       health->is_command ? MAX_COMMAND_PAUSE_MS : MAX_REQUEST_PAUSE_MS);
}

static void conclude(void *object, bool passed)
{
	struct health *health = object;
	int64_t now_ms = fcvm_now_ms();
	bool is_excused = health->status == HEALTH_STARTING && now_ms < health->grace_deadline_ms;
	enum health_status before = health->status;

	health->is_checking = false;
	health->failures = passed ? 0 : health->failures + (health->counts && !is_excused);
	if (passed || health->failures >= health->retries)
		health->status = passed ? HEALTH_HEALTHY : HEALTH_UNHEALTHY;
	schedule_next(health, now_ms);
	if (health->status != before)
		health_repeat(health);
}

static void note_status(void *object, int status)
{
	struct health *health = object;

	health->last_status = status;
	conclude(health, status == 0);
}

static void begin_check(struct health *health, int64_t now_ms)
{
	struct fcvm_bytes order = fcvm_bytes_of(&health->order);

	if (!health->has_begun)
		health->grace_deadline_ms = now_ms + health->start_period_ms;
	health->has_begun = health->is_checking = true;
	health->counts = now_ms >= health->counted_deadline_ms;
	if (!health->is_command)
		http_probe_begin(&health->probe, order, now_ms + health->timeout_ms, conclude,
				 health);
	else if (jobs_start_own(health->jobs, order, note_status, health) < 0)
		conclude(health, false);
}

/* With the flags added, its fields are those of a command's START too. */
int health_start(struct health *health, struct jobs *jobs, struct fcvm_bytes fields,
		 struct fcvm_error *err)
{
	*health = (struct health){
		jobs,
		.probe.fd = -1,
		.is_command = fcvm_get_bytes(fields, FCVM_FIELD_ARGUMENT).data,
		.interval_ms = (int64_t)fcvm_get_number(fields, FCVM_FIELD_INTERVAL_MS, 0),
		.timeout_ms = (int64_t)fcvm_get_number(fields, FCVM_FIELD_TIMEOUT_MS, 0),
		.start_period_ms = (int64_t)fcvm_get_number(fields, FCVM_FIELD_START_PERIOD_MS, 0),
		.start_interval_ms =
			(int64_t)fcvm_get_number(fields, FCVM_FIELD_START_INTERVAL_MS, 0),
		.retries = fcvm_get_number(fields, FCVM_FIELD_RETRIES, 1),
	};
	health->pause_ms = health->is_command ? FIRST_COMMAND_PAUSE_MS : FIRST_REQUEST_PAUSE_MS;
	fcvm_buffer_append(&health->order, fields.data, fields.length);
	fcvm_put_number(&health->order, FCVM_FIELD_FLAGS,
			FCVM_PROCESS_DETACHED | FCVM_PROCESS_DIES_WHOLE);
	return health->order.failed ? fcvm_fail_memory(err) : 0;
}

int64_t health_watch(struct health *health, struct fcvm_loop *loop)
{
	if (!health->jobs)
		return FCVM_NEVER;
	if (!health->is_checking && fcvm_now_ms() >= health->next_ms)
		begin_check(health, fcvm_now_ms());
	int64_t probe_deadline_ms = http_probe_watch(&health->probe, loop);

	return health->is_checking ? probe_deadline_ms : health->next_ms;
}
