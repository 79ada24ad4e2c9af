#include "container.h"

#include <signal.h>
#include <string.h>

#include "plan/mounts.h"

#define KEPT_HOOK_OUTPUT 300

static void take_streams(struct container *container)
{
	const struct plan *plan = container->plan;
	const struct fcvm_launch_spec *launch = &plan->spec->launch;
	const struct workload *workload = &plan->workload;
	const int given[] = { launch->input_fd, launch->output_fd, launch->error_fd };

	for (int fd = 0; fd < FCVM_STREAM_COUNT; fd++) {
		bool is_output = fd != STDIN_FILENO;
		bool is_used = is_output
				       ? workload->is_attached && fcvm_spec_attaches(plan->spec, fd)
				       : workload->takes_input;

		container->streams[fd] = is_used ? fcvm_endpoint_copy(given[fd], is_output) : -1;
	}
	/* Not sooner, as two of them may be the same. */
	for (int fd = 0; fd < FCVM_STREAM_COUNT; fd++)
		if (given[fd] != fd)
			close(given[fd]);
}

void container_init(struct container *container, const struct plan *plan, struct fcvm_link *link)
{
	const struct fcvm_launch_spec *launch = &plan->spec->launch;

	*container = (struct container){
		plan,
		.sessions.link = link,
		.shares.link = link,
		.log = FCVM_LOG_WRITER_INIT(-1),
		.streams = { -1, -1, -1 },
		.is_held = launch->is_held || launch->is_pooled,
		.health = plan->workload.has_health_check ? HEALTH_STARTING : HEALTH_HEALTHY,
	};
	if (!launch->is_pooled)
		take_streams(container);
}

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

/* One that `is_attached` takes the caller's streams. */
static struct session *open_session(struct container *container, bool is_attached,
				    const struct fcvm_buffer *start)
{
	struct fcvm_link *link = container->sessions.link;
	struct fcvm_bytes fields = start ? fcvm_bytes_of(start) : (struct fcvm_bytes){ 0 };
	int fds[FCVM_STREAM_COUNT];

	for (int fd = 0; fd < FCVM_STREAM_COUNT; fd++)
		fds[fd] = is_attached ? fcvm_take_fd(&container->streams[fd]) : -1;
	struct session *session = session_open(&container->sessions, fds, start ? &fields : NULL);

	if (!session)
		link->failure = fcvm_fail_memory(&link->error);
	return session;
}

static bool runs_one_command(const struct plan *plan)
{
	return origin_resumes_source(&plan->origin) && plan->workload.process.argv.count > 0;
}

static void open_command(struct container *container)
{
	if (runs_one_command(container->plan))
		container->primary = open_session(container, true, &container->plan->workload.start)
					     ?: container->primary;
}

static void open_hook(struct container *container)
{
	container->hook = open_session(container, false, &container->plan->workload.on_restore);
	if (!container->hook)
		return;
	container->hook->channel.observe = keep_last_words;
	container->hook->channel.observer = &container->hook_output;
}

static void open_hook_or_command(struct container *container)
{
	const struct plan *plan = container->plan;

	if (origin_resumes_workload(&plan->origin) && plan->workload.on_restore.length > 0)
		open_hook(container);
	else
		open_command(container);
}

static void replay_output(struct container *container, int dirfd)
{
	struct fcvm_log_reader reader = FCVM_LOG_READER_INIT(dirfd);

	for (struct fcvm_log_entry entry; fcvm_log_read(&reader, &entry) > 0;)
		fcvm_channel_preload(&container->workload->channel, entry.stream, entry.data);
	fcvm_log_reader_close(&reader);
}

static void order_mounts(const struct mount_set *mounts, struct fcvm_link *link)
{
	struct fcvm_mount_order order;

	for (uint32_t i = 0; i < mounts->list.count; i++) {
		struct fcvm_buffer fields = { 0 };

		mounts_make_order(mounts, i, &order);
		fcvm_mount_order_encode(&order, &fields);
		fcvm_link_send_fields(link, FCVM_FRAME_MOUNT, FCVM_FIRST_MOUNT_CHANNEL + i,
				      &fields);
	}
}

static void start_workload(struct container *container)
{
	const struct workload *workload = &container->plan->workload;
	struct fcvm_link *link = container->sessions.link;

	order_mounts(&container->plan->mounts, link);
	container->workload = open_session(container, true, &workload->start);
	if (workload->health_check.length > 0)
		fcvm_link_send(link, &(struct fcvm_frame){
					     FCVM_FRAME_CHECK_HEALTH,
					     .payload = fcvm_bytes_of(&workload->health_check) });
}

