#include "volume_servers.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/socket.h>

#include "control/control.h"
#include "core/channel.h"
#include "core/clock.h"
#include "core/fusepipe.h"
#include "core/io.h"
#include "plan/volume_copies.h"
#include "plan/volume_tool.h"
#include "store/volume.h"

struct volume {
	struct volume *next;
	const struct fcvm_mount *mount;
	size_t index;
	struct fcvm_child server;
	struct fcvm_channel channel;
	int control;
	bool has_ended; /* until that has been reported */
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

static void spell_command(const struct fcvm_mount *mount, bool stamps_files,
			  const struct given *given, struct fcvm_list *argv)
{
	const struct {
		const char *option;
		bool is_wanted;
	} flags[] = {
		{ "--read-only", mount->is_read_only }, { "--delegated", mount->is_delegated },
		{ "--suid", mount->allows_setuid },	{ "--dev", mount->allows_devices },
		{ "--acl", !mount->lacks_acls },	{ "--stamps", stamps_files },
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

static int open_channel(struct volume *volume, struct given *given)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	given->stream = ends[1];
	fcvm_channel_init(&volume->channel, volume->channel.link,
			  FCVM_FIRST_MOUNT_CHANNEL + (uint32_t)volume->index,
			  (int[]){ ends[0], fcntl(ends[0], F_DUPFD_CLOEXEC, 0), -1 });
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	volume->control = ends[0];
	given->control = ends[1];
	return 0;
}

static int start_server(struct volume *volume, const struct plan *plan, bool stamps_files,
			struct fcvm_error *err)
{
	const struct mount_source *source = &plan->mounts.sources[volume->index];
	FCVM_CLEANUP(close_given) struct given given = { -1, -1, source->fd, -1, -1, -1, -1 };
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };

	given.owners =
		fcvm_volume_open_owners(source->volume >= 0 ? source->volume : plan->store->fd);
	if (given.owners < 0 || open_channel(volume, &given) < 0 ||
	    (source->copy >= 0 &&
	     (given.numbers = openat(source->volume, COPY_NUMBERS, O_RDONLY | O_CLOEXEC)) < 0) ||
	    (origin_resumes_workload(&plan->origin) &&
	     (given.state =
		      openat(plan->origin.snapshot.fd, fcvm_volume_state_name(volume->index).text,
			     O_RDONLY | O_CLOEXEC)) < 0))
		return fcvm_fail_errno(err, "start the server for %s", volume->mount->target);
	/* Whoever starts a detached VM may wait for its streams to close. */
	if (plan->mounts.settings.trace_rate > 0 && plan->workload.is_attached)
		given.trace = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	const int fds[] = { given.stream, given.control, given.root, given.owners,
			    given.state,  given.numbers, given.trace };

	fcvm_list_add(&argv, plan->mounts.server_program);
	spell_command(volume->mount, stamps_files, &given, &argv);
	return fcvm_child_start(&volume->server,
				&(struct fcvm_child_plan){ &argv, fds, FCVM_COUNT(fds) }, err);
}

static int hear(struct volume *volume, int64_t limit_ms, int interrupt_fd, struct fcvm_error *err)
{
	struct pollfd awaited[] = { { volume->control, POLLIN }, { interrupt_fd, POLLIN } };
	FCVM_AUTO_ANSWER struct fcvm_answer answer = { 0 };

	TEMP_FAILURE_RETRY(
		poll(awaited, FCVM_COUNT(awaited), fcvm_ms_until(fcvm_now_ms() + limit_ms)));
	int r = fcvm_control_hear(volume->control, 0, &answer, err);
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

static int await_resumption(struct volume *volume, int64_t limit_ms, struct fcvm_error *err)
{
	int r = hear(volume, limit_ms, -1, err);

	if (r == -EPIPE) {
		fcvm_child_await_end(&volume->server);
		fcvm_child_describe_end(&volume->server, "its server",
					fcvm_child_kill(&volume->server), err);
	}
	return r < 0 ? fcvm_fail_within(err, r, "volume %s", volume->mount->target) : 0;
}

int volume_servers_start(struct volume_servers *servers, const struct plan *plan,
			 struct fcvm_link *link, bool stamps_files, struct fcvm_error *err)
{
	const struct fcvm_mounts *mounts = &plan->mounts.list;
	int r = 0;

	for (size_t i = 0; i < mounts->count && r == 0; i++) {
		if (!fcvm_mount_is_served(&mounts->items[i]))
			continue;
		struct volume *volume = malloc(sizeof(*volume));

		if (!volume)
			return fcvm_fail_memory(err);
		*volume = (struct volume){ servers->first, &mounts->items[i], i, FCVM_CHILD_INIT,
					   .control = -1 };
		fcvm_channel_init(&volume->channel, link, 0, (int[]){ -1, -1, -1 });
		servers->first = volume;
		r = start_server(volume, plan, stamps_files, err);
	}
	if (!origin_resumes_workload(&plan->origin))
		return r;
	for (struct volume *volume = servers->first; volume && r == 0; volume = volume->next)
		r = await_resumption(volume, plan->spec->launch.boot_timeout_ms, err);
	return r;
}

int volume_servers_receive(struct volume_servers *servers, const struct fcvm_frame *frame)
{
	for (struct volume *volume = servers->first; volume; volume = volume->next)
		if (volume->channel.id == frame->channel && fcvm_is_stream_frame(frame))
			return fcvm_channel_receive(&volume->channel, frame);
	return 0;
}

void volume_servers_watch(struct volume_servers *servers, struct fcvm_loop *loop)
{
	for (struct volume *volume = servers->first; volume && servers->are_serving;
	     volume = volume->next) {
		struct fcvm_child *server = &volume->server;

		fcvm_channel_watch(&volume->channel, loop);
		fcvm_loop_watch(loop, &server->messages.fd, POLLIN, fcvm_tail_read,
				&server->messages);
		fcvm_loop_watch(loop, &server->pidfd, POLLIN, fcvm_loop_set_flag,
				&volume->has_ended);
	}
}

bool volume_servers_take_loss(struct volume_servers *servers, struct fcvm_error *ret_why)
{
	for (struct volume *volume = servers->first; volume; volume = volume->next) {
		if (!volume->has_ended)
			continue;
		volume->has_ended = false;
		fcvm_child_describe_end(&volume->server, "its server",
					fcvm_child_kill(&volume->server), ret_why);
		fcvm_error_prefix(ret_why, "volume %s is lost", volume->mount->target);
		return true;
	}
	return false;
}

static int add_file(int dirfd, struct fcvm_file_name name, struct fcvm_passed_fds *passed,
		    struct fcvm_list *names)
{
	int fd = passed->fds[passed->count++] = fcvm_create_file(dirfd, name.text);

	fcvm_list_add(names, name.text);
	return MIN(fd, 0);
}

static int save_one(struct volume *volume, const struct fcvm_mounts *mounts,
		    const struct volume_save *save, struct fcvm_list *names, struct fcvm_error *err)
{
	bool is_copied = save->is_for_clones &&
			 volume_copy_is_needed(mounts, volume->index, save->redirected);
	FCVM_CLEANUP(fcvm_passed_fds_close) struct fcvm_passed_fds passed = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	int r = add_file(save->dirfd, fcvm_volume_state_name(volume->index), &passed, names);
	if (r == 0 && is_copied &&
	    fcvm_mounts_first_of_volume(mounts, volume->index) == (int)volume->index)
		r = add_file(save->dirfd, fcvm_volume_copy_name(volume->index), &passed, names);
	if (r < 0)
		return fcvm_fail_code(err, r, "write the snapshot");
	fcvm_put_number(&fields, FCVM_FIELD_FLAGS,
			(save->is_for_cache ? FCVM_SAVE_STAMPS : 0) |
				(is_copied ? FCVM_SAVE_FOR_COPY : 0));
	if (fcvm_control_send(volume->control, FCVM_FRAME_SNAPSHOT, &fields, &passed) < 0)
		return fcvm_fail(err, -EPIPE, "its server is lost");
	return hear(volume, VOLUME_COPY_LIMIT_MS, save->interrupt_fd, err);
}

int volume_servers_save(struct volume_servers *servers, const struct fcvm_mounts *mounts,
			const struct volume_save *save, struct fcvm_list *names,
			struct fcvm_error *err)
{
	for (struct volume *volume = servers->first; volume; volume = volume->next) {
		int r = save_one(volume, mounts, save, names, err);
		if (r < 0)
			return fcvm_fail_within(err, r, "volume %s", volume->mount->target);
	}
	return 0;
}

void volume_servers_stop(struct volume_servers *servers)
{
	/* The kernel takes some milliseconds to drop a server's watches, so all go together. */
	for (const struct volume *volume = servers->first; volume; volume = volume->next)
		if (volume->server.pidfd >= 0)
			pidfd_send_signal(volume->server.pidfd, SIGKILL, NULL, 0);
	while (servers->first) {
		struct volume *volume = servers->first;

		servers->first = volume->next;
		fcvm_child_close(&volume->server);
		fcvm_channel_finish(&volume->channel);
		fcvm_close(&volume->control);
		free(volume);
	}
}
