#include "init.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "core/process.h"

/* Its value is the signal to pass on. */
#define RELAY_SIGNAL SIGRTMAX

/* For the next of those that were killed. One that has moved to another cgroup never comes. */
#define KILLED_PATIENCE_S 2

void init_relay(pid_t init, int number)
{
	sigqueue(init, RELAY_SIGNAL, (union sigval){ .sival_int = number });
}

void init_signal_command(pid_t command, int number)
{
	/* As a terminal would, or a shell would go on waiting for its child after a ^C. */
	bool is_for_group = number == SIGINT || number == SIGQUIT || number == SIGHUP;

	if (!is_for_group || kill(-command, number) < 0)
		kill(command, number);
}

static _Noreturn void supervise(pid_t child, const sigset_t *all)
{
	int status = -1;
	bool awaits_all = false;

	close_range(0, ~0U, 0);
	for (;;) {
		const struct timespec patience = { awaits_all ? KILLED_PATIENCE_S : 0 };
		siginfo_t info;
		int number = sigtimedwait(all, &info, status < 0 ? NULL : &patience), wait_status;
		pid_t pid;

		if (number < 0 && errno == EAGAIN)
			_exit(status);
		if (number == RELAY_SIGNAL && info.si_code == SI_QUEUE) {
			number = info.si_value.sival_int;
			awaits_all |= number == SIGKILL;
		}
		if (number > 0 && number != SIGCHLD && status < 0) {
			if (getpid() == 1)
				kill(child, number);
			else
				init_signal_command(child, number);
		}
		while ((pid = waitpid(-1, &wait_status, WNOHANG)) > 0)
			if (pid == child)
				status = fcvm_status_of(wait_status);
		if (pid < 0)
			_exit(status);
	}
}

int init_fork(bool has_terminal, struct fcvm_error *err)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	pid_t child = prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL) ?: fork();

	if (child > 0)
		supervise(child, &all);
	/* In a group of its own, the command gets a ^C from the terminal alone, and not twice. */
	if (child < 0 || setpgid(0, 0) < 0 ||
	    (has_terminal && tcsetpgrp(STDIN_FILENO, getpid()) < 0))
		return fcvm_fail_errno(err, "start the command under init");
	return 0;
}
