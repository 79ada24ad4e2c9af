#include "init.h"

#include <signal.h>
#include <sys/wait.h>

#include "core/process.h"

static _Noreturn void supervise(pid_t child, const sigset_t *all)
{
	close_range(0, ~0U, 0);
	for (;;) {
		int number = sigwaitinfo(all, NULL), wait_status;

		if (number > 0 && number != SIGCHLD)
			kill(child, number);
		for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;)
			if (pid == child)
				_exit(fcvm_status_of(wait_status));
	}
}

int init_fork(bool has_terminal, struct fcvm_error *err)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	pid_t child = fork();

	if (child > 0)
		supervise(child, &all);
	/* In a group of its own, the command gets a ^C from the terminal alone, and not twice. */
	if (child < 0 || setpgid(0, 0) < 0 ||
	    (has_terminal && tcsetpgrp(STDIN_FILENO, getpid()) < 0))
		return fcvm_fail_errno(err, "start the command under init");
	return 0;
}
