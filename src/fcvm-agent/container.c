#include "container.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "cgroup.h"
#include "core/io.h"
#include "core/passing.h"
#include "launch.h"
#include "modules.h"
#include "syscall_filter.h"
#include "volumes.h"

static enum launch_place place;
static struct spawned first; /* or under Podman, the process that stands for it */
static int pidfd = -1, orders = -1;
static struct fcvm_process workload;

static int await_podman(struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer ignored = { 0 };
	struct fcvm_passed_fds passed = { 0 };

	if (fcvm_socket_receive(orders, &ignored, &passed) <= 0 || passed.count != 1)
		return fcvm_fail(err, -EIO, "Podman could not make the container");
	pidfd = passed.fds[0];
	return 0;
}

static int stand_by(bool privileged, struct fcvm_error *err)
{
	struct fcvm_process piped = { .flags = FCVM_PROCESS_STDIN };
	struct launch launch = { &piped, place, .is_privileged = privileged };
	int ends[2];
	char ready;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fcvm_fail_errno(err, "make a socket pair");
	launch.orders = ends[1];
	orders = ends[0];
	int r = spawn_process(&launch, &first, &pidfd, err);

	close(ends[1]);
	if (r == 0 && place == LAUNCH_PODMANS_CONTAINER)
		r = await_podman(err);
	/* If it has died instead, that is reported as the workload's end. */
	if (r == 0 && read(orders, &ready, 1) < 0)
		return fcvm_fail_errno(err, "prepare the container");
	return r;
}

int container_prepare(bool by_podman, struct fcvm_error *err)
{
	place = by_podman ? LAUNCH_PODMANS_CONTAINER : LAUNCH_NEW_CONTAINER;
	syscall_filter_use_jit(by_podman);
	return stand_by(false, err);
}

static void dismiss(void)
{
	kill(first.pid, SIGKILL);
	pidfd_send_signal(pidfd, SIGKILL, NULL, 0);
	waitpid(first.pid, NULL, 0);
	spawned_close(&first);
	fcvm_close(&pidfd);
	fcvm_close(&orders);
}

/* The VM ends with the workload, so its end need not wait for these to be taken apart. */
static void keep_namespaces(void)
{
	static const char *const kinds[] = { "mnt", "ipc" };
	char path[64];

	for (size_t i = 0; i < FCVM_COUNT(kinds); i++) {
		snprintf(path, sizeof(path), "/proc/%d/ns/%s", first.pid, kinds[i]);
		open(path, O_RDONLY | O_CLOEXEC);
	}
}

int container_start(struct fcvm_process *process, struct fcvm_bytes fields, struct spawned *ret,
		    struct fcvm_error *err)
{
	int terminal_number = -1, r = 0;

	if (container_workload())
		return fcvm_fail(err, -EEXIST, "the container has started already");
	workload = *process;
	*process = (struct fcvm_process){ 0 };
	if (workload.flags & FCVM_PROCESS_PRIVILEGED) {
		modules_offer_spare();
		syscall_filter_use_jit(true);
		dismiss();
		r = stand_by(true, err);
	} else if (place == LAUNCH_NEW_CONTAINER && cgroup_is_small()) {
		/* Nothing in this guest can ask for a module any more. */
		cgroup_add_memory(modules_discard());
	}
	if (r < 0)
		return r;
	if (!(workload.flags & FCVM_PROCESS_STDIN))
		fcvm_close(&first.streams[STDIN_FILENO]);
	if ((workload.flags & FCVM_PROCESS_TERMINAL) &&
	    (terminal_number = spawn_open_terminal(&workload, &first)) < 0)
		return fcvm_fail_errno(err, "open a terminal");

	keep_namespaces();
	r = fcvm_write_all(orders, &terminal_number, sizeof(terminal_number))
		    ?: fcvm_write_all(orders, fields.data, fields.length);
	if (r < 0)
		return fcvm_fail_code(err, r, "start %s", workload.argv.items[0]);
	if (volumes_exist())
		r = volumes_attach(workload.flags & FCVM_PROCESS_PRIVILEGED, err);
	else
		container_release("");
	*ret = first;
	return r;
}

void container_release(const char *failure)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_put_text(&fields, FCVM_FIELD_MESSAGE, *failure ? failure : NULL);
	fcvm_write_all(orders, fields.data, fields.length);
	shutdown(orders, SHUT_WR);
	fcvm_close(&orders);
}

const struct fcvm_process *container_workload(void)
{
	return workload.argv.count > 0 ? &workload : NULL;
}

/* Its pidfd tells only once all the others have been reaped, but it gives up its memory first. */
bool container_is_ending(void)
{
	return process_madvise(pidfd, NULL, 0, MADV_COLD, 0) < 0 && errno == ESRCH;
}

int container_pidfd(void)
{
	return pidfd;
}
