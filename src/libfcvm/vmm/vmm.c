#include "vmm/vmm.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "confine/cgroup.h"
#include "control/socket.h"
#include "core/io.h"
#include "memory/layers.h"
#include "store/vmdir.h"
#include "vmm/driver.h"
#include "vmm/own_memory.h"
#include "vmm/release.h"

#define MIN_CALL_LIMIT_MS 30000

void fcvm_vmm_init(struct fcvm_vmm *vmm, const struct fcvm_machine *machine, int dirfd,
		   const char *tap)
{
	*vmm = (struct fcvm_vmm){
		.machine = *machine,
		.dirfd = dirfd,
		.tap = machine->has_nic ? tap : NULL,
		.call_limit_ms = MIN_CALL_LIMIT_MS,
		.interrupt_fd = -1,
		.process = FCVM_CHILD_INIT,
		.process_memory = FCVM_PROCESS_MEMORY_INIT,
		.console.fd = -1,
		.keyboard_fd = -1,
		.link_fd = -1,
		.api_fd = -1,
		.state_fd = -1,
		.changes.new_fd = -1,
		.memory = { -1, -1, -1 },
		.own_memory_fd = -1,
		.last_save_fd = -1,
		.write_tracker = -1,
		.image_fd = -1,
		.scratch_fd = -1,
	};
	for (size_t i = 0; i < FCVM_MAX_DISKS; i++)
		vmm->disk_fds[i] = -1;
}

bool fcvm_vmm_flushes_disks(const struct fcvm_machine *machine)
{
	return machine->driver->flushes_disks;
}

bool fcvm_vmm_has_small_requests(const struct fcvm_machine *machine)
{
	return machine->driver->has_small_requests;
}

int fcvm_vmm_note_version(struct fcvm_vmm *vmm, const char *version, struct fcvm_error *err)
{
	struct fcvm_machine *machine = &vmm->machine;
	const struct fcvm_driver *driver = machine->driver;
	int order = machine->version[0] ? fcvm_release_compare(machine->version, version) : 0;

	/* An earlier release may take the state, and yet lack features that the guest has seen. */
	if (order > 0)
		return fcvm_release_refuse(machine, version, err);
	int r = driver->check_version ? driver->check_version(machine, version, err) : 0;
	if (r < 0)
		return r;
	/* A later one is left to try. */
	if (order < 0)
		fcvm_release_refuse(machine, version, &vmm->release_gap);
	snprintf(machine->version, sizeof(machine->version), "%s", version);
	/* Having answered, it is past any wrapper. */
	vmm->process_memory = fcvm_process_memory_open(vmm->process.pid);
	return 0;
}

void fcvm_vmm_explain_restore(const struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	if (vmm->release_gap.message[0])
		fcvm_error_set(err, "%s (%s)", vmm->release_gap.message, err->message);
}

int fcvm_vmm_boot(struct fcvm_vmm *vmm, const struct fcvm_list *command,
		  const struct fcvm_boot *boot, struct fcvm_error *err)
{
	return fcvm_huge_pages_check(&vmm->machine, err)
		       ?: vmm->machine.driver->boot(vmm, command, boot, err);
}

int fcvm_vmm_open_changes(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	if (vmm->changes.new_fd >= 0)
		return 0;
	vmm->changes = (struct fcvm_changes){ vmm->dirfd, &vmm->layers,
					      fcvm_machine_memory_size(&vmm->machine), vmm->rings,
					      .new_fd = -1 };
	return fcvm_changes_open(&vmm->changes, err);
}

/* Its own snapshots are made from these, and the one that they are of may be removed. */
static int link_layers(struct fcvm_vmm *vmm, const struct fcvm_snapshot *snapshot,
		       struct fcvm_error *err)
{
	fcvm_list_extend(&vmm->layers, &snapshot->layers);
	if (vmm->layers.failed ||
	    fcvm_layers_link(&vmm->layers, vmm->layers.count, snapshot->fd, vmm->dirfd) < 0)
		return fcvm_fail_errno(err, "link to its memory");
	return fcvm_vmm_open_changes(vmm, err);
}

static int take_memory(struct fcvm_vmm *vmm, const struct fcvm_snapshot *snapshot,
		       struct fcvm_error *err)
{
	if (fcvm_vmm_memory_need(&vmm->machine) == FCVM_NEEDS_COPY) {
		vmm->own_memory_fd = fcvm_own_memory_create(&vmm->machine, snapshot, err);
		return MIN(vmm->own_memory_fd, 0);
	}
	/* Tracking changes would break huge pages up, so such a VM is always saved whole. */
	return vmm->machine.has_huge_pages ? 0 : link_layers(vmm, snapshot, err);
}

