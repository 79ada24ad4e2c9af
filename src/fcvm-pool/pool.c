#include "pool.h"

#include <signal.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "claims.h"
#include "cli/process.h"
#include "cli/report.h"
#include "control/claim.h"
#include "control/socket.h"
#include "core/io.h"

static int open_signals(struct fcvm_error *err)
{
	sigset_t wanted;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&wanted);
	sigaddset(&wanted, SIGCHLD);
	sigaddset(&wanted, SIGHUP);
	sigaddset(&wanted, SIGINT);
	sigaddset(&wanted, SIGTERM);
	sigprocmask(SIG_BLOCK, &wanted, NULL);
	int fd = signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC);

	return fd < 0 ? fcvm_fail_errno(err, "wait for signals") : fd;
}

int pool_prepare(struct pool *pool, struct fcvm_error *err)
{
	fcvm_close_strays(NULL, 0);
	cli_allow_many_files();
	pool->signals = open_signals(err);
	return MIN(pool->signals, 0) ?: fcvm_store_open(&pool->store, err);
}

int pool_listen(struct pool *pool, int home, struct fcvm_error *err)
{
	pool->listener = home < 0 ? home : fcvm_socket_listen(home, FCVM_POOL_SOCKET);
	return pool->listener < 0 ? fcvm_fail_code(err, pool->listener, "listen for claims") : 0;
}

static int open_pool(struct pool *pool, size_t size, struct fcvm_error *err)
{
	/* These are about this process, and not about the members. */
	unsetenv("FCVM_LOG");
	unsetenv("NOTIFY_SOCKET");
	fcvm_claim_list_settings(environ, !pool->is_for_pods, &pool->settings);
	return members_open(&pool->members, &pool->store, &pool->chain, size, err);
}

static void close_pool(struct pool *pool)
{
	fcvm_close(&pool->listener);
	members_close(&pool->members);
}

/* The server's own end is left for later. */
static void reap_members(const struct pool *pool)
{
	for (siginfo_t end = { 0 }; waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) == 0 &&
				    end.si_pid != 0 && end.si_pid != pool->server.pid;
	     end.si_pid = 0)
		waitpid(end.si_pid, NULL, 0);
}

/* Without the members, the server waits only for clones that somebody has. */
static void take_signal(void *object, short events)
{
	struct pool *pool = object;
	struct signalfd_siginfo signal;

	(void)events;
	if (read(pool->signals, &signal, sizeof(signal)) < 0 || signal.ssi_signo == SIGCHLD)
		return;
	pool->stop_signal = (int)signal.ssi_signo;
}

static int take_turn(struct pool *pool, struct fcvm_loop *loop, bool *ret_has_ended,
		     struct fcvm_error *err)
{
	struct members *members = &pool->members;
	bool has_claim = false;

	fcvm_loop_watch(loop, &pool->signals, POLLIN, take_signal, pool);
	fcvm_loop_watch(loop, &pool->server.pidfd, POLLIN, fcvm_loop_set_flag, ret_has_ended);
	fcvm_loop_watch(loop, &pool->listener, POLLIN, fcvm_loop_set_flag, &has_claim);
	int r = fcvm_loop_turn(loop, members_watch(members, loop));
	if (r < 0)
		return fcvm_fail_code(err, r, "wait for events");
	if (pool->stop_signal) {
		close_pool(pool);
		pidfd_send_signal(pool->server.pidfd, pool->stop_signal, NULL, 0);
		*ret_has_ended |= pool->server.pidfd < 0;
		pool->stop_signal = 0;
	} else if (has_claim) {
		claims_serve(pool->listener, members, &pool->settings);
	}
	r = *ret_has_ended ? 0 : members_advance(members, err);
	reap_members(pool);
	if (r < 0 && pool->is_announced)
		cli_report("a member did not come up: %s", err->message);
	return pool->is_announced ? 0 : r;
}

int pool_run(struct pool *pool, size_t size, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_loop_free) struct fcvm_loop loop = { 0 };
	bool has_ended = false;

	int r = open_pool(pool, size, err);

	while (r == 0 && !has_ended) {
		r = take_turn(pool, &loop, &has_ended, err);
		if (r < 0 || pool->is_announced || pool->members.readied_count < size)
			continue;
		pool->is_announced = true;
		if (printf("%d\n", getpid()) < 0 || fflush(stdout) != 0)
			r = fcvm_fail_errno(err, "write to standard output");
	}
	close_pool(pool);
	return r;
}

void pool_free(struct pool *pool)
{
	fcvm_child_close(&pool->server);
	fcvm_list_free(&pool->chain);
	fcvm_list_free(&pool->settings);
	fcvm_store_close(&pool->store);
}
