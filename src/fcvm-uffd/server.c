#include "server.h"

#include <signal.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "cli/report.h"
#include "control/memory_client.h"
#include "control/socket.h"
#include "core/clock.h"
#include "core/io.h"
#include "core/loop.h"
#include "faults.h"
#include "thread.h"

/* The descriptors that the server keeps for itself, besides one for each layer. */
#define OWN_FDS 32

/* A VMM's connection, process and userfaultfd, its runner, and a pair for a fetcher's answer. */
#define FDS_OF_A_VMM 6

/* A runner, which only keeps its connection open, or a VMM whose faults a thread serves. */
struct user {
	struct user *next;
	struct source *source;
	int fd;
	bool is_vmm;
	int pidfd;
	pthread_t thread;
	atomic_bool has_left;
};

int server_set_capacity(struct server *server, struct fcvm_error *err)
{
	size_t own = OWN_FDS + server->source.memory.layer_count;
	size_t each = server->delivery == FCVM_DELIVERY_UFFD ? FDS_OF_A_VMM : 1;
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) < 0)
		return fcvm_fail_errno(err, "read the limit on open files");
	if (files.rlim_cur < own + each)
		return fcvm_fail(err, -EMFILE, "a memory server needs a limit of %zu open files",
				 own + each);
	server->capacity = (files.rlim_cur - own) / each;
	return 0;
}

static struct user *add_user(struct server *server, int fd)
{
	struct user *user = fd < 0 ? NULL : malloc(sizeof(*user));

	if (!user) {
		fcvm_close(&fd);
		return NULL;
	}
	*user = (struct user){ server->users, &server->source, fd, .pidfd = -1 };
	return server->users = user;
}

void server_add_runner(struct server *server, int fd)
{
	struct user *user = add_user(server, fd);

	if (user && server->delivery == FCVM_DELIVERY_SHARED)
		working_set_begin(&server->working_set);
	if (user)
		user->has_left =
			fcvm_memory_client_welcome(fd, server->delivery, server->handle) < 0;
}

static void *serve_vmm(void *object)
{
	struct user *user = object;
	struct fcvm_error err;
	bool is_stuck = false;

	int r = faults_serve(user->source, NULL, user->fd, &is_stuck, &err);

	/* A failure of the source is the main thread's to announce. */
	if (user->source->failure < 0)
		return NULL;
	if (r < 0)
		cli_report("%s: %s",
			   is_stuck ? "killed a VM that cannot be served" : "refused a client",
			   err.message);
	if (is_stuck)
		pidfd_send_signal(user->pidfd, SIGKILL, NULL, 0);
	user->has_left = true;
	source_ring(user->source);
	return NULL;
}

