/* The VMM as a process: starting it, hearing from it, and its end. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "core/clock.h"
#include "core/io.h"
#include "vmm/driver.h"

#define MAX_ANSWER_SIZE FCVM_MIB
#define EXIT_WAIT_MS 2000

/* Firecracker grows its descriptor table to the limit at once, which takes time if that is huge. */
#define MAX_OPEN_FILES 1024

struct child {
	char *const *argv;
	int dirfd, console_fd, messages_fd, lifeline_fd;
	const int *fds;
	size_t fd_count;
};

/*
 * The kernel sends SIGKILL to our process group when the pipe's other end closes, however the
 * runner dies. Unlike PR_SET_PDEATHSIG, this does not depend on which thread started us.
 */
static int tie_to(int lifeline_fd)
{
	if (setsid() < 0 || fcntl(lifeline_fd, F_SETOWN, -getpid()) < 0 ||
	    fcntl(lifeline_fd, F_SETSIG, SIGKILL) < 0 || fcntl(lifeline_fd, F_SETFL, O_ASYNC) < 0)
		return -1;
	return fcntl(lifeline_fd, F_SETFD, 0);
}

static void become_vmm(const struct child *child)
{
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	struct rlimit files;
	sigset_t none;

	if (dup2(child->messages_fd, STDERR_FILENO) < 0 ||
	    dup2(child->console_fd, STDOUT_FILENO) < 0 || dup2(null, STDIN_FILENO) < 0 ||
	    tie_to(child->lifeline_fd) < 0 || fchdir(child->dirfd) < 0)
		return;
	for (size_t i = 0; i < child->fd_count; i++)
		fcntl(child->fds[i], F_SETFD, 0);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur > MAX_OPEN_FILES) {
		files.rlim_cur = MAX_OPEN_FILES;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execv(child->argv[0], child->argv);
}

int fcvm_vmm_spawn(struct fcvm_vmm *vmm, const struct fcvm_list *argv, const int *fds,
		   size_t fd_count, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int console_fd = fcvm_tail_open(&vmm->console);
	FCVM_AUTO_CLOSE int messages_fd = fcvm_tail_open(&vmm->messages);
	int lifeline[2];

	if (argv->failed)
		return fcvm_fail_memory(err);
	if (console_fd < 0 || messages_fd < 0 || pipe2(lifeline, O_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "make pipes for the VMM");
	FCVM_AUTO_CLOSE int lifeline_fd = lifeline[0];
	const struct child child = {
		argv->items, vmm->dirfd, console_fd, messages_fd, lifeline_fd, fds, fd_count,
	};

	vmm->lifeline = lifeline[1];
	vmm->pid = fork();
	if (vmm->pid == 0) {
		become_vmm(&child);
		dprintf(STDERR_FILENO, "cannot run %s: %s\n", child.argv[0],
			strerrordesc_np(errno));
		_exit(EXIT_FAILURE);
	}
	vmm->pidfd = vmm->pid < 0 ? -1 : pidfd_open(vmm->pid, 0);
	return vmm->pidfd < 0 ? fcvm_fail_errno(err, "start %s", child.argv[0]) : 0;
}

static void describe_end(struct fcvm_vmm *vmm, int wait_status, struct fcvm_error *how)
{
	FCVM_AUTO_LIST struct fcvm_list last = { 0 };
	const char *title = vmm->machine.driver->title;

	fcvm_tail_lines(&vmm->messages, 1, &last);
	if (WIFSIGNALED(wait_status))
		fcvm_error_set(how, "%s was killed by signal %d", title, WTERMSIG(wait_status));
	else if (WEXITSTATUS(wait_status) == 0)
		fcvm_error_set(how, "the guest crashed or shut down");
	else
		fcvm_error_set(how, "%s failed with status %d: %s", title, WEXITSTATUS(wait_status),
			       last.count > 0 ? last.items[0] : "it gave no reason");
}

void fcvm_vmm_kill(struct fcvm_vmm *vmm, struct fcvm_error *ret_how)
{
	int wait_status = 0;

	if (vmm->pid > 0) {
		kill(vmm->pid, SIGKILL);
		fcvm_close(&vmm->lifeline);
		TEMP_FAILURE_RETRY(waitpid(vmm->pid, &wait_status, 0));
		vmm->pid = 0;
	}
	fcvm_close(&vmm->pidfd);
	if (ret_how)
		describe_end(vmm, wait_status, ret_how);
}

int fcvm_vmm_lost(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	/* It closes its sockets on its way out, a moment before it has an exit status. */
	if (vmm->pidfd >= 0)
		fcvm_wait_fd(vmm->pidfd, POLLIN, fcvm_now_ms() + EXIT_WAIT_MS);
	fcvm_vmm_kill(vmm, err);
	return -EPIPE;
}

int fcvm_vmm_read_api(struct fcvm_vmm *vmm, int64_t deadline_ms, struct fcvm_error *err)
{
	if (fcvm_wait_fd(vmm->api_fd, POLLIN, deadline_ms) < 0 ||
	    vmm->api_input.length > MAX_ANSWER_SIZE) {
		/* A late answer would be taken for the next call's. */
		fcvm_vmm_kill(vmm, NULL);
		return fcvm_fail(err, -ETIMEDOUT, "%s does not answer", vmm->machine.driver->title);
	}
	if (fcvm_buffer_read(&vmm->api_input, vmm->api_fd, 4 * FCVM_KIB) <= 0)
		return fcvm_vmm_lost(vmm, err);
	return 0;
}

int fcvm_vmm_write_api(struct fcvm_vmm *vmm, struct fcvm_buffer *request, struct fcvm_error *err)
{
	if (request->failed)
		return fcvm_fail_memory(err);
	if (send(vmm->api_fd, request->data, request->length, MSG_NOSIGNAL) !=
	    (ssize_t)request->length)
		return fcvm_vmm_lost(vmm, err);
	return 0;
}
