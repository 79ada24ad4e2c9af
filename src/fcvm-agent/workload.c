#include "workload.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "boot.h"
#include "core/io.h"
#include "core/passing.h"
#include "devices.h"
#include "modules.h"
#include "names.h"
#include "syscall_filter.h"
#include "sysctls.h"

static int await_podman(struct workload *workload, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer ignored = { 0 };
	struct fcvm_passed_fds passed = { 0 };

	if (fcvm_socket_receive(workload->orders, &ignored, &passed) <= 0 || passed.count != 1)
		return fcvm_fail(err, -EIO, "Podman could not make the container");
	workload->pidfd = passed.fds[0];
	return 0;
}

static int stand_by(struct workload *workload, bool privileged, struct fcvm_error *err)
{
	struct fcvm_process piped = { .flags = FCVM_PROCESS_STDIN };
	struct launch launch = { &piped, workload->place, workload->cgroup,
				 &workload->process.container, .is_privileged = privileged };
	int ends[2];
	char ready;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fcvm_fail_errno(err, "make a socket pair");
	launch.orders = ends[1];
	workload->orders = ends[0];
	int r = spawn_process(&launch, &workload->first, &workload->pidfd, err);

	close(ends[1]);
	if (r == 0 && workload->place == LAUNCH_PODMANS_CONTAINER)
		r = await_podman(workload, err);
	/* If it has died instead, that is reported as the workload's end. */
	if (r == 0 && read(workload->orders, &ready, 1) < 0)
		return fcvm_fail_errno(err, "prepare the container");
	return r;
}

int workload_prepare(struct workload *workload, struct cgroup *cgroup, bool by_podman,
		     struct fcvm_error *err)
{
	workload->cgroup = cgroup;
	workload->pidfd = workload->orders = -1;
	workload->place = by_podman ? LAUNCH_PODMANS_CONTAINER : LAUNCH_NEW_CONTAINER;
	syscall_filter_use_jit(by_podman);
	return disks_are_deferred() ? 0 : stand_by(workload, false, err);
}

static void dismiss(struct workload *workload)
{
	kill(workload->first.pid, SIGKILL);
	pidfd_send_signal(workload->pidfd, SIGKILL, NULL, 0);
	waitpid(workload->first.pid, NULL, 0);
	spawned_close(&workload->first);
	fcvm_close(&workload->pidfd);
	fcvm_close(&workload->orders);
}

/* The VM ends with the workload, so its end need not wait for these to be taken apart. */
static void keep_namespaces(const struct workload *workload)
{
	static const char *const kinds[] = { "mnt", "ipc" };
	char path[64];

	for (size_t i = 0; i < FCVM_COUNT(kinds); i++) {
		snprintf(path, sizeof(path), "/proc/%d/ns/%s", workload->first.pid, kinds[i]);
		open(path, O_RDONLY | O_CLOEXEC);
	}
}

/* The process that stands by has its mounts, its filter and its capabilities already. */
static bool differs_from_standby(const struct fcvm_container_order *order)
{
	const uint64_t set_later = FCVM_CONTAINER_READ_ONLY | FCVM_CONTAINER_NO_NEW_PRIVILEGES;

	return (order->flags & ~set_later) || order->toggled_capabilities || order->shm_bytes;
}

static bool may_need_drivers(const struct fcvm_container_order *order)
{
	return (order->flags & FCVM_CONTAINER_TUN) ||
	       (fcvm_container_capabilities(order) & (FCVM_CAP(NET_ADMIN) | FCVM_CAP(SYS_ADMIN)));
}

static int make_ready(struct workload *workload, bool privileged, struct fcvm_error *err)
{
	const struct fcvm_container_order *order = &workload->process.container;

	int r = disks_are_deferred() ? mount_container_root(err) : 0;
	if (r == 0 && devices_need_filter(order))
		r = devices_filter(workload->cgroup, order->flags, err);
	if (r < 0)
		return r;
	if (privileged || may_need_drivers(order)) {
		modules_offer_spare();
		syscall_filter_use_jit(true);
	} else if (workload->place == LAUNCH_NEW_CONTAINER && cgroup_is_small(workload->cgroup)) {
		/* Nothing in this guest can ask for a module any more. */
		cgroup_add_memory(workload->cgroup, modules_discard());
	}
	if ((privileged || differs_from_standby(order)) && workload->orders >= 0)
		dismiss(workload);
	return workload->orders < 0 ? stand_by(workload, privileged, err) : 0;
}

static int apply_settings(const struct workload *workload, struct fcvm_error *err)
{
	const struct fcvm_container_order *order = &workload->process.container;

	int r = cgroup_configure(workload->cgroup, &order->cgroup_settings, err);
	if (r < 0 || order->sysctls.count == 0)
		return r;
	return sysctls_configure(&order->sysctls, workload->pidfd, err) ?: names_note_domain(err);
}

int workload_start(struct workload *workload, struct fcvm_process *process,
		   struct fcvm_bytes fields, struct fcvm_error *err)
{
	int terminal_number = -1;

	if (workload_has_started(workload))
		return fcvm_fail(err, -EEXIST, "the container has started already");
	workload->process = *process;
	*process = (struct fcvm_process){ 0 };
	int r = make_ready(workload, workload->process.flags & FCVM_PROCESS_PRIVILEGED, err)
			?: apply_settings(workload, err);
	if (r < 0)
		return r;
	if (!(workload->process.flags & FCVM_PROCESS_STDIN))
		fcvm_close(&workload->first.streams[STDIN_FILENO]);
	if ((workload->process.flags & FCVM_PROCESS_TERMINAL) &&
	    (terminal_number = spawn_open_terminal(&workload->process, NULL, &workload->first)) < 0)
		return fcvm_fail_errno(err, "open a terminal");

	keep_namespaces(workload);
	r = fcvm_write_all(workload->orders, &terminal_number, sizeof(terminal_number))
		    ?: fcvm_write_all(workload->orders, fields.data, fields.length);
	return r < 0 ? fcvm_fail_code(err, r, "start %s", workload->process.argv.items[0]) : 0;
}

void workload_release(struct workload *workload, const char *failure)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_put_text(&fields, FCVM_FIELD_MESSAGE, *failure ? failure : NULL);
	fcvm_write_all(workload->orders, fields.data, fields.length);
	shutdown(workload->orders, SHUT_WR);
	fcvm_close(&workload->orders);
}

/* Its pidfd tells only once all the others have been reaped, but it gives up its memory first. */
bool workload_is_ending(const struct workload *workload)
{
	return process_madvise(workload->pidfd, NULL, 0, MADV_COLD, 0) < 0 && errno == ESRCH;
}
