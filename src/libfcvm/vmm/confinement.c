#include "vmm/confinement.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <linux/magic.h>

#include "core/io.h"
#include "store/image.h"
#include "vmm/write_tracker.h"

#define VMM_BYTES (256 * FCVM_MIB)
#define TRANSLATED_CODE_BYTES FCVM_GIB

/* QEMU has up to 64 threads for its disks. */
#define VMM_TASKS 128

static void add_disks(const struct fcvm_vmm *vmm, struct fcvm_jail *jail)
{
	fcvm_jail_add_ours(jail, FCVM_IMAGE_DISK, FCVM_MAY_READ);
	fcvm_jail_add_ours(jail, FCVM_SCRATCH_DISK, FCVM_MAY_WRITE);
	for (unsigned i = 0; i < vmm->machine.disk_count; i++) {
		struct fcvm_file_name name = fcvm_disk_name(i);
		struct stat status;
		bool is_ours = vmm->disk_fds[i] >= 0 ||
			       (fstatat(vmm->dirfd, name.text, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
				!S_ISLNK(status.st_mode));

		(is_ours ? fcvm_jail_add_ours : fcvm_jail_add)(
			jail, name.text,
			vmm->machine.disks[i].is_read_only ? FCVM_MAY_READ : FCVM_MAY_WRITE);
	}
}

static void add_devices(const struct fcvm_vmm *vmm, struct fcvm_jail *jail)
{
	if (vmm->machine.kvm)
		fcvm_jail_add(jail, "/dev/kvm", FCVM_MAY_WRITE);
	if (vmm->tap)
		fcvm_jail_add(jail, "/dev/net/tun", FCVM_MAY_WRITE);
	/* A device that the user made may be root's alone. */
	if (vmm->tap && strcmp(vmm->tap, getenv("FCVM_UNPRIVILEGED_TAP") ?: "") != 0)
		jail->capabilities |= FCVM_CAP(NET_ADMIN);
	if (vmm->memory.handler_dirfd < 0)
		return;
	fcvm_jail_add(jail, FCVM_UFFD_DEVICE, FCVM_MAY_WRITE);
	/* Before Linux 6.1 there is only the system call, which wants this. */
	if (access(FCVM_UFFD_DEVICE, F_OK) < 0)
		jail->capabilities |= FCVM_CAP(SYS_PTRACE);
}

static void add_write_tracker(const struct fcvm_inherited_fds *inherited, struct fcvm_jail *jail)
{
	struct fcvm_fd_path library = fcvm_fd_path(*inherited->tracker_library);

	fcvm_jail_add(jail, library.text, FCVM_MAY_READ);
	fcvm_list_printf(&jail->environment, "LD_PRELOAD=%s", library.text);
	fcvm_list_printf(&jail->environment, FCVM_WRITE_TRACKER_VARIABLE "=%d",
			 *inherited->tracker_socket);
}

void fcvm_vmm_describe_jail(const struct fcvm_vmm *vmm, const char *program,
			    const struct fcvm_inherited_fds *inherited, struct fcvm_jail *jail)
{
	const struct fcvm_driver *driver = vmm->machine.driver;
	bool has_server = vmm->memory.alarm >= 0;

	jail->filter = has_server ? &fcvm_filter_served_vmm : &fcvm_filter_vmm;
	jail->listens = inherited->socket;
	fcvm_jail_add_program(jail, program);
	if (driver->host_facts)
		fcvm_jail_add(jail, driver->host_facts, FCVM_MAY_READ);
	if (driver->data_directory)
		fcvm_jail_add_installed(jail, program, driver->data_directory);
	if (driver->plug_in_variable)
		fcvm_jail_add_named(jail, driver->plug_in_variable);
	if (inherited->tracker_library)
		add_write_tracker(inherited, jail);
	add_devices(vmm, jail);
	add_disks(vmm, jail);
	fcvm_jail_add_ours(jail, FCVM_VMM_SAVING, FCVM_MAY_WRITE);
	fcvm_jail_add_ours(jail, fcvm_fd_path(STDERR_FILENO).text, FCVM_MAY_WRITE);
	if (inherited->socket)
		fcvm_jail_add_ours(jail, inherited->socket, FCVM_MAY_WRITE);
	for (size_t i = 0; i < FCVM_COUNT(inherited->to_read); i++)
		if (inherited->to_read[i] >= 0)
			fcvm_jail_add_ours(jail, fcvm_fd_path(inherited->to_read[i]).text,
					   FCVM_MAY_READ);
	if (inherited->to_write >= 0)
		fcvm_jail_add_ours(jail, fcvm_fd_path(inherited->to_write).text, FCVM_MAY_WRITE);
}

/* What it writes to a tmpfs cannot be reclaimed. */
static uint64_t disks_in_memory(const struct fcvm_vmm *vmm)
{
	struct statfs system;

	if (fstatfs(vmm->dirfd, &system) < 0 || system.f_type != TMPFS_MAGIC)
		return 0;
	return system.f_blocks * (uint64_t)system.f_bsize;
}

struct fcvm_cgroup_limits fcvm_vmm_cgroup_limits(const struct fcvm_vmm *vmm)
{
	const struct fcvm_machine *machine = &vmm->machine;

	return (struct fcvm_cgroup_limits){
		/* A save copies the guest's memory into more memory. */
		.memory_bytes = 2 * fcvm_machine_memory_size(machine) + VMM_BYTES +
				(machine->kvm ? 0 : TRANSLATED_CODE_BYTES) + disks_in_memory(vmm),
		.cpus = machine->vcpus + 1,
		.tasks = machine->vcpus + VMM_TASKS,
	};
}
