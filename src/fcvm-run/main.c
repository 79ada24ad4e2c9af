/* fcvm-run: starts or restores one VM, and supervises it until it ends. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "cli/report.h"
#include "cli/terminal.h"
#include "front.h"
#include "options.h"
#include "runner.h"

/* A descriptor that leaked in would be held, and perhaps waited for, as long as the VM runs. */
static void close_stray_descriptors(int keep)
{
	if (keep > 3)
		close_range(3, (unsigned)keep - 1, 0);
	close_range(keep >= 3 ? (unsigned)keep + 1 : 3, ~0U, 0);
}

static void prepare_process(void)
{
	struct rlimit files;

	close_stray_descriptors((int)options.ready_fd);
	umask(077);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	/* Each exec takes four descriptors. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	/*
	 * This fails only for the leader of a process group, which its caller has set apart
	 * already.
	 */
	if (options.detach)
		setsid();
}

static int run_vm(char **command, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_CLEANUP(plan_free) struct plan plan = PLAN_INIT;

	int r = options_complete(command, err);
	if (r < 0)
		return r;
	prepare_process();
	r = fcvm_store_open(&store, err) ?: plan_make(&store, &plan, err);
	if (r < 0)
		return r;
	/* The directory that it started in must stay free to unmount. */
	if (chdir("/") < 0)
		return fcvm_fail_errno(err, "leave the working directory");
	if (!plan.is_attached || !cli_terminal_is_wanted(&plan.process))
		return runner_supervise(&store, &plan, -1);

	int leash = -1;

	r = front_split(&leash, err);
	return leash < 0 ? r : runner_supervise(&store, &plan, leash);
}

static int run(char **command, struct fcvm_error *err)
{
	int status = run_vm(command, err);

	if (status >= 0)
		return status;
	cli_report("%s", err->message);
	caller_announce_failure((int)options.ready_fd, FCVM_EXIT_FAILURE);
	return FCVM_EXIT_FAILURE;
}

static const struct cli_command command = {
	.operands = "(--image IMAGE | --snapshot TAG) [--] [COMMAND...]",
	.summary = "Run one VM until its workload ends. In a clone, run COMMAND and then end.",
	.options = option_table,
	.max_operands = CLI_ANY_NUMBER,
	.run = run,
};

int main(int argc, char **argv)
{
	(void)argc;
	return cli_main("fcvm-run", (const struct cli_command *const[]){ &command, NULL }, argv);
}
