/*
 * Stock Firecracker. The link is vsock, and the agent connects out, so nobody polls for it.
 *
 * Saves are diffs, which keeps them sparse, and Firecracker forgets its dirty pages at each one.
 * Tracking those would break huge pages up, so a VM that has them is saved whole.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "control/socket.h"
#include "core/io.h"
#include "core/protocol.h"
#include "store/image.h"
#include "store/server.h"
#include "vmm/firecracker_api.h"

#define STRING(number) #number
#define PORT_SUFFIX(number) "_" STRING(number)

#define API_SOCKET "api.sock"
#define VSOCK_SOCKET "vsock"
#define LINK_SOCKET VSOCK_SOCKET PORT_SUFFIX(FCVM_LINK_VSOCK_PORT)

/* In a directory that is never made. */
#define NOWHERE FCVM_VMM_SAVING "/nowhere/memory"

#define call fcvm_firecracker_call

/* The first that tracks a restored guest's changes when asked in today's words. */
#define MIN_VERSION "1.13"

/* Earlier ones write a diff's pages to the wrong places if memory has two slots, as on x86-64. */
#define MIN_VERSION_FOR_LARGE "1.14.2"
#define FIRST_SLOT_MIB 3072

static int check_version(const struct fcvm_machine *machine, const char *version,
			 struct fcvm_error *err)
{
	bool is_large = machine->memory_mib > FIRST_SLOT_MIB;
	const char *needed = is_large ? MIN_VERSION_FOR_LARGE : MIN_VERSION;

	if (strverscmp(version, needed) >= 0)
		return 0;
	return fcvm_fail(err, -ENOTSUP, "Firecracker %s is too old; %s needs %s or later", version,
			 is_large ? "a VM of over 3 GiB" : "fcvm", needed);
}

static enum fcvm_memory_need memory_need(const struct fcvm_machine *machine)
{
	return machine->has_huge_pages ? FCVM_NEEDS_UFFD : FCVM_NEEDS_ANY;
}

static const char *tracks_changes(const struct fcvm_vmm *vmm)
{
	return vmm->machine.has_huge_pages ? "false" : "true";
}

/* It reads the first two, and connects to the third. */
static int spawn(struct fcvm_vmm *vmm, const struct fcvm_list *command, int first_fd, int second_fd,
		 int handler_fd, struct fcvm_error *err)
{
	/* By default its log would go to stdout, into the console. */
	const char *const words[] = { "--api-sock", API_SOCKET, "--log-path", "/proc/self/fd/2" };
	const struct fcvm_inherited_fds inherited = {
		{ first_fd, second_fd }, handler_fd, { -1, -1, -1 }, LINK_SOCKET
	};
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };

	vmm->link_listens = true;
	vmm->link_fd = fcvm_socket_listen(vmm->dirfd, LINK_SOCKET);
	if (vmm->link_fd < 0)
		return fcvm_fail_code(err, vmm->link_fd, "listen for the agent");
	fcvm_list_extend(&argv, command);
	for (size_t i = 0; i < FCVM_COUNT(words); i++)
		fcvm_list_add(&argv, words[i]);
	return fcvm_vmm_spawn(vmm, &argv, &inherited, err)
		       ?: fcvm_firecracker_connect(vmm, API_SOCKET, err);
}

/* Without Writeback, it would ignore the guest's flushes. */
static int add_extra_disk(struct fcvm_vmm *vmm, unsigned number, struct fcvm_error *err)
{
	char request[32];

	snprintf(request, sizeof(request), "PUT /drives/disk%u", number);
	return call(vmm, err, request,
		    "{\"drive_id\":\"disk%u\",\"is_root_device\":false,\"is_read_only\":%s,"
		    "\"cache_type\":\"Writeback\",\"path_on_host\":\"%s\"}",
		    number, vmm->machine.disks[number].is_read_only ? "true" : "false",
		    fcvm_disk_name(number).text);
}

