#include "control/memory_client.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "control/control.h"
#include "core/clock.h"
#include "core/io.h"

static int welcome(int fd, uint16_t tag, uint64_t value, int passed_fd)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_put_number(&fields, tag, value);
	fcvm_put_number(&fields, FCVM_FIELD_PID, (uint64_t)getpid());
	return fcvm_control_send(fd, FCVM_FRAME_DONE, &fields,
				 &(struct fcvm_passed_fds){ { passed_fd }, 1 });
}

int fcvm_memory_client_welcome(int fd, enum fcvm_delivery delivery, int handle)
{
	return welcome(fd, FCVM_FIELD_DELIVERY, delivery, handle);
}

int fcvm_memory_client_welcome_to_family(int fd, int requests)
{
	return welcome(fd, FCVM_FIELD_TAKES_REQUESTS, true, requests);
}

void fcvm_memory_client_refuse(int fd, const char *why)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_put_text(&fields, FCVM_FIELD_MESSAGE, why);
	fcvm_control_send(fd, FCVM_FRAME_FAILED, &fields, NULL);
}

/* Fails unless it is a welcome. */
static int hear(int fd, struct fcvm_answer *answer, struct fcvm_error *err)
{
	int r = fcvm_control_hear(fd, FCVM_MEMORY_CLIENT_ANSWER_LIMIT_MS, answer, err);

	if (r == -ETIMEDOUT)
		return fcvm_fail(err, r, "its memory server does not answer");
	if (r == -EPIPE)
		return fcvm_fail(err, r, "its memory server has ended");
	return r < 0 ? fcvm_fail_within(err, r, "its memory server") : 0;
}

/* The server passes a mere path, as it would wait for itself to close a file of its own. */
static int open_handle(int path_fd, int *ret_handle, struct fcvm_error *err)
{
	struct stat status;

	/* Until it is asked, the kernel does not know the file's size. */
	FCVM_AUTO_CLOSE int fd = open(fcvm_fd_path(path_fd).text, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || fstat(fd, &status) < 0)
		return fcvm_fail_errno(err, "open the memory that its server offers");
	*ret_handle = fcvm_take_fd(&fd);
	return 0;
}

int fcvm_memory_client_await(int fd, int64_t limit_ms, int *ret_handle, struct fcvm_error *err)
{
	FCVM_AUTO_ANSWER struct fcvm_answer answer = { 0 };

	/* A late answer would be taken for the next request's. */
	if (fcvm_wait_fd(fd, POLLIN, fcvm_now_ms() + limit_ms) < 0) {
		shutdown(fd, SHUT_RDWR);
		return fcvm_fail(err, -ETIMEDOUT, "its memory server does not answer");
	}
	int r = hear(fd, &answer, err);

	return r == 0 && ret_handle ? open_handle(answer.passed.fds[0], ret_handle, err) : r;
}

static int accept_welcome(struct fcvm_memory_client *client, struct fcvm_error *err)
{
	FCVM_AUTO_ANSWER struct fcvm_answer answer = { 0 };

	int r = hear(client->fd, &answer, err);

	if (r == 0 && fcvm_get_number(answer.fields, FCVM_FIELD_TAKES_REQUESTS, false))
		client->requests = fcvm_take_fd(&answer.passed.fds[0]);
	else if (r == 0)
		r = open_handle(answer.passed.fds[0], &client->handle, err);
	client->delivery = fcvm_get_number(answer.fields, FCVM_FIELD_DELIVERY, 0)
				   ? FCVM_DELIVERY_UFFD
				   : FCVM_DELIVERY_SHARED;
	client->pid = (pid_t)fcvm_get_number(answer.fields, FCVM_FIELD_PID, 0);
	if (r < 0)
		fcvm_memory_client_close(client);
	return r;
}

int fcvm_memory_client_connect(int dirfd, struct fcvm_memory_client *client, struct fcvm_error *err)
{
	client->fd = fcvm_socket_connect(dirfd, FCVM_SERVER_SOCKET);
	if (client->fd == -ECONNREFUSED || client->fd == -ENOENT)
		return fcvm_fail(err, -EPIPE,
				 "its memory server is stopping, and takes no more clones");
	return client->fd < 0 ? fcvm_fail_code(err, client->fd, "reach its memory server")
			      : accept_welcome(client, err);
}