static void add_vmm(struct server *server, int fd)
{
	struct user *user = add_user(server, fd);
	struct ucred peer = { 0 };

	if (!user)
		return;
	getsockopt(user->fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	user->pidfd = pidfd_open(peer.pid, 0);
	user->is_vmm = thread_start(&user->thread, "faults", serve_vmm, user) == 0;
	if (!user->is_vmm) {
		cli_report("killed a VM for which there is no thread");
		pidfd_send_signal(user->pidfd, SIGKILL, NULL, 0);
		user->has_left = true;
	}
}

static void note_leaving(void *object, short events)
{
	(void)events;
	((struct user *)object)->has_left = true;
}

/* Returns how many VMs are left. One of fcvm's may be there as a runner and as a VMM. */
static size_t count_users(struct server *server)
{
	size_t counts[2] = { 0, 0 };

	for (struct user **slot = &server->users, *user; (user = *slot);) {
		if (!user->has_left) {
			counts[user->is_vmm]++;
			slot = &user->next;
			continue;
		}
		if (user->is_vmm)
			pthread_join(user->thread, NULL);
		*slot = user->next;
		fcvm_close(&user->fd);
		fcvm_close(&user->pidfd);
		free(user);
	}
	return MAX(counts[0], counts[1]);
}

/* The runners hear first, so that they know why their VMMs died. */
static int abandon_users(const struct server *server, const struct fcvm_error *why)
{
	for (const struct user *user = server->users; user; user = user->next)
		if (!user->is_vmm)
			fcvm_memory_client_refuse(user->fd, why->message);
	for (const struct user *user = server->users; user; user = user->next)
		if (user->is_vmm)
			pidfd_send_signal(user->pidfd, SIGKILL, NULL, 0);
	return -EIO;
}

static int obey_signal(struct server *server, struct fcvm_error *err)
{
	static bool was_told;
	struct signalfd_siginfo signal;
	size_t count = count_users(server);

	if (read(server->signals, &signal, sizeof(signal)) < 0)
		return 0;
	server->ends_when_unused = true;
	fcvm_close(&server->runner_listener);
	fcvm_close(&server->public_listener);
	if (count > 0 && was_told)
		return fcvm_fail(err, -EINTR, "it was stopped while %zu %s it", count,
				 count == 1 ? "clone needed" : "clones needed");
	if (count > 0)
		cli_report("%zu %s this server, which will stop when none does; signal it again to "
			   "stop it now and end %s",
			   count, count == 1 ? "clone still needs" : "clones still need",
			   count == 1 ? "that clone" : "them");
	was_told = true;
	return 0;
}

/* Callers wait in the backlog until it has descriptors for all that they will need. */
static bool has_room(const struct server *server, bool is_vmm)
{
	size_t count = 0;

	for (const struct user *user = server->users; user; user = user->next)
		count += user->is_vmm == is_vmm;
	return count < server->capacity;
}

/* Those that it has may need nothing more. A new clone would, and is to start another server. */
static void retire_if_unsupplied(struct server *server)
{
	const struct fcvm_table *memory = &server->source.memory;

	if (!memory->supply || memory->supply->fetcher < 0 ||
	    fcvm_wait_fd(memory->supply->fetcher, POLLIN, 0) < 0)
		return;
	for (size_t i = 0; i < memory->layer_count; i++)
		if (fcvm_file_is_partial(memory->layers[i].fd, ""))
			fcvm_close(&server->runner_listener);
}

static int take_turn(struct server *server, struct fcvm_loop *loop, struct fcvm_error *err)
{
	bool has_runner = false, has_vmm = false, has_stranger = false;
	bool has_signal = false, was_rung = false;
	uint64_t rings;

	for (struct user *user = server->users; user; user = user->next)
		if (!user->is_vmm)
			fcvm_loop_watch(loop, &user->fd, POLLIN, note_leaving, user);
	if (has_room(server, false))
		fcvm_loop_watch(loop, &server->runner_listener, POLLIN, fcvm_loop_set_flag,
				&has_runner);
	if (has_room(server, true)) {
		fcvm_loop_watch(loop, &server->vmm_listener, POLLIN, fcvm_loop_set_flag, &has_vmm);
		fcvm_loop_watch(loop, &server->public_listener, POLLIN, fcvm_loop_set_flag,
				&has_stranger);
	}
	fcvm_loop_watch(loop, &server->signals, POLLIN, fcvm_loop_set_flag, &has_signal);
	fcvm_loop_watch(loop, &server->source.bell, POLLIN, fcvm_loop_set_flag, &was_rung);
	int r = fcvm_loop_turn(loop, working_set_expire(&server->working_set));

	if (r < 0 || (was_rung && eventfd_read(server->source.bell, &rings) < 0))
		return fcvm_fail_errno(err, "wait for events");
	if (server->source.failure == FCVM_UNSUPPLIED)
		return fcvm_supply_explain(server->source.memory.supply, err);
	if (server->source.failure < 0)
		return source_explain(server->source.failure, err);
	if (has_runner)
		retire_if_unsupplied(server);
	if (has_runner && server->runner_listener >= 0)
		server_add_runner(server,
				  fcvm_socket_accept(server->runner_listener, FCVM_PEER_USER, 0));
	if (has_vmm)
		add_vmm(server, fcvm_socket_accept(server->vmm_listener, FCVM_PEER_VMM, 0));
	/* Its mode says who may, since a jailer runs Firecracker as any user. */
	if (has_stranger && has_room(server, true))
		add_vmm(server, accept4(server->public_listener, NULL, NULL, SOCK_CLOEXEC));
	return has_signal ? obey_signal(server, err) : 0;
}

int server_run(struct server *server, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_loop_free) struct fcvm_loop loop = { 0 };

	while (count_users(server) > 0 || !server->ends_when_unused)
		if (take_turn(server, &loop, err) < 0)
			return abandon_users(server, err);
	fcvm_close(&server->runner_listener);
	working_set_end(&server->working_set);
	return 0;
}
