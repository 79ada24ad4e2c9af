/* fcvm-run: starts or restores one VM, and supervises it until it ends. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "cli/report.h"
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
	/* This fails only for the leader of a process group, which its caller has set apart
	 * already. */
	if (options.detach)
		setsid();
}

static int run_vm(char **command, int *ready_fd, struct fcvm_error *err)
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
	return runner_supervise(&store, &plan, ready_fd);
}

static int run(char **command, struct fcvm_error *err)
{
	int ready_fd = (int)options.ready_fd;
	int status = run_vm(command, &ready_fd, err);

	/* The message comes first, since the caller may exit as soon as it reads this. */
	if (status < 0) {
		cli_report("%s", err->message);
		status = FCVM_EXIT_FAILURE;
	}
	if (ready_fd >= 0)
		dprintf(ready_fd, "failed %d\n", status);
	return status;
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
