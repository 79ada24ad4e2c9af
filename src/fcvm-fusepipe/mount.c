/* The command that mounts: a relay between this machine's kernel and a server anywhere. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "commands.h"
#include "core/clock.h"
#include "core/endpoint.h"
#include "core/io.h"
#include "core/relay.h"
#include "operations.h"
#include "text/volume_settings.h"

/* No more is taken from the kernel while this much is unsent. */
#define MAX_BACKLOG (256 * FCVM_KIB)
#define READ_SIZE (256 * FCVM_KIB)

struct client {
	struct fcvm_relay relay;
	struct fcvm_mount_tasks tasks, changes;
	struct fcvm_endpoint input, output;
	int signals, helpers_end, expirers_end;
	pid_t server;
	char *mount_point;
	bool has_answered, is_over;
	int failure;
};

static int64_t stream_fd = -1, ready_fd = -1;
static bool allows_others;

static void *run_tasks(void *object)
{
	const struct client *client = object;

	for (struct fcvm_mount_task task; fcvm_mount_task_await(client->helpers_end, &task);) {
		/* Only for a moment, or it could not be unmounted. */
		if (task.kind == FCVM_MOUNT_TASK_PRUNE || task.kind == FCVM_MOUNT_TASK_RESIZE)
			task.mount = open(client->mount_point, O_PATH | O_CLOEXEC);
		fcvm_mount_task_run(&task);
		fcvm_close(&task.mount);
		fcvm_mount_task_answer(&task);
		fcvm_mount_task_report(client->helpers_end, NULL);
	}
	return NULL;
}

static void *run_expiries(void *object)
{
	const struct client *client = object;

	for (struct fcvm_mount_task task; fcvm_mount_task_await(client->expirers_end, &task);) {
		fcvm_mount_task_run(&task);
		fcvm_mount_task_report(client->expirers_end, NULL);
	}
	return NULL;
}

static void note_result(struct client *client, ssize_t result)
{
	if (result == -ENODEV)
		client->is_over = true;
	else if (result < 0 && result != -EAGAIN)
		client->failure = (int)result;
}

static void take_requests(void *object, short events)
{
	struct client *client = object;
	int r = 0;

	(void)events;
	while (r == 0 && client->relay.requests.length < MAX_BACKLOG)
		r = fcvm_relay_take(&client->relay);
	note_result(client, r);
}

static void send_requests(void *object, short events)
{
	struct client *client = object;
	struct fcvm_buffer *requests = &client->relay.requests;

	(void)events;
	if (requests->length == 0)
		return;
	ssize_t count = fcvm_endpoint_write(&client->output, requests->data, requests->length);

	fcvm_buffer_consume(requests, (size_t)MAX(count, 0));
	note_result(client, count);
}

static void give_replies(void *object, short events)
{
	static uint8_t bytes[READ_SIZE];
	struct client *client = object;
	ssize_t count = fcvm_endpoint_read(&client->input, bytes, sizeof(bytes));

	(void)events;
	if (count > 0)
		count = fcvm_relay_give(&client->relay,
					(struct fcvm_bytes){ bytes, (size_t)count });
	else if (count == 0)
		count = -EPIPE;
	note_result(client, count);
	if (count == 0 && !client->has_answered) {
		client->has_answered = true;
		fcvm_write_all((int)ready_fd, "\n", 1);
		close((int)ready_fd);
	}
}

static int relay(struct client *client, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_loop_free) struct fcvm_loop loop = { 0 };
	const struct fcvm_buffer *requests = &client->relay.requests;

	while (!client->is_over && client->failure == 0) {
		if (requests->length < MAX_BACKLOG)
			fcvm_loop_watch(&loop, &client->relay.device, POLLIN, take_requests,
					client);
		if (requests->length > 0)
			fcvm_loop_watch(&loop, &client->output.fd, POLLOUT, send_requests, client);
		fcvm_loop_watch(&loop, &client->input.fd, POLLIN, give_replies, client);
		fcvm_loop_watch(&loop, &client->signals, POLLIN, fcvm_loop_set_flag,
				&client->is_over);
		fcvm_mount_tasks_watch(&client->tasks, &loop);
		fcvm_mount_tasks_watch(&client->changes, &loop);
		note_result(client, fcvm_loop_turn(&loop, FCVM_NEVER));
		send_requests(client, 0);
	}
	if (client->is_over)
		return 0;
	if (client->failure == -EPIPE || client->failure == -ECONNRESET)
		return fcvm_fail(err, -EPIPE, "the server has ended");
	if (client->failure == -EPROTO || client->failure == -EINVAL)
		return fcvm_fail(err, -EPROTO, "the other end is not `fcvm-fusepipe serve`");
	return fcvm_fail_code(err, client->failure, "relay requests");
}

