#include "podman.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "boot.h"
#include "core/clock.h"
#include "core/io.h"
#include "core/passing.h"
#include "generation.h"
#include "names.h"
#include "nested.h"

#define NAME "workload"
#define LAUNCHER "/dev/fcvm-agent"
#define SOCKET "/run/fcvm-launch"
#define SOCKET_IN_CONTAINER "/dev/fcvm-launch"
#define ENVIRONMENT                                                                                \
	(char *[])                                                                                 \
	{                                                                                          \
		"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", NULL                           \
	}

static void make_command(bool is_privileged, struct fcvm_list *argv)
{
	static const char *const words[] = {
		"/usr/bin/podman",
		"run",
		"--detach",
		"--replace",
		"--name=" NAME,
		"--runtime=crun",
		"--cgroups=disabled", /* it stays in the one that the agent freezes */
		"--network=host",
		"--uts=host",
		"--no-hosts",
		"--dns=none",
		"--log-driver=none",
		"--cap-add=AUDIT_WRITE,NET_RAW,SYS_CHROOT", /* as on the small base */
		"--volume=" NAMES_DIR "/hostname:/etc/hostname",
		"--volume=" NAMES_DIR "/hosts:/etc/hosts",
		"--volume=" NAMES_DIR "/resolv.conf:/etc/resolv.conf",
		"--volume=" GENERATION_FILE ":" GENERATION_IN_CONTAINER ":ro",
		"--volume=/dev/pts:/dev/pts",
		"--volume=" FCVM_AGENT_PATH ":" LAUNCHER ":ro",
		"--volume=" SOCKET ":" SOCKET_IN_CONTAINER,
	};
	static const char *const last_words[] = { "--rootfs", CONTAINER_ROOT, LAUNCHER,
						  PODMAN_LAUNCH_OPTION };

	for (size_t i = 0; i < FCVM_COUNT(words); i++)
		fcvm_list_add(argv, words[i]);
	if (is_privileged)
		fcvm_list_add(argv, "--privileged");
	else if (nested_is_possible())
		fcvm_list_add(argv, "--device=" KVM_DEVICE);
	for (size_t i = 0; i < FCVM_COUNT(last_words); i++)
		fcvm_list_add(argv, last_words[i]);
}

/* Leaves what it printed in `output`. */
static int run_to_end(char *const *argv, struct fcvm_buffer *output, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int file = memfd_create("output", MFD_CLOEXEC);
	pid_t pid = file < 0 || !argv ? -1 : fork();
	int wait_status = 0;

	if (pid == 0 && dup2(file, STDOUT_FILENO) >= 0 && dup2(file, STDERR_FILENO) >= 0)
		execve(argv[0], argv, ENVIRONMENT);
	if (pid == 0)
		_exit(FCVM_EXIT_NOT_FOUND);
	if (pid < 0 || waitpid(pid, &wait_status, 0) < 0)
		return fcvm_fail_errno(err, "start Podman");
	lseek(file, 0, SEEK_SET);
	fcvm_read_to_end(file, FCVM_MIB, output);
	const char *text = fcvm_buffer_text(output) ?: "",
		   *complaint = strstr(text, "Error: ") ?: text;

	if (wait_status == 0)
		return 0;
	return fcvm_fail(err, -EIO, "Podman failed with status %d: %.*s",
			 fcvm_status_of(wait_status), (int)strcspn(complaint, "\n"), complaint);
}

/* Returns a connection to the container's first process. */
static int start_container(bool is_privileged, struct fcvm_error *err)
{
	const struct sockaddr_un address = { AF_UNIX, SOCKET };
	FCVM_AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	FCVM_AUTO_BUFFER struct fcvm_buffer output = { 0 };
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };

	unlink(SOCKET);
	if (listener < 0 ||
	    bind(listener, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, 1) < 0)
		return fcvm_fail_errno(err, "listen for the container");
	make_command(is_privileged, &argv);
	int r = argv.failed ? fcvm_fail_memory(err) : run_to_end(argv.items, &output, err);
	if (r < 0)
		return r;
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	return fd < 0 ? fcvm_fail_errno(err, "hear from the container") : fd;
}

/* Returns a pidfd of the container, which the agent gets too. */
static int hand_over(const struct launch *launch, int outcome_fd, struct fcvm_error *err)
{
	const struct fcvm_buffer byte = { (uint8_t *)"", 1 };
	const int *streams = launch->streams;
	FCVM_AUTO_CLOSE int fd = start_container(launch->is_privileged, err);
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (fd < 0)
		return fd;
	FCVM_AUTO_CLOSE int pidfd = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0
					    ? -1
					    : pidfd_open(peer.pid, 0);

	if (pidfd < 0 ||
	    fcvm_socket_send(launch->orders, &byte, &(struct fcvm_passed_fds){ { pidfd }, 1 }) <
		    0 ||
	    fcvm_socket_send(
		    fd, &byte,
		    &(struct fcvm_passed_fds){ { streams[0], streams[1], streams[2] }, 3 }) < 0 ||
	    fcvm_socket_send(fd, &byte,
			     &(struct fcvm_passed_fds){ { launch->orders, outcome_fd }, 2 }) < 0)
		return fcvm_fail_errno(err, "give the container its streams");
	return fcvm_take_fd(&pidfd);
}

_Noreturn void podman_run(const struct launch *launch, int outcome_fd)
{
	const int kept[] = { launch->orders, outcome_fd, launch->streams[0], launch->streams[1],
			     launch->streams[2] };
	struct fcvm_buffer output = { 0 };
	struct fcvm_error err;
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	fcvm_close_strays(kept, FCVM_COUNT(kept));
	int pidfd = hand_over(launch, outcome_fd, &err);

	if (pidfd >= 0) {
		fcvm_close_strays(&pidfd, 1);
		fcvm_wait_fd(pidfd, POLLIN, FCVM_NEVER);
	}
	/* Asked only now, since `podman wait` polls. */
	if (pidfd >= 0 &&
	    run_to_end((char *[]){ "/usr/bin/podman", "wait", NAME, NULL }, &output, &err) == 0)
		_exit((int)strtol(fcvm_buffer_text(&output) ?: "", NULL, 10));
	dprintf(STDERR_FILENO, "fcvm-agent: %s\n", err.message);
	_exit(FCVM_EXIT_FAILURE);
}

_Noreturn void podman_launch(void)
{
	const struct sockaddr_un address = { AF_UNIX, SOCKET_IN_CONTAINER };
	struct fcvm_passed_fds streams = { 0 }, others = { 0 };
	struct fcvm_process process = { 0 };
	struct fcvm_buffer ignored = { 0 };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    fcvm_socket_receive(fd, &ignored, &streams) <= 0 ||
	    fcvm_socket_receive(fd, &ignored, &others) <= 0)
		_exit(FCVM_EXIT_FAILURE);
	struct launch launch = {
		&process,
		LAUNCH_PODMANS_CONTAINER,
		.container = &process.container,
		.orders = others.fds[0],
		.streams = { streams.fds[0], streams.fds[1], streams.fds[2] },
	};

	launch_command(&launch, others.fds[1]);
}
