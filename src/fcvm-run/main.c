/* fcvm-run: starts or restores one VM, and supervises it until it ends. */
#include <signal.h>
#include <sys/stat.h>

#include "cli/process.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "control/keeper.h"
#include "core/io.h"
#include "front.h"
#include "options.h"
#include "runner.h"

/* Until the plan takes it. */
static int keeper = -1;

/* From then on, the runner says on --ready-fd how the start went. */
static bool has_plan;

static void prepare_process(void)
{
	const int kept[] = {
		keeper,
		(int)options.point_fd,
		(int)options.snapshot_fd,
		(int)options.ready_fd,
		(int)options.leash_fd,
		(int)options.record_fd,
		(int)options.stream_fds[STDIN_FILENO],
		(int)options.stream_fds[STDOUT_FILENO],
		(int)options.stream_fds[STDERR_FILENO],
	};

	fcvm_close_strays(kept, FCVM_COUNT(kept));
	umask(077);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	/* Each exec takes four descriptors. */
	cli_allow_many_files();
	/*
	 * This fails only for the leader of a process group, which its caller has set apart
	 * already.
	 */
	if (options.detach)
		setsid();
}

static int run(char **command, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_CLEANUP(plan_free) struct plan plan = PLAN_INIT;

	int r = options_complete(command, err);
	if (r < 0)
		return r;
	prepare_process();
	plan.network.keeper = fcvm_take_fd(&keeper);
	r = fcvm_store_open(&store, err) ?: plan_make(&store, &plan, err);
	if (r < 0)
		return r;
	/* The directory that it started in must stay free to unmount. */
	if (chdir("/") < 0)
		return fcvm_fail_errno(err, "leave the working directory");
	has_plan = true;
	if (!plan.is_attached || !cli_terminal_is_wanted(&plan.process))
		return runner_supervise(&store, &plan, (int)options.leash_fd);

	int leash = -1;

	r = front_split(&leash, err);
	if (leash >= 0)
		return runner_supervise(&store, &plan, leash);
	/* The network is the runner's, which may carry on. */
	fcvm_close(&plan.network.keeper);
	fcvm_close(&plan.cache.claim);
	fcvm_close(&plan.mounts.stage.fd);
	has_plan = r >= 0;
	return r;
}

static const struct cli_command command = {
	.operands = "(--image IMAGE | --snapshot TAG | --server PID | --point-fd FD | --bare) [--] "
		    "[COMMAND...]",
	.summary = "Run one VM until its workload ends. In a clone, run COMMAND and then end.",
	.options = option_table,
	.max_operands = CLI_ANY_NUMBER,
	.run = run,
};

int main(int argc, char **argv)
{
	(void)argc;
	keeper = network_find_keeper();
	int status =
		cli_main("fcvm-run", (const struct cli_command *const[]){ &command, NULL }, argv);

	/* After a bad option too, the ports must be free when the caller goes on. */
	fcvm_keeper_dismiss(&keeper, true);
	if (status != 0 && !has_plan)
		cli_announce_failure((int)options.ready_fd, status);
	return status;
}
