/*
 * QEMU's microvm machine, or on arm64 its virt. The link is a virtio serial port.
 *
 * QEMU's own snapshots put memory inside a stream, where clones could not map it. So QEMU saves
 * only its devices, and the memory is copied from outside: from the memfd of a booted VM, and from
 * the pages that a restored one has made private. Which of those have changed since the last save
 * is known from a write tracker, or else by comparing them.
 *
 * QEMU opens a memory file for writing even to map it privately, and before 8.2 cannot be told
 * otherwise. It must not be able to write to what other VMs run on. So it is given a path that does
 * not exist, and its attempt to create that is answered with a read-only descriptor.
 */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "confine/intercept.h"
#include "core/clock.h"
#include "core/io.h"
#include "disk/sparse.h"
#include "store/image.h"
#include "vmm/differences.h"
#include "vmm/own_memory.h"
#include "vmm/qemu_board.h"
#include "vmm/qmp.h"
#include "vmm/write_tracker.h"

#define MAX_STATE_SIZE (64 * FCVM_MIB)

/* Its balloon would punch holes in a file that it has mapped, even privately. */
static enum fcvm_memory_need memory_need(const struct fcvm_machine *machine)
{
	return machine->has_huge_pages || machine->has_balloon ? FCVM_NEEDS_COPY : FCVM_NEEDS_ANY;
}

#define add_option(argv, name, ...) (fcvm_list_add(argv, name), fcvm_list_printf(argv, __VA_ARGS__))

static void add_machine(const struct fcvm_vmm *vmm, const char *memory_path, struct fcvm_list *argv)
{
	const struct fcvm_machine *machine = &vmm->machine;

	fcvm_list_add(argv, "-nodefaults");
	fcvm_list_add(argv, "-no-user-config");
	fcvm_list_add(argv, "-no-reboot");
	add_option(argv, "-display", "none");
	/* A stream of devices alone has neither a description nor a configuration section. */
	add_option(argv, "-machine", "%s,memory-backend=ram,suppress-vmdesc=on,mem-merge=off",
		   fcvm_qemu_board.machine);
	add_option(argv, "-global", "migration.send-configuration=off");
	/* Linux 6.12 deadlocks if it is asked to announce itself while its card goes down. */
	add_option(argv, "-global", "migration.announce-rounds=0");
	/*
	 * With a thread for each vCPU, QEMU 7.2 can run stale code while the kernel patches itself.
	 */
	add_option(argv, "-accel", "%s", machine->kvm ? "kvm" : "tcg,thread=single");
	add_option(argv, "-cpu", "%s", machine->kvm ? "host" : fcvm_qemu_board.emulated_cpu);
	add_option(argv, "-smp", "%u", machine->vcpus);
	add_option(argv, "-m", "%u", machine->memory_mib);
	add_option(argv, "-object", "memory-backend-file,id=ram,size=%uM,mem-path=%s,share=%s",
		   machine->memory_mib, memory_path, vmm->own_memory_fd >= 0 ? "on" : "off");
}

static void add_extra_disks(const struct fcvm_machine *machine, struct fcvm_list *argv,
			    struct fcvm_list *devices)
{
	for (unsigned i = 0; i < machine->disk_count; i++) {
		add_option(argv, "-drive",
			   "id=disk%u,if=none,format=raw,readonly=%s,werror=report,file.locking="
			   "off,file=%s",
			   i, machine->disks[i].is_read_only ? "on" : "off",
			   fcvm_disk_name(i).text);
		fcvm_list_printf(devices, "virtio-blk-device,drive=disk%u", i);
	}
}

static void add_containers_disks(const struct fcvm_vmm *vmm, struct fcvm_list *argv,
				 struct fcvm_list *devices)
{
	add_option(argv, "-drive",
		   "id=image,if=none,format=raw,readonly=on,file.locking=off,file=%s",
		   FCVM_IMAGE_DISK);
	fcvm_list_add(devices, "virtio-blk-device,drive=image");
	add_option(argv, "-drive",
		   "id=scratch,if=none,format=raw,cache=%s,werror=report,file.locking=off,file=%s",
		   vmm->disk_is_temporary ? "unsafe" : "writeback", FCVM_SCRATCH_DISK);
	fcvm_list_add(devices, "virtio-blk-device,drive=scratch");
}

