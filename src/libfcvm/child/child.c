#include "child/child.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <linux/sched.h>

#include "core/clock.h"
#include "core/io.h"

#define EXIT_WAIT_MS 2000

/* Freeing a large guest's memory takes a while. A process stuck in a file system never ends. */
#define DEATH_LIMIT_MS 60000

/*
 * The kernel sends SIGKILL to our process group when the pipe's other end closes, however the
 * parent dies. Unlike PR_SET_PDEATHSIG, this does not depend on which thread started us.
 */
static int tie_to(int lifeline)
{
	if (setsid() < 0 || fcntl(lifeline, F_SETOWN, -getpid()) < 0 ||
	    fcntl(lifeline, F_SETSIG, SIGKILL) < 0 || fcntl(lifeline, F_SETFL, O_ASYNC) < 0)
		return -1;
	return fcntl(lifeline, F_SETFD, 0);
}

/* Fails as a system call does. */
static int settle_in(const struct fcvm_child_plan *plan, int messages, int lifeline, int gate)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	struct rlimit files;
	sigset_t none;
	char byte;

	if (dup2(messages, STDERR_FILENO) < 0 ||
	    dup2(plan->input ? *plan->input : null, STDIN_FILENO) < 0 ||
	    dup2(plan->output ? *plan->output : null, STDOUT_FILENO) < 0 || tie_to(lifeline) < 0 ||
	    (plan->directory ? fchdir(*plan->directory) : chdir("/")) < 0)
		return -1;
	for (size_t i = 0; i < plan->fd_count; i++)
		fcntl(plan->fds[i], F_SETFD, 0);
	if (plan->max_open_files > 0 && getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = MIN(files.rlim_cur, plan->max_open_files);
		setrlimit(RLIMIT_NOFILE, &files);
	}
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (gate >= 0 && read(gate, &byte, 1) != 1)
		return -1;
	return plan->prepare ? plan->prepare(plan->context) : 0;
}

static _Noreturn void become_program(const struct fcvm_child_plan *plan, int messages, int lifeline,
				     int gate)
{
	const char *program = plan->argv->items[0];
	char *nothing[] = { NULL };
	struct fcvm_error why;

	if (settle_in(plan, messages, lifeline, gate) < 0) {
		fcvm_error_set_code(&why, fcvm_errno(), "prepare for %s", program);
	} else if (!plan->jail || fcvm_jail_enter(plan->jail, &why) >= 0) {
		execve(program, plan->argv->items,
		       plan->jail ? plan->jail->environment.items ?: nothing : environ);
		fcvm_error_set_code(&why, fcvm_errno(), "cannot run %s", program);
	}
	fcvm_write_all(STDERR_FILENO, why.message, strlen(why.message));
	_exit(EXIT_FAILURE);
}

/* Moving a process that exists would wait for every CPU, for milliseconds. */
static pid_t fork_into(int cgroup)
{
	struct clone_args wish = {
		.flags = CLONE_INTO_CGROUP,
		.exit_signal = SIGCHLD,
		.cgroup = (unsigned)cgroup,
	};
	pid_t pid = (pid_t)syscall(SYS_clone3, &wish, sizeof(wish));

	if (pid >= 0 || (errno != ENOSYS && errno != EPERM))
		return pid;
	/* Containers' filters refuse that call. */
	pid = fork();
	if (pid == 0 && fcvm_write_setting(cgroup, "cgroup.procs", "0") < 0)
		_exit(EXIT_FAILURE);
	return pid;
}

/* Returns the end to read from. */
static int open_pipe(int *ret_write_end)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	*ret_write_end = ends[1];
	return ends[0];
}

int fcvm_child_start(struct fcvm_child *child, const struct fcvm_child_plan *plan,
		     struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int messages = fcvm_tail_open(&child->messages);
	FCVM_AUTO_CLOSE int lifeline = open_pipe(&child->lifeline);
	FCVM_AUTO_CLOSE int gate = plan->is_held ? open_pipe(&child->gate) : -1;

	if (plan->argv->failed ||
	    (plan->jail && (plan->jail->places.failed || plan->jail->environment.failed)))
		return fcvm_fail_memory(err);
	const char *program = plan->argv->items[0];

	if (messages < 0 || lifeline < 0 || (plan->is_held && gate < 0))
		return fcvm_fail_errno(err, "make pipes for %s", program);
	child->pid = plan->cgroup ? fork_into(*plan->cgroup) : fork();
	if (child->pid == 0) {
		fcvm_close(&child->gate);
		become_program(plan, messages, lifeline, gate);
	}
	child->pidfd = child->pid < 0 ? -1 : pidfd_open(child->pid, 0);
	return child->pidfd < 0 ? fcvm_fail_errno(err, "start %s", program) : 0;
}

void fcvm_child_release(struct fcvm_child *child)
{
	fcvm_write_all(child->gate, "", 1);
	fcvm_close(&child->gate);
}

void fcvm_child_await_end(const struct fcvm_child *child)
{
	if (child->pidfd >= 0)
		fcvm_wait_fd(child->pidfd, POLLIN, fcvm_now_ms() + EXIT_WAIT_MS);
}

int fcvm_child_kill(struct fcvm_child *child)
{
	int wait_status = 0;

	if (child->pid > 0) {
		if (child->pidfd >= 0)
			pidfd_send_signal(child->pidfd, SIGKILL, NULL, 0);
		else
			kill(child->pid, SIGKILL);
		fcvm_close(&child->lifeline);
		if (child->pidfd >= 0 && fcvm_wait_fd(child->pidfd, POLLIN,
						      fcvm_now_ms() + DEATH_LIMIT_MS) == -ETIMEDOUT)
			wait_status = W_EXITCODE(0, SIGKILL);
		else
			TEMP_FAILURE_RETRY(waitpid(child->pid, &wait_status, 0));
		child->pid = 0;
	}
	fcvm_close(&child->pidfd);
	return wait_status;
}

void fcvm_child_describe_end(struct fcvm_child *child, const char *title, int wait_status,
			     struct fcvm_error *ret_how)
{
	FCVM_AUTO_LIST struct fcvm_list last = { 0 };

	fcvm_tail_lines(&child->messages, 1, &last);
	/* One that aborts has said why. */
	if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGABRT && last.count > 0)
		fcvm_error_set(ret_how, "%s aborted: %s", title, last.items[0]);
	else if (WIFSIGNALED(wait_status))
		fcvm_error_set(ret_how, "%s was killed by signal %d", title, WTERMSIG(wait_status));
	else
		fcvm_error_set(ret_how, "%s failed with status %d: %s", title,
			       WEXITSTATUS(wait_status),
			       last.count > 0 ? last.items[0] : "it gave no reason");
}

void fcvm_child_close(struct fcvm_child *child)
{
	fcvm_child_kill(child);
	fcvm_close(&child->lifeline);
	fcvm_close(&child->gate);
	fcvm_tail_close(&child->messages);
}
