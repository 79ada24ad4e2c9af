#include "confine/intercept.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <linux/seccomp.h>

#include "confine/filters.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/passing.h"

/* It brought SECCOMP_ADDFD_FLAG_SEND. */
#define OLDEST_KERNEL "5.14"

/* Returns the listener. */
static int load_filter(void)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0)
		return -1;
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
			    &fcvm_filter_exclusive_open);
}

bool fcvm_intercept_is_possible(void)
{
	struct utsname kernel;
	int status = -1;

	if (uname(&kernel) < 0 || strverscmp(kernel.release, OLDEST_KERNEL) < 0)
		return false;
	if (prctl(PR_GET_SECCOMP) == SECCOMP_MODE_DISABLED)
		return true;
	/* All of a process's filters can have only one listener, and only a trial shows if one has.
	 */
	pid_t trial = fork();

	if (trial == 0)
		_exit(load_filter() < 0);
	return trial > 0 && TEMP_FAILURE_RETRY(waitpid(trial, &status, 0)) == trial && status == 0;
}

int fcvm_intercept_install(int socket)
{
	FCVM_AUTO_CLOSE int listener = load_filter();
	const struct fcvm_buffer byte = { .data = (uint8_t[]){ 0 }, .length = 1 };

	if (listener < 0)
		return -1;
	return fcvm_socket_send(socket, &byte, &(struct fcvm_passed_fds){ { listener }, 1 });
}

static int await_child(int fd, int pidfd, int64_t deadline_ms)
{
	struct pollfd awaited[] = { { fd, POLLIN }, { pidfd, POLLIN } };
	long ready =
		TEMP_FAILURE_RETRY(poll(awaited, FCVM_COUNT(awaited), fcvm_ms_until(deadline_ms)));

	if (ready <= 0)
		return ready < 0 ? fcvm_errno() : -ETIMEDOUT;
	return awaited[0].revents & POLLIN ? 0 : -ESRCH;
}

static int receive_listener(int socket, int pidfd, int64_t deadline_ms)
{
	FCVM_CLEANUP(fcvm_passed_fds_close) struct fcvm_passed_fds passed = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer byte = { 0 };

	int r = await_child(socket, pidfd, deadline_ms);
	if (r < 0)
		return r;
	ssize_t count = fcvm_socket_receive(socket, &byte, &passed);

	if (count <= 0)
		return count < 0 ? (int)count : -ESRCH;
	/* The kernel drops a descriptor for which there is no room. */
	return passed.count > 0 ? fcvm_take_fd(&passed.fds[0]) : -EMFILE;
}

static int answer_call(int listener, int fd)
{
	struct seccomp_notif call = { 0 };

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
		return fcvm_errno();
	struct seccomp_notif_addfd answer = {
		.id = call.id,
		.flags = SECCOMP_ADDFD_FLAG_SEND,
		.srcfd = (unsigned)fd,
		.newfd_flags = O_CLOEXEC,
	};

	return ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &answer) < 0 ? fcvm_errno() : 0;
}

int fcvm_intercept_answer(int socket, int pidfd, int fd, int64_t deadline_ms)
{
	FCVM_AUTO_CLOSE int listener = receive_listener(socket, pidfd, deadline_ms);
	int r;

	if (listener < 0)
		return listener;
	/* A signal makes the child withdraw its call, and then make it again. */
	do
		r = await_child(listener, pidfd, deadline_ms) ?: answer_call(listener, fd);
	while (r == -ENOENT);
	return r;
}
