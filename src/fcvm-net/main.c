/*
 * fcvm-net: gives a VM a network namespace with a TAP device in it, then runs the next program.
 *
 * A child makes the namespace, and this process joins it only when all has gone well. There is no
 * way back out of a user namespace that turns out to be useless.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "cli/process.h"
#include "cli/report.h"
#include "control/keeper.h"
#include "core/clock.h"
#include "core/io.h"
#include "keeper.h"
#include "namespace.h"
#include "request.h"
#include "store/snapshot.h"

#define KEEPER_EXIT_LIMIT_MS 5000

/* Returns the socket to the keeper. */
static int enter_network(int *ret_pidfd, struct fcvm_error *err)
{
	int ends[2];

	int r = fcvm_keeper_pair(ends, err);
	if (r < 0)
		return r;
	FCVM_AUTO_CLOSE int fd = ends[0];
	pid_t keeper = fork();

	if (keeper == 0)
		keeper_run(ends[1]);
	fcvm_close(&ends[1]);
	fcvm_close(&request.secrets.values);
	*ret_pidfd = keeper < 0 ? -1 : pidfd_open(keeper, 0);
	if (*ret_pidfd < 0)
		return fcvm_fail_errno(err, "start the network's keeper");
	return fcvm_keeper_await(fd, err) ?: namespace_join(*ret_pidfd, err) ?: fcvm_take_fd(&fd);
}

/*
 * It ends when its socket closes. One that has to be killed is left for init to collect. Returns
 * the negative errno with which it has failed, or 0.
 */
static int collect_keeper(int pidfd)
{
	siginfo_t end = { 0 };

	if (fcvm_wait_fd(pidfd, POLLIN, fcvm_now_ms() + KEEPER_EXIT_LIMIT_MS) < 0)
		pidfd_send_signal(pidfd, SIGKILL, NULL, 0);
	waitid(P_PIDFD, (id_t)pidfd, &end, WEXITED | WNOHANG);
	return end.si_code == CLD_EXITED ? -end.si_status : 0;
}

/* Leaves a descriptor to the next program. */
static int pass_on(const char *variable, int fd, struct fcvm_error *err)
{
	char number[16];

	snprintf(number, sizeof(number), "%d", fd);
	if (fcntl(fd, F_SETFD, 0) < 0 || setenv(variable, number, true) < 0)
		return fcvm_fail_errno(err, "set %s", variable);
	return 0;
}

static int set_up(struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int keeper = -1;
	int fd = enter_network(&keeper, err), r = MIN(fd, 0);

	if (fd >= 0 && (setenv("FCVM_TAP", TAP_DEVICE, true) < 0 ||
			setenv("FCVM_UNPRIVILEGED_TAP", TAP_DEVICE, true) < 0))
		return fcvm_fail_memory(err);
	if (fd >= 0 && request.mode != MODE_NONE)
		return pass_on(FCVM_KEEPER_VARIABLE, fd, err);
	fcvm_close(&fd);
	int cause = keeper >= 0 ? collect_keeper(keeper) : 0;

	return r < 0 ? cause ?: r : 0;
}

static int run(struct fcvm_spec *spec, char **command, struct fcvm_error *err)
{
	int r = request_complete(&spec->network, err);
	if (r < 0)
		return r;
	unsetenv("FCVM_TAP");
	unsetenv(FCVM_KEEPER_VARIABLE);
	unsetenv(FCVM_SNAPSHOT_VARIABLE);

	r = set_up(err);
	if (r < 0 && request.mode != MODE_NONE && request.is_optional) {
		cli_report("the VM gets no network: %s", err->message);
		request.mode = MODE_NONE;
		r = set_up(err);
	}
	if (r < 0 && (request.mode != MODE_NONE || request.needs_tap))
		return r;
	if (r < 0)
		cli_log("the VM gets no network card: %s", err->message);
	else
		cli_log("the network is %s", mode_name(request.mode));
	if (request.snapshot_fd >= 0 &&
	    pass_on(FCVM_SNAPSHOT_VARIABLE, request.snapshot_fd, err) < 0)
		return -EIO;
	execvp(command[0], command);
	return fcvm_fail_errno(err, "run %s", command[0]);
}

int main(int argc, char **argv)
{
	FCVM_AUTO_SPEC struct fcvm_spec spec = FCVM_SPEC_INIT;
	const struct cli_command command = {
		.operands = "PROGRAM [ARGUMENT...]",
		.summary = "Run PROGRAM in a network namespace that has a TAP device, $FCVM_TAP, "
			   "for a VM.\n"
			   "Without --network, that leads nowhere.",
		.options = option_table,
		.min_operands = 1,
		.max_operands = CLI_ANY_NUMBER,
		.run_spec = run,
		.takes = fcvm_is_for_network,
		.spec = &spec,
	};

	(void)argc;
	int status =
		cli_main("fcvm-net", (const struct cli_command *const[]){ &command, NULL }, argv);

	if (status != 0)
		cli_announce_failure((int)request.ready_fd, status);
	return status;
}
