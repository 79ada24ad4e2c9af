/* A pool of a snapshot's clones. It stands for their memory server, which is its child. */
#include <fcntl.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "child/program.h"
#include "commands.h"
#include "core/io.h"
#include "pool.h"
#include "store/server.h"

static const char *tag, *delivery;
static int64_t size;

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

static int add_program(const char *name, struct fcvm_list *argv, struct fcvm_error *err)
{
	int r = fcvm_add_companion(name, argv, err);
	if (r < 0)
		return r;
	fcvm_list_printf(argv, "--ready-fd=%d", FCVM_READY_FD);
	fcvm_list_printf(argv, "--server=%d", getpid());
	return 0;
}

/* They are clones of the server, which goes by this process's id. */
static int keep_clones(struct pool *pool, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int home = fcvm_server_find(&pool->store, getpid());

	int r = add_program("fcvm-net", &pool->chain, err);

	fcvm_list_add(&pool->chain, "--network=default");
	fcvm_list_add(&pool->chain, "--");
	if (r == 0)
		r = add_program("fcvm-run", &pool->chain, err);
	fcvm_list_add(&pool->chain, "--pooled");
	return r ?: pool_listen(pool, home, err) ?: pool_run(pool, (size_t)size, err);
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
	FCVM_CLEANUP(pool_free) struct pool pool = POOL_INIT;
	struct fcvm_error ignored;

	(void)operands;
	if (!tag || size == 0)
		return fcvm_fail(err, -EINVAL, "give --snapshot and --pool; see --help");
	int r = pool_prepare(&pool, err);
	if (r == 0)
		r = check_snapshot(&pool.store, err) ?: start_server(&pool, err);
	if (r > 0)
		r = keep_clones(&pool, err);
	if (r < 0 && pidfd_send_signal(pool.server.pidfd, SIGTERM, NULL, 0) == 0)
		await_server(&pool, &ignored);
	return r ?: await_server(&pool, err);
}

static const struct fcvm_option options[] = {
	{ "snapshot", "TAG", "serve this snapshot", fcvm_as_text, &tag },
	{ "pool", "COUNT", "keep this many clones ready", fcvm_as_number, &size, 1,
	  FCVM_MAX_POOL_SIZE },
	{ "memory", "DELIVERY", "shared or uffd", fcvm_as_text, &delivery },
	{ 0 },
};

const struct cli_command serve_command = {
	"serve", "", "Serve a snapshot, and keep clones of it ready. Print this process's id then.",
	options, 0,  0,
	serve,
};