/* Returns our end of its standard input and output. */
static int start_server(char **command, pid_t *ret_pid, struct fcvm_error *err)
{
	posix_spawn_file_actions_t actions;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fcvm_fail_errno(err, "make a socket pair");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	int failure = posix_spawnp(ret_pid, command[0], &actions, NULL, command, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	return failure ? fcvm_fail_code(err, -failure, "run %s", command[0]) : ends[0];
}

static int connect_to_server(struct client *client, char **command, struct fcvm_error *err)
{
	if (*command && stream_fd >= 0)
		return fcvm_fail(err, -EINVAL, "give either --fd or a command");
	if (ready_fd >= 0 && fcntl((int)ready_fd, F_SETFD, FD_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "--ready-fd");
	if (*command && (stream_fd = start_server(command, &client->server, err)) < 0)
		return (int)stream_fd;
	int input = stream_fd >= 0 ? (int)stream_fd : STDIN_FILENO;
	int output = fcntl(stream_fd >= 0 ? input : STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);

	if (output < 0 || fcntl(input, F_SETFD, FD_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "use the stream");
	fcvm_endpoint_init(&client->input, input, false, true);
	fcvm_endpoint_init(&client->output, output, true, true);
	return 0;
}

static int start_helpers(struct client *client, struct fcvm_error *err)
{
	sigset_t ending;
	pthread_t thread;

	sigemptyset(&ending);
	sigaddset(&ending, SIGHUP);
	sigaddset(&ending, SIGINT);
	sigaddset(&ending, SIGTERM);
	sigprocmask(SIG_BLOCK, &ending, NULL);
	client->signals = signalfd(-1, &ending, SFD_CLOEXEC);
	client->helpers_end = fcvm_mount_tasks_open(&client->tasks);
	client->expirers_end = fcvm_mount_tasks_open(&client->changes);
	if (client->signals < 0 || client->helpers_end < 0 || client->expirers_end < 0 ||
	    (errno = pthread_create(&thread, NULL, run_expiries, client)) != 0 ||
	    (errno = pthread_create(&thread, NULL, run_tasks, client)) != 0)
		return fcvm_fail_errno(err, "start a thread");
	return 0;
}

static struct fcvm_error complaint;

static void keep_complaint(enum fuse_log_level level, const char *format, va_list arguments)
	FCVM_PRINTF(2, 0);
static void keep_complaint(enum fuse_log_level level, const char *format, va_list arguments)
{
	(void)level;
	vsnprintf(complaint.message, sizeof(complaint.message), format, arguments);
	complaint.message[strcspn(complaint.message, "\n")] = '\0';
}

/* libfuse only mounts here, by itself or through fusermount3. */
static int mount_and_relay(struct client *client, struct fcvm_error *err)
{
	char *words[] = { "fcvm-fusepipe", "-odefault_permissions,fsname=fcvm,subtype=fcvm",
			  "-oallow_other" };
	struct fuse_args arguments = FUSE_ARGS_INIT(allows_others ? 3 : 2, words);
	const struct fuse_lowlevel_ops none = { 0 };

	fuse_set_log_func(keep_complaint);
	struct fuse_session *session = fuse_session_new(&arguments, &none, sizeof(none), NULL);

	fuse_opt_free_args(&arguments);
	if (!session || fuse_session_mount(session, client->mount_point) < 0)
		return fcvm_fail(err, -EIO, "cannot mount on %s%s%s", client->mount_point,
				 *complaint.message ? ": " : "", complaint.message);
	client->relay.device = fuse_session_fd(session);
	fcvm_set_nonblocking(client->relay.device);
	fcvm_relay_identify(&client->relay, AT_FDCWD, client->mount_point);
	int r = relay(client, err);

	fuse_session_unmount(session);
	return r;
}

static int run(char **operands, struct fcvm_error *err)
{
	static struct client client = {
		.relay = { .mount = -1, .tasks = &client.tasks, .changes = &client.changes }
	};
	char **command =
		operands[1] && strcmp(operands[1], "--") == 0 ? operands + 2 : operands + 1;
	struct fcvm_volume_settings settings;

	client.mount_point = realpath(operands[0], NULL);
	if (!client.mount_point)
		return fcvm_fail_errno(err, "find %s", operands[0]);
	int r = fcvm_volume_settings_read(&settings, err)
			?: connect_to_server(&client, command, err);
	if (r < 0)
		return r;
	client.relay.uid = getuid();
	client.relay.gid = getgid();
	/* Nobody else can prune. */
	client.relay.abilities = geteuid() == 0 ? FCVM_FUSE_HEEDS_EXPIRY : 0;
	client.relay.trace_rate = settings.trace_rate;
	r = start_helpers(&client, err) ?: mount_and_relay(&client, err);
	fcvm_endpoint_close(&client.input);
	fcvm_endpoint_close(&client.output);
	if (client.server > 0 && r == 0)
		waitpid(client.server, NULL, 0);
	return r;
}

static const struct fcvm_option options[] = {
	{ "fd", "FD", "the stream (default: standard input and output)", fcvm_as_number, &stream_fd,
	  0, INT_MAX },
	{ "allow-other", NULL, "let other users in", fcvm_as_flag, &allows_others },
	{ "ready-fd", "FD", "write a line here once the server has answered", fcvm_as_number,
	  &ready_fd, 3, INT_MAX },
	{ 0 },
};

const struct cli_command mount_command = {
	"mount",
	"PLACE [COMMAND...]",
	"Mount what a server offers, until it is unmounted. COMMAND leads to the server.",
	options,
	1,
	CLI_ANY_NUMBER,
	run,
};