static void plug_in(const struct fcvm_list *devices, struct fcvm_list *argv)
{
	for (size_t i = 0; i < devices->count; i++)
		if (fcvm_qemu_board.reverses_devices)
			add_option(argv, "-device", "%s,bus=virtio-mmio-bus.%zu", devices->items[i],
				   i);
		else
			add_option(argv, "-device", "%s", devices->items[i]);
	argv->failed |= devices->failed;
}

/* The order is part of a snapshot's format. */
static void add_devices(const struct fcvm_vmm *vmm, int link_fd, struct fcvm_list *argv)
{
	FCVM_AUTO_LIST struct fcvm_list devices = { 0 };
	bool has_agent = !vmm->machine.is_bare;

	add_option(argv, "-serial", "stdio");
	add_option(argv, "-global", "virtio-mmio.force-legacy=off");
	if (has_agent)
		add_containers_disks(vmm, argv, &devices);
	fcvm_list_add(&devices, "virtio-rng-device");
	if (has_agent)
		fcvm_list_add(&devices, "virtio-serial-device,max_ports=2");
	if (vmm->tap) {
		add_option(argv, "-netdev", "tap,id=net,ifname=%s,script=no,downscript=no",
			   vmm->tap);
		fcvm_list_add(&devices, "virtio-net-device,netdev=net,mac=" FCVM_GUEST_MAC);
	}
	if (vmm->machine.has_balloon)
		fcvm_list_add(&devices, "virtio-balloon-device,free-page-reporting=on");
	add_extra_disks(&vmm->machine, argv, &devices);
	plug_in(&devices, argv);
	if (has_agent) {
		add_option(argv, "-chardev", "socket,id=link,fd=%d", link_fd);
		add_option(argv, "-device", "virtserialport,chardev=link,name=fcvm.link");
	}
}

#define PAIR_TYPE (SOCK_STREAM | SOCK_NONBLOCK)

/* `inherited` has the memory and what `options` name, and gains the sockets. */
static int spawn(struct fcvm_vmm *vmm, const struct fcvm_list *command,
		 const struct fcvm_list *options, struct fcvm_inherited_fds inherited,
		 struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	FCVM_AUTO_CLOSE int api_fd = inherited.to_use[1] =
		fcvm_open_socket_pair(PAIR_TYPE, &vmm->api_fd);
	FCVM_AUTO_CLOSE int link_fd = inherited.to_use[2] =
		fcvm_open_socket_pair(PAIR_TYPE, &vmm->link_fd);

	if (api_fd < 0 || link_fd < 0)
		return fcvm_fail_errno(err, "make sockets for QEMU");
	fcvm_list_extend(&argv, command);
	add_machine(vmm,
		    inherited.to_substitute ? FCVM_INTERCEPTED_PATH
					    : fcvm_fd_path(inherited.to_write).text,
		    &argv);
	add_devices(vmm, link_fd, &argv);
	add_option(&argv, "-chardev", "socket,id=api,fd=%d", api_fd);
	add_option(&argv, "-mon", "api,mode=control");
	if (fcvm_confinement_is_wanted())
		add_option(
			&argv, "-sandbox",
			"on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny");
	/* Only so does it tell a triple fault from a reboot. */
	if (vmm->machine.is_bare)
		add_option(&argv, "-d", "cpu_reset");
	fcvm_list_extend(&argv, options);
	return fcvm_vmm_spawn(vmm, &argv, &inherited, err);
}

