#include "init.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "core/process.h"

/* A PID 1 takes the rest with it. Another must wait for those that were killed with its child. */
static _Noreturn void finish(int wait_status)
{
	bool was_killed = WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL;

	while (was_killed && getpid() != 1 && wait(NULL) > 0)
		continue;
	_exit(fcvm_status_of(wait_status));
}

static _Noreturn void supervise(pid_t child, const sigset_t *all)
{
	close_range(0, ~0U, 0);
	for (;;) {
		int number = sigwaitinfo(all, NULL), wait_status;

		if (number > 0 && number != SIGCHLD)
			kill(child, number);
		for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;)
			if (pid == child)
				finish(wait_status);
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
