/* What a VM's session opens with: the workload, --on-restore, and a clone's one command. */
#include <string.h>

#include "runner.h"

#define KEPT_HOOK_OUTPUT 300

static void log_output(void *observer, uint8_t stream, struct fcvm_bytes data)
{
	/* A full disk costs log entries, and not the workload. */
	fcvm_log_append(observer, stream, data);
}

static void keep_last_words(void *observer, uint8_t stream, struct fcvm_bytes data)
{
	struct fcvm_buffer *kept = observer;

	(void)stream;
	fcvm_buffer_append(kept, data.data, data.length);
	fcvm_buffer_consume(kept, kept->length - MIN(kept->length, KEPT_HOOK_OUTPUT));
}

/* An `attached` one takes the caller's streams. */
static struct session *open_session(struct runner *runner, bool attached,
				    const struct fcvm_buffer *start)
{
	struct fcvm_bytes fields = start ? fcvm_bytes_of(start) : (struct fcvm_bytes){ 0 };
	int fds[FCVM_STREAM_COUNT];

	for (int fd = 0; fd < FCVM_STREAM_COUNT; fd++)
		fds[fd] = attached ? fcvm_take_fd(&runner->caller.streams[fd]) : -1;
	struct session *session = session_open(runner, fds, start ? &fields : NULL);

	if (!session)
		runner->link.failure = fcvm_fail_memory(&runner->link.error);
	return session;
}

static bool is_one_command(const struct plan *plan)
{
	return plan_is_clone(plan) && plan->process.argv.count > 0;
}

static void open_command(struct runner *runner)
{
	if (is_one_command(runner->plan))
		runner->primary =
			open_session(runner, true, &runner->plan->start) ?: runner->primary;
}

static void replay_output(struct runner *runner)
{
	struct fcvm_log_reader reader = FCVM_LOG_READER_INIT(runner->plan->snapshot.fd);

	for (struct fcvm_log_entry entry; fcvm_log_read(&reader, &entry) > 0;)
		fcvm_channel_preload(&runner->workload->channel, entry.stream, entry.data);
	fcvm_log_reader_close(&reader);
}

static void order_mounts(struct runner *runner)
{
	const struct mount_plan *mounts = &runner->plan->mounts;
	struct fcvm_mount_order order;

	for (uint32_t i = 0; i < mounts->source_count; i++) {
		struct fcvm_buffer fields = { 0 };

		mounts_make_order(mounts, i, &order);
		fcvm_mount_order_encode(&order, &fields);
		fcvm_link_send_fields(&runner->link, FCVM_FRAME_MOUNT, FCVM_FIRST_MOUNT_CHANNEL + i,
				      &fields);
	}
}

void begin_workload(struct runner *runner)
{
	const struct plan *plan = runner->plan;
	bool resumes = plan_resumes_workload(plan);

	if (!resumes)
		order_mounts(runner);
	runner->primary = runner->workload = open_session(
		runner, plan->is_attached && !is_one_command(plan), resumes ? NULL : &plan->start);
	if (!runner->workload)
		return;
	runner->workload->channel.observe = log_output;
	runner->workload->channel.observer = &runner->log;
	if (plan->origin == ORIGIN_STARTUP)
		replay_output(runner);
	if (!resumes || plan->on_restore.length == 0) {
		open_command(runner);
	} else if ((runner->hook = open_session(runner, false, &plan->on_restore))) {
		runner->hook->channel.observe = keep_last_words;
		runner->hook->channel.observer = &runner->hook_output;
	}
}

int begin_advance(struct runner *runner, struct fcvm_error *err)
{
	if (!runner->hook || !runner->hook->has_exited)
		return 0;
	const struct fcvm_exit *exit = &FCVM_TAKE(runner->hook)->exit;
	struct fcvm_buffer *output = &runner->hook_output;

	while (output->length > 0 && strchr("\r\n", output->data[output->length - 1]))
		output->length--;
	const char *why = exit->error.message[0] ? exit->error.message : fcvm_buffer_text(output);

	if (exit->status != 0)
		return fcvm_fail(err, -EIO, "--on-restore failed with status %d%s%s", exit->status,
				 why && *why ? ": " : "", why ?: "");
	open_command(runner);
	return 0;
}