static int boot(struct fcvm_vmm *vmm, const struct fcvm_list *command, const struct fcvm_boot *boot,
		struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer own = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer arguments = { 0 };
	FCVM_AUTO_LIST struct fcvm_list options = { 0 };

	vmm->own_memory_fd = fcvm_own_memory_create(&vmm->machine, NULL, err);
	if (vmm->own_memory_fd < 0)
		return vmm->own_memory_fd;

	fcvm_qemu_board.add_kernel_arguments(vmm->machine.kvm, &own);
	if (!fcvm_buffer_text(&own))
		return fcvm_fail_memory(err);
	int r = fcvm_vmm_kernel_arguments(vmm, boot, "serial", fcvm_buffer_text(&own), &arguments,
					  err);
	if (r < 0)
		return r;
	add_option(&options, "-kernel", "%s", fcvm_fd_path(boot->kernel_fd).text);
	if (boot->initramfs_fd >= 0)
		add_option(&options, "-initrd", "%s", fcvm_fd_path(boot->initramfs_fd).text);
	add_option(&options, "-append", "%s", fcvm_buffer_text(&arguments));
	/* It is held, since a kernel of the user's may end before QEMU has said a word. */
	if (vmm->machine.is_bare)
		fcvm_list_add(&options, "-S");
	const struct fcvm_inherited_fds inherited = { { boot->kernel_fd, boot->initramfs_fd },
						      vmm->own_memory_fd,
						      { -1 } };

	r = spawn(vmm, command, &options, inherited, err) ?: fcvm_qmp_open(vmm, err);
	return r == 0 && vmm->machine.is_bare ? fcvm_qmp_call(vmm, "cont", "", err) : r;
}

/* Where no call can be intercepted, QEMU gets a copy. One with no jail can write anywhere. */
static int give_memory(const struct fcvm_vmm *vmm, const char *program,
		       struct fcvm_inherited_fds *inherited, int *ret_copy, struct fcvm_error *err)
{
	if (vmm->own_memory_fd >= 0) {
		inherited->to_write = vmm->own_memory_fd;
	} else if (!fcvm_jail_suits(program)) {
		inherited->to_write = vmm->memory.file;
	} else if (fcvm_intercept_is_possible()) {
		inherited->to_substitute = &vmm->memory.file;
	} else {
		inherited->to_write = *ret_copy = memfd_create("guest", MFD_CLOEXEC);
		int r = *ret_copy < 0 ? fcvm_errno()
				      : fcvm_copy_sparse(vmm->memory.file, *ret_copy);

		if (r < 0)
			return fcvm_fail_code(err, r, "copy its memory");
	}
	return 0;
}

/* A balloon empties pages without writing to them, so memory that is its own is not tracked. */
static int spawn_tracked(struct fcvm_vmm *vmm, const struct fcvm_list *command,
			 const struct fcvm_list *options, struct fcvm_inherited_fds inherited,
			 struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int library =
		vmm->own_memory_fd < 0 ? fcvm_write_tracker_open_library() : -1;
	FCVM_AUTO_CLOSE int ours = -1;
	FCVM_AUTO_CLOSE int theirs = library < 0 ? -1 : fcvm_open_socket_pair(PAIR_TYPE, &ours);

	if (theirs >= 0) {
		inherited.tracker_library = &library;
		inherited.tracker_socket = &theirs;
	}
	int r = spawn(vmm, command, options, inherited, err) ?: fcvm_qmp_open(vmm, err);

	if (r == 0 && theirs >= 0)
		vmm->write_tracker = fcvm_write_tracker_receive(ours);
	return r;
}

/* A large state does not fit in the socket, so this must follow the order to read it. */
static int send_state(struct fcvm_vmm *vmm, const struct fcvm_buffer *state, int socket,
		      struct fcvm_error *err)
{
	int64_t deadline_ms = fcvm_now_ms() + vmm->call_limit_ms;

	for (size_t sent = 0; sent < state->length;) {
		if (fcvm_wait_fd(socket, POLLOUT, deadline_ms) < 0)
			return fcvm_vmm_give_up(vmm, err);
		ssize_t count =
			send(socket, state->data + sent, state->length - sent, MSG_NOSIGNAL);

		if (count < 0)
			return fcvm_vmm_lost(vmm, err);
		sent += (size_t)count;
	}
	return 0;
}

