#include "cli/task.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "core/io.h"

/* It comes through a pipe, since a parent that is confined too cannot wait for a process. */
struct outcome {
	int result;
	struct fcvm_error error;
};

int cli_task_start(cli_task_function *function, void *object, struct fcvm_error *err)
{
	struct outcome outcome = { 0 };
	pid_t parent = getpid();
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "make a pipe");
	FCVM_AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	pid_t pid = fork();

	if (pid != 0)
		return pid < 0 ? fcvm_fail_errno(err, "start a process") : fcvm_take_fd(&ours);
	if (prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL) == 0 && getppid() == parent) {
		outcome.result = function(object, &outcome.error);
		fcvm_write_all(theirs, &outcome, sizeof(outcome));
	}
	_exit(EXIT_SUCCESS);
}

int cli_task_finish(int task, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = task;
	struct outcome outcome;

	if (TEMP_FAILURE_RETRY(read(fd, &outcome, sizeof(outcome))) != sizeof(outcome))
		return fcvm_fail(err, -EIO, "a process that was doing a part of this was killed");
	if (outcome.result < 0)
		fcvm_error_set(err, "%.*s", (int)sizeof(outcome.error) - 1, outcome.error.message);
	return outcome.result;
}

int cli_task_run(cli_task_function *function, void *object, struct fcvm_error *err)
{
	int task = cli_task_start(function, object, err);

	return task < 0 ? task : cli_task_finish(task, err);
}
