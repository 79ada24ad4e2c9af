/* The pool's own process. It stands for a memory server, which is its child. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "child/child.h"
#include "child/program.h"
#include "claims.h"
#include "cli/process.h"
#include "cli/report.h"
#include "commands.h"
#include "control/claim.h"
#include "control/socket.h"
#include "core/clock.h"
#include "core/io.h"
#include "store/server.h"

static const char *tag, *delivery;
static int64_t size;

struct pool {
	struct fcvm_store store;
	struct fcvm_child server;
	struct members members;
	struct fcvm_list settings;
	int signals, listener;
	int stop_signal; /* that has just come */
	bool is_announced;
};

/* A member is made before anyone knows whose it will be. */
static int check_snapshot(const struct fcvm_store *store, struct fcvm_error *err)
{
	FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = FCVM_SNAPSHOT_INIT;

	int r = fcvm_snapshot_open(store, tag, &snapshot, err);
	if (r < 0)
		return r;
	const cJSON *config = fcvm_json_get(snapshot.record, "config");
	const cJSON *network = fcvm_json_get(config, "network");
	const char *obstacle = NULL;

	if (fcvm_json_flag(config, "bare"))
		obstacle = "it is from `fcvm boot`, and has no container to hold back";
	else if (fcvm_json_number(snapshot.record, "link_version") < FCVM_LINK_VERSION_WITH_PAUSES)
		obstacle = "its agent is from fcvm 0.2; take it again of a new VM";
	else if (cJSON_GetArraySize(fcvm_json_get(network, "secrets")) > 0)
		obstacle = "each of its clones takes its secrets from its own caller";
	else if (*fcvm_json_text(network, "name") && !fcvm_json_flag(snapshot.record, "imported"))
		obstacle = "its clones join a named network, whose other members would find them";
	return obstacle ? fcvm_fail(err, -ENOTSUP, "snapshot %s cannot have a pool: %s", tag,
				    obstacle)
			: 0;
}

/* Its messages are the user's. If this process is killed, it stops after the claimed clones. */
static int prepare_server(void *messages)
{
	return prctl(PR_SET_PDEATHSIG, SIGTERM) ?: dup2(*(int *)messages, STDERR_FILENO);
}

/* Returns 1 once it is ready, and 0 if it has ended and said why. */
static int start_server(struct pool *pool, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *program = fcvm_find_companion("fcvm-uffd");
	FCVM_AUTO_CLOSE int messages = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), ready = -1;
	FCVM_AUTO_CLOSE int output = fcvm_open_socket_pair(SOCK_STREAM, &ready);
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	const struct fcvm_child_plan plan = { &argv, .output = &output, .prepare = prepare_server,
					      .context = &messages };
	char line[32];

	if (!program || output < 0 || setenv("FCVM_BASE_DIR", pool->store.path, true) < 0)
		return fcvm_fail_errno(err, "start fcvm-uffd");
	fcvm_list_add(&argv, program);
	fcvm_list_printf(&argv, "--snapshot=%s", tag);
	fcvm_list_printf(&argv, "--known-as=%d", getpid());
	if (delivery)
		fcvm_list_printf(&argv, "--memory=%s", delivery);
	int r = fcvm_child_start(&pool->server, &plan, err);

	fcvm_close(&output);
	return r ?: read(ready, line, sizeof(line)) > 0;
}

static int open_pool(struct pool *pool, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int home = fcvm_server_find(&pool->store, getpid());

	pool->listener = home < 0 ? home : fcvm_socket_listen(home, FCVM_POOL_SOCKET);
	if (pool->listener < 0)
		return fcvm_fail_code(err, pool->listener, "listen for claims");
	/* These are about this process, and not about the members. */
	unsetenv("FCVM_LOG");
	unsetenv("NOTIFY_SOCKET");
	fcvm_claim_list_settings(environ, &pool->settings);
	return members_open(&pool->members, &pool->store, (size_t)size, err);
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

static int run_pool(struct pool *pool, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_loop_free) struct fcvm_loop loop = { 0 };
	bool has_ended = false;

	int r = open_pool(pool, err);

	while (r == 0 && !has_ended) {
		r = take_turn(pool, &loop, &has_ended, err);
		if (r < 0 || pool->is_announced || pool->members.readied_count < (size_t)size)
			continue;
		pool->is_announced = true;
		if (printf("%d\n", getpid()) < 0 || fflush(stdout) != 0)
			r = fcvm_fail_errno(err, "write to standard output");
	}
	close_pool(pool);
	return r;
}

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

static int await_server(struct pool *pool, struct fcvm_error *err)
{
	fcvm_child_await_end(&pool->server);
	int status = fcvm_child_kill(&pool->server);

	return WIFEXITED(status) ? WEXITSTATUS(status)
				 : fcvm_fail(err, -EPIPE, "fcvm-uffd was killed by signal %d",
					     WTERMSIG(status));
}

static int serve(char **operands, struct fcvm_error *err)
{
	struct pool pool = { FCVM_STORE_INIT, FCVM_CHILD_INIT, .listener = -1 };
	struct fcvm_error ignored;

	(void)operands;
	if (!tag || size == 0)
		return fcvm_fail(err, -EINVAL, "give --snapshot and --pool; see --help");
	fcvm_close_strays(NULL, 0);
	cli_allow_many_files();
	pool.signals = open_signals(err);
	int r = MIN(pool.signals, 0) ?: fcvm_store_open(&pool.store, err);
	if (r == 0)
		r = check_snapshot(&pool.store, err) ?: start_server(&pool, err);
	if (r > 0)
		r = run_pool(&pool, err);
	if (r < 0 && pidfd_send_signal(pool.server.pidfd, SIGTERM, NULL, 0) == 0)
		await_server(&pool, &ignored);
	if (r == 0)
		r = await_server(&pool, err);
	fcvm_child_close(&pool.server);
	fcvm_list_free(&pool.settings);
	fcvm_store_close(&pool.store);
	return r;
}

static const struct fcvm_option options[] = {
	{ "snapshot", "TAG", "serve this snapshot", fcvm_as_text, &tag },
	{ "pool", "COUNT", "keep this many clones ready", fcvm_as_number, &size, 1, MAX_MEMBERS },
	{ "memory", "DELIVERY", "shared or uffd", fcvm_as_text, &delivery },
	{ 0 },
};

const struct cli_command serve_command = {
	"serve", "", "Serve a snapshot, and keep clones of it ready. Print this process's id then.",
	options, 0,  0,
	serve,
};