/* The state goes through a socket: QEMU 11 takes no file as `fd:`, and 7.2 has no `file:`. */
static int restore(struct fcvm_vmm *vmm, const struct fcvm_list *command, int state_fd,
		   struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer state = { 0 };
	FCVM_AUTO_LIST struct fcvm_list options = { 0 };
	FCVM_AUTO_CLOSE int copy = -1, ours = -1;
	FCVM_AUTO_CLOSE int theirs = fcvm_open_socket_pair(PAIR_TYPE, &ours);
	struct fcvm_inherited_fds inherited = { { -1, -1 }, -1, { theirs } };
	char uri[32];

	if (theirs < 0)
		return fcvm_fail_errno(err, "make sockets for QEMU");
	int r = fcvm_read_to_end(state_fd, MAX_STATE_SIZE, &state);
	if (r < 0)
		return fcvm_fail_code(err, r, "read its state");
	/* Deferred, so that the version is checked before QEMU reads the state. */
	add_option(&options, "-incoming", "defer");
	snprintf(uri, sizeof(uri), "\"uri\":\"fd:%d\"", theirs);
	r = give_memory(vmm, command->items[0], &inherited, &copy, err);
	if (r == 0)
		r = spawn_tracked(vmm, command, &options, inherited, err);
	/* A write then fails if QEMU has ended. */
	fcvm_close(&theirs);
	if (r == 0)
		r = fcvm_qmp_call(vmm, "migrate-incoming", uri, err);
	return r < 0 ? r : send_state(vmm, &state, ours, err);
}

static int set_paused(struct fcvm_vmm *vmm, bool paused, struct fcvm_error *err)
{
	return fcvm_qmp_call(vmm, paused ? "stop" : "cont", "", err);
}

static int press_button(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	return fcvm_qmp_call(vmm, "system_powerdown", "", err);
}

static int save_devices(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	char arguments[128];

	/* Unless told that this is not live, QEMU gives up the disks for a successor. */
	snprintf(arguments, sizeof(arguments), "\"filename\":\"%s\",\"live\":false",
		 fcvm_fd_path(vmm->state_fd).text);
	return fcvm_qmp_call(vmm, "xen-save-devices-state", arguments, err);
}

static int save(struct fcvm_vmm *vmm, const char *memory_path, struct fcvm_error *err)
{
	int r = save_devices(vmm, err);
	if (r < 0)
		return r;
	FCVM_AUTO_CLOSE int out = openat(vmm->dirfd, memory_path, O_WRONLY | O_CLOEXEC);

	r = out < 0 ? fcvm_errno() : fcvm_copy_sparse(vmm->own_memory_fd, out);
	return r < 0 ? fcvm_fail_code(err, r, "copy the guest's memory") : 0;
}

/* To stop, QEMU has waited for its disks. A read that ended later would go unnoticed. */
static int save_changes(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	FCVM_AUTO_TABLE struct fcvm_table saved = { 0 };
	bool compares = vmm->write_tracker < 0 || vmm->lost_dirty_pages;
	const struct fcvm_private_copy copy = {
		.size = vmm->changes.memory_size,
		.out = vmm->changes.new_fd,
		.tracker = &vmm->write_tracker,
		.saved = compares ? &saved : NULL,
		.takes_protected = compares,
	};

	int r = save_devices(vmm, err);
	if (r == 0 && compares)
		r = fcvm_changes_read(&vmm->changes, FCVM_CHANGES_KEPT | FCVM_CHANGES_NEW, &saved,
				      err);
	if (r < 0)
		return r;
	if (vmm->own_memory_fd >= 0)
		return fcvm_copy_file_differences(vmm->own_memory_fd, &saved, copy.out, err);
	r = fcvm_copy_private_pages(&vmm->process_memory, &copy, err);
	vmm->lost_dirty_pages = r < 0;
	return r;
}

const struct fcvm_driver fcvm_qemu_driver = {
	.name = "qemu",
	.title = "QEMU",
	.program = FCVM_QEMU_PROGRAM,
	.program_variable = "FCVM_QEMU_BIN",
	.format_break = "11.0",
	.how_to_install = "install the package that has " FCVM_QEMU_PROGRAM,
	.kernel_formats = FCVM_QEMU_KERNELS,
	.triple_fault_words = "Triple fault",
	.data_directory = "share/qemu",
	.plug_in_variable = "QEMU_MODULE_DIR",
	.memory_need = memory_need,
	.boot = boot,
	.restore = restore,
	.set_paused = set_paused,
	.pause_keeps_link = true,
	.press_button = press_button,
	.save = save,
	.save_changes = save_changes,
};
