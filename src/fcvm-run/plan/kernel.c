#include "kernel.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "child/program.h"
#include "config.h"
#include "core/io.h"
#include "disk/sparse.h"
#include "image_tool.h"
#include "vmm/release.h"

/* For --boot-profile. */
#define LOG_INITCALLS "initcall_debug log_buf_len=1M "

/* Replaces `*fd`. */
static int open_users_file(const char *option, const char *path, int *fd, struct fcvm_error *err)
{
	struct stat status;

	if (!path)
		return 0;
	fcvm_close(fd);
	*fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (*fd < 0 || fstat(*fd, &status) < 0)
		return fcvm_fail_errno(err, "%s %s", option, path);
	if (!S_ISREG(status.st_mode) || status.st_size == 0)
		return fcvm_fail(err, -EINVAL, "%s %s: it is empty, or not a file", option, path);
	return 0;
}

static int open_base(struct kernel *kernel, const struct fcvm_store *store, int source_fd,
		     struct fcvm_machine *machine, struct fcvm_error *err)
{
	int fd = kernel->base_fd =
		source_fd >= 0 ? openat(source_fd, fcvm_disk_name(0).text, O_RDONLY | O_CLOEXEC)
			       : openat(store->fd, FCVM_BASE_DISK, O_RDONLY | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT && source_fd < 0)
		return fcvm_fail(err, -ENOENT,
				 "there is no full base in %s; run `fcvm setup --base full`",
				 store->path);
	if (fd < 0)
		return fcvm_fail_errno(err, "open the full base");
	machine->has_base = true;
	machine->disks[machine->disk_count++] = (struct fcvm_disk){ lseek(fd, 0, SEEK_END), true };
	return 0;
}

static int open_guest(struct kernel *kernel, const struct fcvm_store *store,
		      const struct fcvm_machine_spec *spec, struct fcvm_error *err)
{
	int r = fcvm_guest_open(store, spec->kernel_profile, &kernel->guest, err);
	if (r == 0 && spec->has_balloon)
		r = fcvm_guest_check_driver(&kernel->guest, "balloon", "a balloon",
					    "virtio_balloon", err);
	if (r < 0)
		return r;
	kernel->agent_path = fcvm_find_companion(FCVM_LIBEXEC_FROM_BIN "/fcvm-agent");
	return kernel->agent_path ? 0 : fcvm_fail_errno(err, "find the agent");
}

int kernel_open(struct kernel *kernel, const struct fcvm_store *store, int source_fd,
		const struct fcvm_machine_spec *spec, struct fcvm_machine *machine,
		struct fcvm_error *err)
{
	int r = spec->is_bare ? 0 : open_guest(kernel, store, spec, err);
	if (r == 0)
		r = open_users_file("--kernel", spec->kernel, &kernel->guest.kernel_fd, err);
	if (r == 0)
		r = open_users_file("--initrd", spec->initrd, &kernel->guest.initramfs_fd, err);
	return r == 0 && spec->has_base ? open_base(kernel, store, source_fd, machine, err) : r;
}

/* A snapshot may be a stranger's, so it names a profile of this store and never a program. */
int kernel_inherit(struct kernel *kernel, const struct fcvm_store *store, const cJSON *config,
		   struct fcvm_error *err)
{
	if (!fcvm_json_flag(config, "vmm_from_profile"))
		return 0;
	return fcvm_guest_open(store, fcvm_json_text(config, "kernel_profile"), &kernel->guest,
			       err);
}

int kernel_find_vmm(struct kernel *kernel, const struct fcvm_store *store,
		    const struct fcvm_machine *machine, struct fcvm_error *err)
{
	const char *vmm = fcvm_machine_vmm(machine);
	const char *named = fcvm_guest_vmm_setting(&kernel->guest, vmm, "program");
	const char *rest = fcvm_guest_vmm_setting(&kernel->guest, vmm, "arguments");
	FCVM_AUTO_VERSIONS struct fcvm_versions known = { 0 };
	FCVM_AUTO_FREE char *program = NULL;

	int r = fcvm_release_find(store, &kernel->guest, machine, &known, &program, err);
	if (r < 0)
		return r;
	kernel->vmm_is_from_profile = *named || *rest;
	fcvm_list_add(&kernel->vmm_command, program);
	for (; *(rest += strspn(rest, " ")); rest += strcspn(rest, " "))
		fcvm_list_add_bytes(&kernel->vmm_command, rest, strcspn(rest, " "));
	return kernel->vmm_command.failed ? fcvm_fail_memory(err) : 0;
}