static int add_devices(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	static const char *const devices[][2] = {
		{ "PUT /drives/image",
		  "{\"drive_id\":\"image\",\"is_root_device\":false,"
		  "\"is_read_only\":true,\"path_on_host\":\"" FCVM_IMAGE_DISK "\"}" },
		/* Even if the disk is temporary, since a snapshot keeps this for all its clones. */
		{ "PUT /drives/scratch", "{\"drive_id\":\"scratch\",\"is_root_device\":false,"
					 "\"cache_type\":\"Writeback\","
					 "\"path_on_host\":\"" FCVM_SCRATCH_DISK "\"}" },
		{ "PUT /vsock", "{\"guest_cid\":3,\"uds_path\":\"" VSOCK_SOCKET "\"}" },
	};
	int r = call(vmm, err, "PUT /entropy", "{}");

	for (size_t i = 0; i < FCVM_COUNT(devices) && r == 0 && !vmm->machine.is_bare; i++)
		r = call(vmm, err, devices[i][0], "%s", devices[i][1]);
	for (unsigned i = 0; i < vmm->machine.disk_count && r == 0; i++)
		r = add_extra_disk(vmm, i, err);
	if (r == 0 && vmm->machine.has_balloon)
		r = call(vmm, err, "PUT /balloon",
			 "{\"amount_mib\":0,\"deflate_on_oom\":true,\"free_page_reporting\":true}");
	if (r < 0 || !vmm->tap)
		return r;
	return call(vmm, err, "PUT /network-interfaces/net",
		    "{\"iface_id\":\"net\",\"host_dev_name\":\"%s\",\"guest_mac\":\"" FCVM_GUEST_MAC
		    "\"}",
		    vmm->tap);
}

static int set_boot_source(struct fcvm_vmm *vmm, const struct fcvm_boot *boot,
			   struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer arguments = { 0 };
	FCVM_AUTO_JSON cJSON *source = cJSON_CreateObject();

	/* A reset through the keyboard controller is the only one that it notices. */
	int r = fcvm_vmm_kernel_arguments(vmm, boot, "vsock", "console=ttyS0 reboot=k", &arguments,
					  err);
	if (r < 0)
		return r;
	fcvm_json_set_text(source, "kernel_image_path", fcvm_fd_path(boot->kernel_fd).text);
	fcvm_json_set_text(source, "boot_args", fcvm_buffer_text(&arguments));
	if (boot->initramfs_fd >= 0)
		fcvm_json_set_text(source, "initrd_path", fcvm_fd_path(boot->initramfs_fd).text);
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(source);

	return text ? call(vmm, err, "PUT /boot-source", "%s", text) : fcvm_fail_memory(err);
}

static int boot(struct fcvm_vmm *vmm, const struct fcvm_list *command, const struct fcvm_boot *boot,
		struct fcvm_error *err)
{
	int r = spawn(vmm, command, boot->kernel_fd, boot->initramfs_fd, -1, err);
	if (r == 0)
		r = call(vmm, err, "PUT /machine-config",
			 "{\"vcpu_count\":%u,\"mem_size_mib\":%u,\"track_dirty_pages\":%s,"
			 "\"huge_pages\":\"%s\"}",
			 vmm->machine.vcpus, vmm->machine.memory_mib, tracks_changes(vmm),
			 vmm->machine.has_huge_pages ? "2M" : "None");
	if (r == 0)
		r = set_boot_source(vmm, boot, err) ?: add_devices(vmm, err);
	return r < 0 ? r : call(vmm, err, "PUT /actions", "{\"action_type\":\"InstanceStart\"}");
}

static int restore(struct fcvm_vmm *vmm, const struct fcvm_list *command, int state_fd,
		   struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer overrides = { 0 };
	bool has_handler = vmm->memory.handler_dirfd >= 0;
	/* The socket alone, since a directory would lead out of its jail. */
	FCVM_AUTO_CLOSE int handler_fd =
		has_handler ? openat(vmm->memory.handler_dirfd, FCVM_SERVER_UFFD_SOCKET,
				     O_PATH | O_CLOEXEC)
			    : -1;

	if (has_handler && handler_fd < 0)
		return fcvm_fail_errno(err, "reach its memory server");
	if (vmm->tap)
		fcvm_buffer_printf(&overrides, "{\"iface_id\":\"net\",\"host_dev_name\":\"%s\"}",
				   vmm->tap);
	if (!fcvm_buffer_text(&overrides))
		return fcvm_fail_memory(err);

	int r = spawn(vmm, command, state_fd, vmm->memory.file, handler_fd, err);
	if (r < 0)
		return r;
	return call(vmm, err, "PUT /snapshot/load",
		    "{\"snapshot_path\":\"%s\",\"mem_backend\":{\"backend_type\":\"%s\","
		    "\"backend_path\":\"%s\"},\"network_overrides\":[%s],"
		    "\"track_dirty_pages\":%s,\"resume_vm\":true}",
		    fcvm_fd_path(state_fd).text, has_handler ? "Uffd" : "File",
		    fcvm_fd_path(has_handler ? handler_fd : vmm->memory.file).text,
		    fcvm_buffer_text(&overrides), tracks_changes(vmm));
}

