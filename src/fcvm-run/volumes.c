/* The servers of the VM's volumes: one process for each, on a channel of the link. */
#include <fcntl.h>
#include <sys/socket.h>

#include "cli/report.h"
#include "control/control.h"
#include "copies.h"
#include "core/fusepipe.h"
#include "core/io.h"
#include "options.h"
#include "runner.h"
#include "store/volume.h"
#include "volume_tool.h"

struct volume {
	struct volume *next;
	const struct fcvm_mount *mount;
	size_t index;
	struct fcvm_child server;
	struct fcvm_channel channel;
	int control;
	bool has_ended;
	struct fcvm_error failure; /* set once its end has been dealt with */
};

/* The server's ends of what it is given. */
struct given {
	int stream, control, root, owners, state, numbers, trace;
};

static void close_given(struct given *given)
{
	fcvm_close(&given->stream);
	fcvm_close(&given->control);
	fcvm_close(&given->owners);
	fcvm_close(&given->state);
	fcvm_close(&given->numbers);
	fcvm_close(&given->trace);
}

static void spell_command(const struct plan *plan, const struct fcvm_mount *mount,
			  const struct given *given, struct fcvm_list *argv)
{
	const struct {
		const char *option;
		bool is_wanted;
	} flags[] = {
		{ "--read-only", mount->is_read_only },	   { "--delegated", mount->is_delegated },
		{ "--suid", mount->allows_setuid },	   { "--dev", mount->allows_devices },
		{ "--stamps", plan->cache.takes_startup },
	};

	fcvm_list_add(argv, "serve");
	fcvm_list_printf(argv, "--fd=%d", given->stream);
	fcvm_list_printf(argv, "--control-fd=%d", given->control);
	fcvm_list_printf(argv, "--owners=%s", fcvm_fd_path(given->owners).text);
	if (given->state >= 0)
		fcvm_list_printf(argv, "--state-fd=%d", given->state);
	if (given->numbers >= 0)
		fcvm_list_printf(argv, "--numbers-fd=%d", given->numbers);
	if (given->trace >= 0)
		fcvm_list_printf(argv, "--trace-fd=%d", given->trace);
	for (size_t i = 0; i < FCVM_COUNT(flags); i++)
		if (flags[i].is_wanted)
			fcvm_list_add(argv, flags[i].option);
	fcvm_list_add(argv, fcvm_fd_path(given->root).text);
}

static int open_channel(struct runner *runner, struct volume *volume, struct given *given)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	given->stream = ends[1];
	fcvm_channel_init(&volume->channel, &runner->link,
			  FCVM_FIRST_MOUNT_CHANNEL + (uint32_t)volume->index,
			  (int[]){ ends[0], fcntl(ends[0], F_DUPFD_CLOEXEC, 0), -1 });
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	volume->control = ends[0];
	given->control = ends[1];
	return 0;
}

static int start_server(struct runner *runner, struct volume *volume, struct fcvm_error *err)
{
	const struct plan *plan = runner->plan;
	const struct mount_source *source = &plan->mounts.sources[volume->index];
	FCVM_CLEANUP(close_given) struct given given = { -1, -1, source->fd, -1, -1, -1, -1 };
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };

	given.owners =
		fcvm_volume_open_owners(source->volume >= 0 ? source->volume : runner->store->fd);
	if (given.owners < 0 || open_channel(runner, volume, &given) < 0 ||
	    (source->copy >= 0 &&
	     (given.numbers = openat(source->volume, COPY_NUMBERS, O_RDONLY | O_CLOEXEC)) < 0) ||
	    (plan_resumes_workload(plan) &&
	     (given.state = openat(plan->snapshot.fd, fcvm_volume_state_name(volume->index).text,
				   O_RDONLY | O_CLOEXEC)) < 0))
		return fcvm_fail_errno(err, "start the server for %s", volume->mount->target);
	/* Whoever starts a detached VM may wait for its streams to close. */
	if (plan->mounts.settings.trace_rate > 0 && plan->is_attached)
		given.trace = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	const int fds[] = { given.stream, given.control, given.root, given.owners,
			    given.state,  given.numbers, given.trace };

	fcvm_list_add(&argv, plan->mounts.server_program);
	spell_command(plan, volume->mount, &given, &argv);
	return fcvm_child_start(&volume->server,
				&(struct fcvm_child_plan){ &argv, fds, FCVM_COUNT(fds) }, err);
}

static int hear(struct volume *volume, int64_t limit_ms, struct fcvm_error *err)
{
	FCVM_AUTO_ANSWER struct fcvm_answer answer = { 0 };

	int r = fcvm_control_hear(volume->control, limit_ms, &answer, err);
	if (r == -EIO)
		return -(int)(fcvm_get_number(answer.fields, FCVM_FIELD_STATUS, 0) % 256 ?: EIO);
	if (r == 0)
		return 0;
	/* A late answer would be taken for the next one. */
	fcvm_close(&volume->control);
	return r == -ETIMEDOUT ? fcvm_fail(err, r, "its server does not answer within %g s",
					   (double)limit_ms / 1000)
			       : fcvm_fail(err, r, "its server is lost");
}