/* Returns a memory file. A VMM in its jail may be another user, and cannot open the user's own. */
static int copy_to_memory(int fd, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int copy = memfd_create("boot", MFD_CLOEXEC);
	int r = copy < 0 ? fcvm_errno() : fcvm_copy_sparse(fd, copy);

	return r < 0 ? fcvm_fail_code(err, r, "copy it") : fcvm_take_fd(&copy);
}

/* Returns a memory file with the user's kernel, in a form that the VMM can enter. */
static int prepare_users_kernel(int fd, const struct fcvm_machine *machine, struct fcvm_error *err)
{
	enum fcvm_kernel_format format = fcvm_kernel_identify(fd).format;
	struct fcvm_error ignored;

	if (fcvm_machine_check_kernel(machine, format, err) == 0)
		return copy_to_memory(fd, err);
	if (format != FCVM_KERNEL_BZIMAGE && format != FCVM_KERNEL_UNKNOWN)
		return -ENOEXEC;
	FCVM_AUTO_CLOSE int unpacked = memfd_create("kernel", MFD_CLOEXEC);

	if (unpacked < 0)
		return fcvm_fail_errno(err, "unpack it");
	int r = image_tool_run("kernel", "-", fd, unpacked, "unpacking it",
			       format == FCVM_KERNEL_UNKNOWN ? &ignored : err);

	if (r == 0)
		r = fcvm_machine_check_kernel(machine, fcvm_kernel_identify(unpacked).format, err);
	return r ?: fcvm_take_fd(&unpacked);
}

static int prepare_initramfs(const struct kernel *kernel, const struct fcvm_machine *machine,
			     int *ret_fd, struct fcvm_error *err)
{
	const struct fcvm_guest *guest = &kernel->guest;

	if (guest->initramfs_fd < 0)
		return 0;
	*ret_fd = machine->is_bare ? copy_to_memory(guest->initramfs_fd, err)
				   : fcvm_guest_make_initramfs(guest, kernel->agent_path,
							       machine->has_nfs, err);
	return MIN(*ret_fd, 0);
}

int kernel_boot(const struct kernel *kernel, const struct fcvm_spec *spec, struct fcvm_vmm *vmm,
		const char **ret_protocol, struct fcvm_error *err)
{
	const struct fcvm_guest *guest = &kernel->guest;
	const struct fcvm_machine *machine = &vmm->machine;
	const char *users_path = spec->machine.kernel;
	FCVM_AUTO_CLOSE int users_fd =
		users_path ? prepare_users_kernel(guest->kernel_fd, machine, err) : -1;
	FCVM_AUTO_CLOSE int initramfs_fd = -1;
	FCVM_AUTO_BUFFER struct fcvm_buffer arguments = { 0 };
	struct fcvm_boot boot = { users_path ? users_fd : guest->kernel_fd };

	if (boot.kernel_fd < 0)
		return fcvm_fail_within(err, users_fd, "--kernel %s", users_path);
	boot.kind = fcvm_kernel_identify(boot.kernel_fd);
	if (fcvm_machine_check_kernel(machine, boot.kind.format, err) < 0)
		return fcvm_fail_within(err, -ENOEXEC, "the guest kernel");
	fcvm_buffer_printf(&arguments, "%s%s%s",
			   spec->launch.boot_profile && !machine->is_bare ? LOG_INITCALLS : "",
			   fcvm_json_text(guest->record, "boot_args"),
			   spec->machine.kernel_arguments ?: "");
	boot.arguments = fcvm_buffer_text(&arguments);
	int r = boot.arguments ? prepare_initramfs(kernel, machine, &initramfs_fd, err)
			       : fcvm_fail_memory(err);

	boot.initramfs_fd = initramfs_fd;
	*ret_protocol = fcvm_kernel_protocol(boot.kind.format);
	return r ?: fcvm_vmm_boot(vmm, &kernel->vmm_command, &boot, err);
}

void kernel_close(struct kernel *kernel)
{
	fcvm_guest_close(&kernel->guest);
	fcvm_close(&kernel->base_fd);
	free(FCVM_TAKE(kernel->agent_path));
	fcvm_list_free(&kernel->vmm_command);
}