/* It may outlive us, for the sake of other clones, so it is nobody's child. */
static _Noreturn void become_server(char *const *argv, int snapshot_fd, int client_fd, int trace_fd)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	sigset_t none;

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	fcntl(trace_fd, F_SETFD, 0);
	if (setsid() >= 0 && fcntl(snapshot_fd, F_SETFD, 0) == 0 &&
	    fcntl(client_fd, F_SETFD, 0) == 0 && vfork() == 0) /* NOLINT: it only executes */
		execv(argv[0], argv);
	_exit(EXIT_FAILURE);
}

int fcvm_memory_client_start(const struct fcvm_snapshot *snapshot, const char *program,
			     const char *option, int trace_fd, struct fcvm_memory_client *client,
			     struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	FCVM_AUTO_CLOSE int snapshot_fd = fcvm_open_dir(snapshot->fd, ".");
	int ends[2];

	if (snapshot_fd < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fcvm_fail_errno(err, "start its memory server");
	FCVM_AUTO_CLOSE int theirs = ends[1];

	client->fd = ends[0];
	fcvm_list_add(&argv, program);
	fcvm_list_add(&argv, option);
	fcvm_list_printf(&argv, "--snapshot-fd=%d", snapshot_fd);
	fcvm_list_printf(&argv, "--client-fd=%d", theirs);
	if (trace_fd >= 0)
		fcvm_list_printf(&argv, "--trace-fd=%d", trace_fd);
	pid_t pid = argv.failed ? -1 : fork();

	if (pid == 0)
		become_server(argv.items, snapshot_fd, theirs, trace_fd);
	if (pid < 0)
		return fcvm_fail_errno(err, "start its memory server");
	fcvm_close(&theirs);
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	return accept_welcome(client, err);
}

struct wish {
	const struct fcvm_snapshot *snapshot;
	enum fcvm_delivery delivery;
	struct fcvm_memory_client *client;
};

/* One that is stopping, having lost its last user, is passed over. */
static int try_to_join(const char *name, int dirfd, void *context)
{
	const struct wish *wish = context;
	struct fcvm_error ignored;

	(void)name;
	return fcvm_server_offers(dirfd, wish->snapshot, wish->delivery) &&
	       fcvm_memory_client_connect(dirfd, wish->client, &ignored) == 0;
}

int fcvm_memory_client_obtain(const struct fcvm_store *store, const struct fcvm_snapshot *snapshot,
			      enum fcvm_delivery delivery, const char *program,
			      struct fcvm_memory_client *client, struct fcvm_error *err)
{
	struct wish wish = { snapshot, delivery, client };
	char option[32];

	if (fcvm_server_walk(store, try_to_join, &wish))
		return 0;
	/* Clones that start at once must all get the same one, or they would share nothing. */
	FCVM_AUTO_CLOSE int lock =
		fcvm_snapshot_lock(snapshot, FCVM_MEMORY_CLIENT_ANSWER_LIMIT_MS, err);

	/* Sharing nothing is still better than waiting for a runner that was stopped. */
	if (lock < 0 && lock != -ETIMEDOUT)
		return lock;
	snprintf(option, sizeof(option), "--memory=%s", fcvm_delivery_name(delivery));
	return fcvm_server_walk(store, try_to_join, &wish)
		       ? 0
		       : fcvm_memory_client_start(snapshot, program, option, -1, client, err);
}

bool fcvm_memory_client_has_failed(const struct fcvm_memory_client *client,
				   struct fcvm_error *ret_why)
{
	FCVM_AUTO_ANSWER struct fcvm_answer answer = { 0 };

	return client->fd >= 0 && fcvm_wait_fd(client->fd, POLLIN, 0) == 0 &&
	       hear(client->fd, &answer, ret_why) < 0;
}

void fcvm_memory_client_close(struct fcvm_memory_client *client)
{
	fcvm_close(&client->handle);
	fcvm_close(&client->requests);
	fcvm_close(&client->fd);
}
