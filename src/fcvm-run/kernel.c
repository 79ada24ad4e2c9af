#include "kernel.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "child/program.h"
#include "core/io.h"
#include "disk/sparse.h"
#include "image_tool.h"
#include "options.h"
#include "plan.h"
#include "vmm/release.h"
#include "vmm/vmm.h"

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

static int open_base(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	int fd = plan->kernel.base_fd = openat(store->fd, FCVM_BASE_DISK, O_RDONLY | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT)
		return fcvm_fail(err, -ENOENT,
				 "there is no full base in %s; run `fcvm setup --base full`",
				 store->path);
	if (fd < 0)
		return fcvm_fail_errno(err, "open the full base");
	plan->machine.has_base = true;
	plan->machine.disks[plan->machine.disk_count++] =
		(struct fcvm_disk){ lseek(fd, 0, SEEK_END), true };
	return 0;
}

int kernel_open(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	struct fcvm_guest *guest = &plan->kernel.guest;

	int r = options.is_bare ? 0 : fcvm_guest_open(store, options.kernel_profile, guest, err);
	if (r == 0)
		r = open_users_file("--kernel", options.kernel, &guest->kernel_fd, err)
			    ?: open_users_file("--initrd", options.initrd, &guest->initramfs_fd,
					       err);
	if (r == 0 && options.balloon && !options.is_bare)
		r = fcvm_guest_check_driver(guest, "balloon", "a balloon", "virtio_balloon", err);
	return r == 0 && options.has_base ? open_base(store, plan, err) : r;
}

/* A snapshot may be a stranger's, so it names a profile of this store and never a program. */
int kernel_inherit(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	if (!fcvm_json_flag(plan->config, "vmm_from_profile"))
		return 0;
	return fcvm_guest_open(store, fcvm_json_text(plan->config, "kernel_profile"),
			       &plan->kernel.guest, err);
}

int kernel_find_vmm(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	const char *vmm = fcvm_machine_vmm(&plan->machine);
	const char *named = fcvm_guest_vmm_setting(&plan->kernel.guest, vmm, "program");
	const char *rest = fcvm_guest_vmm_setting(&plan->kernel.guest, vmm, "arguments");
	FCVM_AUTO_VERSIONS struct fcvm_versions known = { 0 };
	FCVM_AUTO_FREE char *program = NULL;

	int r = fcvm_release_find(store, &plan->kernel.guest, &plan->machine, &known, &program,
				  err);
	if (r < 0)
		return r;
	fcvm_json_set_flag(plan->config, "vmm_from_profile", *named || *rest);
	fcvm_list_add(&plan->vmm_command, program);
	for (; *(rest += strspn(rest, " ")); rest += strcspn(rest, " "))
		fcvm_list_add_bytes(&plan->vmm_command, rest, strcspn(rest, " "));
	return plan->vmm_command.failed ? fcvm_fail_memory(err) : 0;
}

/* Returns a memory file. A VMM in its jail may be another user, and cannot open the user's own. */
static int copy_to_memory(int fd, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int copy = memfd_create("boot", MFD_CLOEXEC);
	int r = copy < 0 ? fcvm_errno() : fcvm_copy_sparse(fd, copy);

	return r < 0 ? fcvm_fail_code(err, r, "copy it") : fcvm_take_fd(&copy);
}

/* Returns a memory file with the user's kernel, in a form that the VMM can enter. */
static int prepare_users_kernel(const struct plan *plan, struct fcvm_error *err)
{
	int fd = plan->kernel.guest.kernel_fd;
	enum fcvm_kernel_format format = fcvm_kernel_identify(fd).format;
	struct fcvm_error ignored;

	if (fcvm_machine_check_kernel(&plan->machine, format, err) == 0)
		return copy_to_memory(fd, err);
	if (format != FCVM_KERNEL_BZIMAGE && format != FCVM_KERNEL_UNKNOWN)
		return -ENOEXEC;
	FCVM_AUTO_CLOSE int unpacked = memfd_create("kernel", MFD_CLOEXEC);

	if (unpacked < 0)
		return fcvm_fail_errno(err, "unpack it");
	int r = image_tool_run("kernel", "-", fd, unpacked, "unpacking it",
			       format == FCVM_KERNEL_UNKNOWN ? &ignored : err);

	return r ?: fcvm_machine_check_kernel(&plan->machine, fcvm_kernel_identify(unpacked).format, err) ?: fcvm_take_fd(&unpacked);
}

static int prepare_initramfs(const struct plan *plan, int *ret_fd, struct fcvm_error *err)
{
	const struct fcvm_guest *guest = &plan->kernel.guest;

	if (guest->initramfs_fd < 0)
		return 0;
	*ret_fd = plan->machine.is_bare ? copy_to_memory(guest->initramfs_fd, err)
					: fcvm_guest_make_initramfs(guest, plan->agent_path,
								    plan->machine.has_nfs, err);
	return MIN(*ret_fd, 0);
}

int kernel_boot(const struct plan *plan, struct fcvm_vmm *vmm, cJSON *config,
		struct fcvm_error *err)
{
	const struct fcvm_guest *guest = &plan->kernel.guest;
	FCVM_AUTO_CLOSE int users_fd = options.kernel ? prepare_users_kernel(plan, err) : -1;
	FCVM_AUTO_CLOSE int initramfs_fd = -1;
	FCVM_AUTO_BUFFER struct fcvm_buffer arguments = { 0 };
	struct fcvm_boot boot = { options.kernel ? users_fd : guest->kernel_fd };

	if (boot.kernel_fd < 0)
		return fcvm_fail_within(err, users_fd, "--kernel %s", options.kernel);
	boot.kind = fcvm_kernel_identify(boot.kernel_fd);
	if (fcvm_machine_check_kernel(&plan->machine, boot.kind.format, err) < 0)
		return fcvm_fail_within(err, -ENOEXEC, "the guest kernel");
	fcvm_buffer_printf(
		&arguments, "%s%s%s", options.boot_profile && !options.is_bare ? LOG_INITCALLS : "",
		fcvm_json_text(guest->record, "boot_args"), options.kernel_arguments ?: "");
	boot.arguments = fcvm_buffer_text(&arguments);
	int r = boot.arguments ? prepare_initramfs(plan, &initramfs_fd, err)
			       : fcvm_fail_memory(err);

	boot.initramfs_fd = initramfs_fd;
	if (plan->machine.is_bare)
		fcvm_json_set_text(config, "boot_protocol", fcvm_kernel_protocol(boot.kind.format));
	return r ?: fcvm_vmm_boot(vmm, &plan->vmm_command, &boot, err);
}

void kernel_close(struct kernel_plan *kernel)
{
	fcvm_guest_close(&kernel->guest);
	fcvm_close(&kernel->base_fd);
}