int fcvm_vmm_restore(struct fcvm_vmm *vmm, const struct fcvm_list *command,
		     const struct fcvm_snapshot *snapshot, struct fcvm_vmm_memory memory,
		     struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int state_fd =
		openat(snapshot->fd, FCVM_SNAPSHOT_STATE, O_RDONLY | O_CLOEXEC);

	if (state_fd < 0)
		return fcvm_fail_errno(err, "open its files");
	if (vmm->machine.has_nic && !vmm->tap)
		return fcvm_fail(err, -ENODEV,
				 "it has a network card and no TAP device can be made here; see "
				 "`fcvm doctor`");
	vmm->memory = memory;
	int r = fcvm_huge_pages_check(&vmm->machine, err) ?: take_memory(vmm, snapshot, err);

	return r < 0 ? r : vmm->machine.driver->restore(vmm, command, state_fd, err);
}

int fcvm_vmm_press_button(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	return vmm->machine.driver->press_button(vmm, err);
}

int fcvm_vmm_take_link(const struct fcvm_vmm *vmm)
{
	if (vmm->link_listens)
		return fcvm_socket_accept(vmm->link_fd, FCVM_PEER_VMM, SOCK_NONBLOCK);
	int fd = fcntl(vmm->link_fd, F_DUPFD_CLOEXEC, 0);

	return fd < 0 ? fcvm_errno() : fd;
}

/* No more than the queue holds, so that a guest which keeps connecting cannot keep the caller. */
void fcvm_vmm_refuse_links(const struct fcvm_vmm *vmm)
{
	for (int i = 0; vmm->link_listens && i <= SOMAXCONN; i++) {
		FCVM_AUTO_CLOSE int fd = fcvm_vmm_take_link(vmm);

		if (fd < 0 && fd != -ECONNABORTED)
			return;
	}
}

static bool is_own_socket(const struct fcvm_vmm *vmm, const char *name)
{
	struct stat status;

	return fstatat(vmm->dirfd, name, &status, 0) == 0 && S_ISSOCK(status.st_mode) &&
	       strcmp(name, FCVM_VM_CONTROL_SOCKET) != 0 &&
	       strcmp(name, FCVM_VM_FILES_SOCKET) != 0 && strcmp(name, FCVM_VM_NETWORK_SOCKET) != 0;
}

int fcvm_vmm_set_resting(struct fcvm_vmm *vmm, bool rests, struct fcvm_error *err)
{
	const struct fcvm_driver *driver = vmm->machine.driver;

	if (rests && driver->pause_keeps_link) {
		int r = driver->set_paused(vmm, true, err);
		if (r < 0)
			return r;
	}
	/* Even paused, a QEMU 7.2 that emulates may wake for a timer whose clock stands still. */
	if (pidfd_send_signal(vmm->process.pidfd, rests ? SIGSTOP : SIGCONT, NULL, 0) < 0)
		return fcvm_fail_errno(err, "signal the VMM");
	return !rests && driver->pause_keeps_link ? driver->set_paused(vmm, false, err) : 0;
}

void fcvm_vmm_finish(struct fcvm_vmm *vmm)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	fcvm_child_close(&vmm->process);
	fcvm_process_memory_close(&vmm->process_memory);
	fcvm_cgroup_remove(vmm->dirfd);
	fcvm_close(&vmm->keyboard_fd);
	fcvm_close(&vmm->link_fd);
	fcvm_close(&vmm->api_fd);
	fcvm_close(&vmm->state_fd);
	fcvm_changes_close(&vmm->changes);
	fcvm_close(&vmm->write_tracker);
	fcvm_close(&vmm->own_memory_fd);
	fcvm_close(&vmm->last_save_fd);
	fcvm_tail_close(&vmm->console);
	fcvm_buffer_free(&vmm->api_input);

	unlinkat(vmm->dirfd, FCVM_VMM_SAVING, AT_REMOVEDIR);
	for (size_t i = 0; i < vmm->layers.count; i++)
		unlinkat(vmm->dirfd, vmm->layers.items[i], 0);
	fcvm_list_free(&vmm->layers);
	fcvm_list_dir(vmm->dirfd, ".", &names);
	for (size_t i = 0; i < names.count; i++)
		if (is_own_socket(vmm, names.items[i]) ||
		    fcvm_read_link_to_fd(vmm->dirfd, names.items[i]).text[0])
			unlinkat(vmm->dirfd, names.items[i], 0);
}
