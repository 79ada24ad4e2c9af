/*
 * fcvm-net: gives a VM a network namespace with a TAP device in it, then runs the next program.
 *
 * A child makes the namespace, and this process joins it only when all has gone well. There is no
 * way back out of a user namespace that turns out to be useless.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "cli/process.h"
#include "cli/report.h"
#include "control/keeper.h"
#include "keeper.h"
#include "namespace.h"
#include "request.h"

/* Returns the socket to the keeper. */
static int enter_network(pid_t *ret_keeper, struct fcvm_error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fcvm_fail_errno(err, "make a socket pair");
	FCVM_AUTO_CLOSE int fd = ends[0];

	*ret_keeper = fork();
	if (*ret_keeper == 0)
		keeper_run(ends[1]);
	fcvm_close(&ends[1]);
	FCVM_AUTO_CLOSE int pidfd = *ret_keeper < 0 ? -1 : pidfd_open(*ret_keeper, 0);

	if (pidfd < 0)
		return fcvm_fail_errno(err, "start the network's keeper");
	return fcvm_keeper_await(fd, err) ?: namespace_join(pidfd, err) ?: fcvm_take_fd(&fd);
}

static int set_up(struct fcvm_error *err)
{
	pid_t keeper = -1;
	int fd = enter_network(&keeper, err);
	char number[16];

	if (fd >= 0 && (setenv("FCVM_TAP", TAP_DEVICE, true) < 0 ||
			setenv("FCVM_UNPRIVILEGED_TAP", TAP_DEVICE, true) < 0))
		return fcvm_fail_memory(err);
	if (fd < 0 || request.mode == MODE_NONE) {
		int r = MIN(fd, 0);

		fcvm_close(&fd);
		if (keeper > 0 && r != -ETIMEDOUT)
			TEMP_FAILURE_RETRY(waitpid(keeper, NULL, 0));
		return r;
	}
	snprintf(number, sizeof(number), "%d", fd);
	if (fcntl(fd, F_SETFD, 0) < 0 || setenv(FCVM_KEEPER_VARIABLE, number, true) < 0)
		return fcvm_fail_errno(err, "pass the network on");
	return 0;
}

static int run(char **command, struct fcvm_error *err)
{
	int r = request_complete(err);
	if (r < 0)
		return r;
	unsetenv("FCVM_TAP");
	unsetenv(FCVM_KEEPER_VARIABLE);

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
	execvp(command[0], command);
	return fcvm_fail_errno(err, "run %s", command[0]);
}

static const struct cli_command command = {
	.operands = "PROGRAM [ARGUMENT...]",
	.summary = "Run PROGRAM in a network namespace that has a TAP device, $FCVM_TAP, for a VM.",
	.options = option_table,
	.min_operands = 1,
	.max_operands = CLI_ANY_NUMBER,
	.run = run,
};

int main(int argc, char **argv)
{
	(void)argc;
	request.ready_fd = -1;
	int status =
		cli_main("fcvm-net", (const struct cli_command *const[]){ &command, NULL }, argv);

	if (status != 0)
		cli_announce_failure((int)request.ready_fd, status);
	return status;
}