static int await_resumption(struct volume *volume, struct fcvm_error *err)
{
	int r = hear(volume, options.boot_timeout_ms, err);

	if (r == -EPIPE) {
		fcvm_child_await_end(&volume->server);
		fcvm_child_describe_end(&volume->server, "its server",
					fcvm_child_kill(&volume->server), err);
	}
	return r < 0 ? fcvm_fail_within(err, r, "volume %s", volume->mount->target) : 0;
}

int volumes_start(struct runner *runner, struct fcvm_error *err)
{
	const struct fcvm_mounts *mounts = &runner->plan->mounts.mounts;

	for (size_t i = 0; i < mounts->count; i++) {
		if (!fcvm_mount_is_served(&mounts->items[i]))
			continue;
		struct volume *volume = malloc(sizeof(*volume));

		if (!volume)
			return fcvm_fail_memory(err);
		*volume = (struct volume){ runner->volumes, &mounts->items[i], i, FCVM_CHILD_INIT,
					   .control = -1 };
		fcvm_channel_init(&volume->channel, &runner->link, 0, (int[]){ -1, -1, -1 });
		runner->volumes = volume;
		int r = start_server(runner, volume, err);
		if (r < 0)
			return r;
	}
	int r = 0;

	for (struct volume *volume = runner->volumes; volume && r == 0; volume = volume->next)
		r = plan_resumes_workload(runner->plan) ? await_resumption(volume, err) : 0;
	return r;
}

int volumes_receive(struct runner *runner, const struct fcvm_frame *frame)
{
	for (struct volume *volume = runner->volumes; volume; volume = volume->next)
		if (volume->channel.id == frame->channel && fcvm_is_stream_frame(frame))
			return fcvm_channel_receive(&volume->channel, frame);
	return 0;
}

void volumes_watch(struct runner *runner)
{
	for (struct volume *volume = runner->volumes; volume && runner->has_begun;
	     volume = volume->next) {
		struct fcvm_child *server = &volume->server;

		fcvm_channel_watch(&volume->channel, &runner->loop);
		fcvm_loop_watch(&runner->loop, &server->messages.fd, POLLIN, fcvm_tail_read,
				&server->messages);
		fcvm_loop_watch(&runner->loop, &server->pidfd, POLLIN, fcvm_loop_set_flag,
				&volume->has_ended);
	}
}

int volumes_advance(struct runner *runner, struct fcvm_error *err)
{
	for (struct volume *volume = runner->volumes; volume; volume = volume->next) {
		if (!volume->has_ended || volume->failure.message[0])
			continue;
		fcvm_child_describe_end(&volume->server, "its server",
					fcvm_child_kill(&volume->server), &volume->failure);
		fcvm_error_prefix(&volume->failure, "volume %s is lost", volume->mount->target);
		if (runner->phase == PHASE_STARTING)
			return fcvm_fail(err, -EIO, "%s", volume->failure.message);
		cli_report("%s", volume->failure.message);
		fcvm_json_set_text(runner->home.record, "warning", volume->failure.message);
		home_save(&runner->home, err);
	}
	return 0;
}

static int add_file(int dirfd, struct fcvm_file_name name, struct fcvm_passed_fds *passed,
		    struct fcvm_list *names)
{
	int fd = passed->fds[passed->count++] = fcvm_create_file(dirfd, name.text);

	fcvm_list_add(names, name.text);
	return MIN(fd, 0);
}

static int save(const struct runner *runner, struct volume *volume, int dirfd,
		struct fcvm_list *names, struct fcvm_error *err)
{
	const struct fcvm_mounts *mounts = &runner->plan->mounts.mounts;
	const struct client *client = runner->snapshot_client;
	bool is_copied = client && copies_is_needed(mounts, volume->index, &client->redirected);
	FCVM_CLEANUP(fcvm_passed_fds_close) struct fcvm_passed_fds passed = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	int r = add_file(dirfd, fcvm_volume_state_name(volume->index), &passed, names);
	if (r == 0 && is_copied &&
	    fcvm_mounts_first_of_volume(mounts, volume->index) == (int)volume->index)
		r = add_file(dirfd, fcvm_volume_copy_name(volume->index), &passed, names);
	if (r < 0)
		return fcvm_fail_code(err, r, "write the snapshot");
	/* With no client, it is for the cache. */
	fcvm_put_number(&fields, FCVM_FIELD_FLAGS,
			(client ? 0 : FCVM_SAVE_STAMPS) | (is_copied ? FCVM_SAVE_FOR_COPY : 0));
	if (fcvm_control_send(volume->control, FCVM_FRAME_SNAPSHOT, &fields, &passed) < 0)
		return fcvm_fail(err, -EPIPE, "its server is lost");
	return hear(volume, VOLUME_COPY_LIMIT_MS, err);
}

int volumes_save(struct runner *runner, int dirfd, struct fcvm_list *names, struct fcvm_error *err)
{
	for (struct volume *volume = runner->volumes; volume; volume = volume->next) {
		int r = save(runner, volume, dirfd, names, err);
		if (r < 0)
			return fcvm_fail_within(err, r, "volume %s", volume->mount->target);
	}
	return 0;
}

void volumes_stop(struct runner *runner)
{
	while (runner->volumes) {
		struct volume *volume = runner->volumes;

		runner->volumes = volume->next;
		fcvm_child_close(&volume->server);
		fcvm_channel_finish(&volume->channel);
		fcvm_close(&volume->control);
		free(volume);
	}
}