/* In 1.16, vsock stays blocked after a pause with no save in it. Every pause here has one. */
static int set_paused(struct fcvm_vmm *vmm, bool paused, struct fcvm_error *err)
{
	return call(vmm, err, "PATCH /vm", "{\"state\":\"%s\"}", paused ? "Paused" : "Resumed");
}

static int press_button(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	return call(vmm, err, "PUT /actions", "{\"action_type\":\"SendCtrlAltDel\"}");
}

static int create_snapshot(struct fcvm_vmm *vmm, bool is_full, const char *memory_path,
			   struct fcvm_error *err)
{
	return call(vmm, err, "PUT /snapshot/create",
		    "{\"snapshot_type\":\"%s\",\"snapshot_path\":\"%s\",\"mem_file_path\":\"%s\"}",
		    is_full ? "Full" : "Diff", fcvm_fd_path(vmm->state_fd).text, memory_path);
}

/*
 * No call does this. But the state is written before the memory file is opened, and if that fails
 * nothing else has happened. Firecracker does not promise so, and so the outcome is checked.
 */
static int save_state(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	int r = create_snapshot(vmm, false, NOWHERE, err);

	if (r < 0 && r != -EIO)
		return r;
	if (r < 0 && strstr(err->message, "open on the memory backing file") &&
	    lseek(vmm->state_fd, 0, SEEK_END) > 0)
		return 0;
	vmm->lost_dirty_pages = true;
	unlinkat(vmm->dirfd, NOWHERE, 0);
	if (r == 0)
		fcvm_error_set(err, "it saved both");
	return fcvm_fail_within(err, -ENOTSUP,
				"Firecracker %s did not save its state without its memory",
				vmm->machine.version);
}

static int save(struct fcvm_vmm *vmm, const char *memory_path, struct fcvm_error *err)
{
	/* Opened first, as the snapshot may be abandoned and its files removed at any time. */
	FCVM_AUTO_CLOSE int memory_fd = openat(vmm->dirfd, memory_path, O_RDONLY | O_CLOEXEC);

	int r = create_snapshot(vmm, vmm->lost_dirty_pages || vmm->machine.has_huge_pages,
				memory_path, err);

	/*
	 * When writing pages fails, as on a full disk, it keeps them dirty. After any other failure
	 * there is no telling what it remembers.
	 */
	if (r < 0 && strstr(err->message, "Cannot write memory file"))
		return r;
	vmm->lost_dirty_pages = r < 0 || memory_fd < 0;
	fcvm_close(&vmm->last_save_fd);
	if (!vmm->lost_dirty_pages && !vmm->machine.has_huge_pages && vmm->layers.count == 0)
		vmm->last_save_fd = fcvm_take_fd(&memory_fd);
	return r;
}

static int save_changes(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	return save(vmm, fcvm_fd_path(vmm->changes.new_fd).text, err);
}

const struct fcvm_driver fcvm_firecracker_driver = {
	.name = "firecracker",
	.title = "Firecracker",
	.program = "firecracker",
	.program_variable = "FCVM_FIRECRACKER_BIN",
	.how_to_install = "`fcvm setup` downloads it",
	.needs_kvm = true,
	.takes_uffd = true,
	.flushes_disks = true,
	.has_small_requests = true,
	.kernel_formats = FCVM_KERNELS_HERE & ~FCVM_KERNEL_BZIMAGE,
	.triple_fault_words = "Shutdown",
#ifdef __aarch64__
	.host_facts = "/sys/devices/system/cpu/cpu0", /* the maker, and the sizes of the caches */
#endif
	.check_version = check_version,
	.memory_need = memory_need,
	.boot = boot,
	.restore = restore,
	.set_paused = set_paused,
	.press_button = press_button,
	.save = save,
	.save_changes = save_changes,
	.save_state = save_state,
};