void container_begin(struct container *container, int dirfd)
{
	const struct plan *plan = container->plan;

	container->awaits_ready = origin_resumes_workload(&plan->origin);
	if (origin_resumes_workload(&plan->origin))
		container->workload = open_session(container, !runs_one_command(plan), NULL);
	else
		start_workload(container);
	container->primary = container->workload;
	if (!container->workload)
		return;
	container->log.dirfd = dirfd;
	/* If this fails, the log goes on in a new file. */
	if (plan->origin.is_restart)
		fcvm_log_resume(&container->log);
	container->workload->channel.observe = fcvm_spec_keeps_log(plan->spec) ? log_output : NULL;
	container->workload->channel.observer = &container->log;
	if (plan->origin.kind == ORIGIN_STARTUP)
		replay_output(container, plan->origin.snapshot.fd);
	if (!container->is_held)
		open_hook_or_command(container);
}

/* What the workload had written before its snapshot has by now reached only the log. */
void container_take_claim(struct container *container)
{
	struct fcvm_channel *channel = &container->workload->channel;
	__auto_type observe = FCVM_TAKE(channel->observe);

	container->workload->has_started = false;
	container->awaits_ready = true;
	take_streams(container);
	if (!runs_one_command(container->plan) && container->plan->workload.is_attached) {
		fcvm_channel_lend(channel, container->streams);
		channel->is_lent = false;
		for (size_t i = 0; i < FCVM_STREAM_COUNT; i++)
			container->streams[i] = -1;
		replay_output(container, container->log.dirfd);
	}
	channel->observe = observe;
}

void container_release(struct container *container)
{
	container->is_held = false;
	if (container->is_paused)
		container_set_paused(container, false);
	open_hook_or_command(container);
}

int container_receive(struct container *container, const struct fcvm_frame *frame)
{
	if (frame->type == FCVM_FRAME_READY && container->workload && container->awaits_ready)
		container->workload->has_started = true;
	if (frame->type == FCVM_FRAME_HEALTH) {
		bool is_healthy = fcvm_get_number(frame->payload, FCVM_FIELD_HEALTHY, 0);

		container->health = is_healthy ? HEALTH_HEALTHY : HEALTH_UNHEALTHY;
		container->health_exit_code =
			(int)(fcvm_get_number(frame->payload, FCVM_FIELD_STATUS, 0) & UINT8_MAX);
	}
	return sessions_receive(&container->sessions, frame);
}

static int blame_hook(struct container *container, struct fcvm_exit exit, struct fcvm_error *err)
{
	struct fcvm_buffer *output = &container->hook_output;

	while (output->length > 0 && strchr("\r\n", output->data[output->length - 1]))
		output->length--;
	if (exit.out_of_memory)
		plan_blame_memory(container->plan, "the command", &exit.error);
	const char *why = exit.error.message[0] ? exit.error.message : fcvm_buffer_text(output);

	return fcvm_fail(err, -EIO, "--on-restore failed with status %d%s%s", exit.status,
			 why && *why ? ": " : "", why ?: "");
}

int container_advance(struct container *container, struct fcvm_error *err)
{
	if (!container->hook || !container->hook->has_exited)
		return 0;
	struct session *hook = FCVM_TAKE(container->hook);

	session_release(hook);
	if (hook->exit.status != 0)
		return blame_hook(container, hook->exit, err);
	open_command(container);
	return 0;
}

bool container_is_up(const struct container *container)
{
	return container_has_started(container) && !container->is_held && !container->hook;
}

void container_set_paused(struct container *container, bool is_paused)
{
	container->is_paused = is_paused;
	container->is_disturbed = true;
	fcvm_link_send_fields(container->sessions.link,
			      is_paused ? FCVM_FRAME_PAUSE : FCVM_FRAME_UNPAUSE, 0, NULL);
}

/*
 * It is a command, and not a frame, so that the agents in snapshots of fcvm 0.2 can do it too.
 * Neither applet notices a write that has failed, which is what the flag is for.
 */
void container_flush_disk(struct container *container)
{
	FCVM_AUTO_PROCESS struct fcvm_process process = { .flags = FCVM_PROCESS_IN_VM |
								   FCVM_PROCESS_SYNCS };
	FCVM_AUTO_BUFFER struct fcvm_buffer start = { 0 };
	struct fcvm_error ignored;

	fcvm_list_add(&process.argv, "/bin/busybox");
	fcvm_list_add(&process.argv, "sh");
	fcvm_list_add(&process.argv, "-c");
	fcvm_list_add(&process.argv,
		      "busybox fsfreeze --freeze /scratch || busybox sync -f /scratch");
	if (fcvm_process_encode(&process, &start, &ignored) == 0)
		container->flush = open_session(container, false, &start);
}

void container_end(struct container *container, const struct fcvm_exit *exit)
{
	struct fcvm_exit for_others = { FCVM_EXIT_FAILURE, .error = exit->error };

	if (!exit->error.message[0]) {
		for_others.status = FCVM_EXIT_SIGNALLED + SIGKILL;
		fcvm_error_set(&for_others.error, "the VM ended before the command did");
	}
	container->state = CONTAINER_ENDED;
	sessions_cut_off(&container->sessions, &for_others);
	fcvm_log_writer_close(&container->log);
}

void container_free(struct container *container)
{
	sessions_free(&container->sessions);
	shares_free(&container->shares);
	fcvm_buffer_free(&container->hook_output);
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++)
		fcvm_close(&container->streams[i]);
}
