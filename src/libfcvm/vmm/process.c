/* The VMM as a process: starting it, hearing from it, and its end. */
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "confine/intercept.h"
#include "core/clock.h"
#include "core/io.h"
#include "store/image.h"
#include "vmm/confinement.h"

#define MAX_ANSWER_SIZE FCVM_MIB

/* Firecracker grows its descriptor table to the limit at once, which takes time if that is huge. */
#define MAX_OPEN_FILES 1024

static int start_confined(struct fcvm_vmm *vmm, struct fcvm_child_plan plan,
			  const struct fcvm_inherited_fds *inherited, struct fcvm_error *err)
{
	const struct fcvm_cgroup_limits limits = fcvm_vmm_cgroup_limits(vmm);
	FCVM_AUTO_JAIL struct fcvm_jail jail = { 0 };
	FCVM_AUTO_CLOSE int cgroup = -1;

	int r = fcvm_cgroup_make(vmm->dirfd, &limits, &cgroup, err);
	if (r < 0)
		return r;
	plan.cgroup = cgroup >= 0 ? &cgroup : NULL;
	if (fcvm_jail_suits(plan.argv->items[0])) {
		fcvm_vmm_describe_jail(vmm, plan.argv->items[0], inherited, &jail);
		plan.jail = &jail;
	}
	return fcvm_child_start(&vmm->process, &plan, err);
}

static int install_interception(void *socket)
{
	return fcvm_intercept_install(*(int *)socket);
}

static int start_with_substitute(struct fcvm_vmm *vmm, struct fcvm_child_plan plan,
				 const struct fcvm_inherited_fds *inherited, struct fcvm_error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fcvm_fail_errno(err, "make sockets for the VMM");
	FCVM_AUTO_CLOSE int ours = ends[0], theirs = ends[1];

	plan.prepare = install_interception;
	plan.context = &theirs;
	int r = start_confined(vmm, plan, inherited, err);
	if (r < 0)
		return r;
	r = fcvm_intercept_answer(ours, vmm->process.pidfd, *inherited->to_substitute,
				  fcvm_now_ms() + vmm->call_limit_ms);
	if (r == -ESRCH)
		return fcvm_vmm_lost(vmm, err);
	if (r == -ETIMEDOUT)
		return fcvm_vmm_give_up(vmm, err);
	return r < 0 ? fcvm_fail_code(err, r, "give the VMM its memory") : 0;
}

/* Returns the end to read from. */
static int open_keyboard(struct fcvm_vmm *vmm)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return -1;
	vmm->keyboard_fd = ends[1];
	return ends[0];
}

static int link_to_disk(const struct fcvm_vmm *vmm, int fd, const char *name)
{
	if (fd < 0)
		return 0;
	unlinkat(vmm->dirfd, name, 0);
	return symlinkat(fcvm_fd_path(fd).text, vmm->dirfd, name);
}

/* Firecracker keeps a disk's path in its snapshots, so that cannot have a descriptor's number. */
static int link_to_disks(const struct fcvm_vmm *vmm)
{
	int r = link_to_disk(vmm, vmm->image_fd, FCVM_IMAGE_DISK)
			?: link_to_disk(vmm, vmm->scratch_fd, FCVM_SCRATCH_DISK);

	for (unsigned i = 0; i < FCVM_MAX_DISKS && r == 0; i++)
		r = link_to_disk(vmm, vmm->disk_fds[i], fcvm_disk_name(i).text);
	return r;
}

int fcvm_vmm_spawn(struct fcvm_vmm *vmm, const struct fcvm_list *argv,
		   const struct fcvm_inherited_fds *inherited, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int console = fcvm_tail_open(&vmm->console);

	FCVM_AUTO_CLOSE int keyboard = vmm->machine.is_bare ? open_keyboard(vmm) : -1;

	vmm->state_fd = memfd_create("state", MFD_CLOEXEC);
	int fds[FCVM_MAX_DISKS + 12] = {
		[FCVM_MAX_DISKS] = vmm->image_fd,
		vmm->scratch_fd,
		vmm->state_fd,
		vmm->changes.new_fd,
		inherited->to_read[0],
		inherited->to_read[1],
		inherited->to_write,
		inherited->to_use[0],
		inherited->to_use[1],
		inherited->to_use[2],
		inherited->tracker_library ? *inherited->tracker_library : -1,
		inherited->tracker_socket ? *inherited->tracker_socket : -1,
	};
	const struct fcvm_child_plan plan = {
		argv,
		fds,
		FCVM_COUNT(fds),
		&vmm->dirfd,
		&console,
		MAX_OPEN_FILES,
		.input = vmm->machine.is_bare ? &keyboard : NULL,
	};

	memcpy(fds, vmm->disk_fds, sizeof(vmm->disk_fds));
	if (argv->failed)
		return fcvm_fail_memory(err);
	if (console < 0 || (plan.input && keyboard < 0) || vmm->state_fd < 0 ||
	    mkdirat(vmm->dirfd, FCVM_VMM_SAVING, 0700) < 0 || link_to_disks(vmm) < 0)
		return fcvm_fail_errno(err, "make the VMM's files");
	return inherited->to_substitute ? start_with_substitute(vmm, plan, inherited, err)
					: start_confined(vmm, plan, inherited, err);
}

bool fcvm_vmm_kill(struct fcvm_vmm *vmm, struct fcvm_error *ret_how)
{
	int wait_status = fcvm_child_kill(&vmm->process);
	bool is_guests_doing = !vmm->end.message[0] && wait_status == 0;

	if (is_guests_doing)
		fcvm_error_set(&vmm->end, "the guest crashed or shut down");
	else if (!vmm->end.message[0])
		fcvm_child_describe_end(&vmm->process, vmm->machine.driver->title, wait_status,
					&vmm->end);
	*ret_how = vmm->end;
	return is_guests_doing;
}

bool fcvm_vmm_saw_triple_fault(struct fcvm_vmm *vmm)
{
	return fcvm_tail_has(&vmm->process.messages, vmm->machine.driver->triple_fault_words);
}

void fcvm_vmm_abandon(struct fcvm_vmm *vmm, const struct fcvm_error *why)
{
	if (!vmm->end.message[0])
		vmm->end = *why;
	fcvm_child_kill(&vmm->process);
}

int fcvm_vmm_lost(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	fcvm_child_await_end(&vmm->process);
	fcvm_vmm_kill(vmm, err);
	return -EPIPE;
}

/* A late answer would be taken for the next call's. */
int fcvm_vmm_give_up(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	fcvm_error_set(err, "%s does not answer", vmm->machine.driver->title);
	fcvm_vmm_abandon(vmm, err);
	return -ETIMEDOUT;
}

int fcvm_vmm_read_api(struct fcvm_vmm *vmm, int64_t deadline_ms, struct fcvm_error *err)
{
	struct pollfd awaited[] = { { vmm->api_fd, POLLIN },
				    { vmm->memory.alarm, POLLIN },
				    { vmm->interrupt_fd, POLLIN } };

	TEMP_FAILURE_RETRY(poll(awaited, FCVM_COUNT(awaited), fcvm_ms_until(deadline_ms)));
	/* It is left alive, since its forks may still need its memory. */
	if (awaited[2].revents)
		return fcvm_fail(err, -ECANCELED, "the VM is ending");
	if (!awaited[0].revents || vmm->api_input.length > MAX_ANSWER_SIZE)
		return fcvm_vmm_give_up(vmm, err);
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
