#include "vmm/vmm.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "core/io.h"
#include "disk/sparse.h"
#include "store/image.h"
#include "vmm/driver.h"

/* A link to the snapshot being taken, which is how the VMM gets a short path to it. */
#define SAVE_LINK "saving"

void fcvm_vmm_init(struct fcvm_vmm *vmm, const struct fcvm_machine *machine, int dirfd,
		   const char *tap)
{
	*vmm = (struct fcvm_vmm){
		.machine = *machine,
		.dirfd = dirfd,
		.tap = machine->has_nic ? tap : NULL,
		.process = FCVM_CHILD_INIT,
		.console.fd = -1,
		.link_fd = -1,
		.api_fd = -1,
		.base_fd = -1,
		.memory_fd = -1,
	};
}

void fcvm_vmm_kernel_arguments(const char *transport, struct fcvm_buffer *out)
{
	static const char *const arguments[] = {
		"console=ttyS0 quiet",
		"panic=-1",  /* the VMM exits at a reboot, so a panic ends the VM at once */
		"no-kvmapf", /* asynchronous faults fetch pages for writing, which unshares them */
		"transparent_hugepage=madvise", /* no background copying of clones' shared pages */
		"nowatchdog",			/* a paused guest is not stuck */
		"cryptomgr.notests audit=0 swiotlb=noforce", /* time and memory spent for nothing */
		"i8042.noaux i8042.nomux i8042.dumbkbd i8042.nokbd",
	};

	for (size_t i = 0; i < FCVM_COUNT(arguments); i++)
		fcvm_buffer_printf(out, "%s ", arguments[i]);
	fcvm_buffer_printf(out, "fcvm_link=%s", transport);
}

/* The length of MAJOR.MINOR in a version. Both VMMs keep their formats within such a release. */
static size_t release_length(const char *version)
{
	size_t major = strcspn(version, ".");

	return version[major] ? major + 1 + strcspn(version + major + 1, ".") : major;
}

int fcvm_vmm_note_version(struct fcvm_vmm *vmm, const char *version, struct fcvm_error *err)
{
	struct fcvm_machine *machine = &vmm->machine;
	size_t length = release_length(machine->version);

	if (length > 0 &&
	    (length != release_length(version) || strncmp(machine->version, version, length) != 0))
		return fcvm_fail(err, -EXDEV,
				 "it was taken under %s %s and this is %s; take it again, or set "
				 "%s to a %.*s release",
				 machine->driver->title, machine->version, version,
				 machine->driver->program_variable, (int)length, machine->version);
	snprintf(machine->version, sizeof(machine->version), "%s", version);
	return 0;
}

int fcvm_vmm_boot(struct fcvm_vmm *vmm, const char *program, int kernel_fd, int initramfs_fd,
		  struct fcvm_error *err)
{
	return vmm->machine.driver->boot(vmm, program, kernel_fd, initramfs_fd, err);
}

int fcvm_vmm_restore(struct fcvm_vmm *vmm, const char *program, int snapshot_fd,
		     struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int state_fd = openat(snapshot_fd, FCVM_VMM_STATE, O_RDONLY | O_CLOEXEC);

	vmm->base_fd = openat(snapshot_fd, FCVM_VMM_MEMORY, O_RDONLY | O_CLOEXEC);
	if (state_fd < 0 || vmm->base_fd < 0)
		return fcvm_fail_errno(err, "open its files");
	if (vmm->machine.has_nic && !vmm->tap)
		return fcvm_fail(err, -ENODEV,
				 "it has a network card and no TAP device can be made here; see "
				 "`fcvm doctor`");
	return vmm->machine.driver->restore(vmm, program, state_fd, err);
}

int fcvm_vmm_take_link(const struct fcvm_vmm *vmm)
{
	int fd = vmm->link_listens ? accept4(vmm->link_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)
				   : fcntl(vmm->link_fd, F_DUPFD_CLOEXEC, 0);

	return fd < 0 ? fcvm_errno() : fd;
}

int fcvm_vmm_prepare_save(const struct fcvm_vmm *vmm, int snapshot_fd, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int memory = fcvm_create_file(snapshot_fd, FCVM_VMM_MEMORY);
	int r = memory < 0 ? memory : 0;

	if (r == 0 && vmm->base_fd >= 0)
		r = fcvm_copy_sparse(vmm->base_fd, memory);
	if (r == 0 && (ftruncate(memory, (off_t)(vmm->machine.memory_mib * FCVM_MIB)) < 0 ||
		       linkat(vmm->dirfd, FCVM_IMAGE_DISK, snapshot_fd, FCVM_IMAGE_DISK, 0) < 0))
		r = fcvm_errno();
	return r < 0 ? fcvm_fail_code(err, r, "write the snapshot") : 0;
}

static int link_to_snapshot(const struct fcvm_vmm *vmm, int snapshot_fd, struct fcvm_error *err)
{
	char target[PATH_MAX] = "";

	if (readlink(fcvm_fd_path(snapshot_fd).text, target, sizeof(target) - 1) < 0 ||
	    symlinkat(target, vmm->dirfd, SAVE_LINK) < 0)
		return fcvm_fail_errno(err, "write the snapshot");
	return 0;
}

static int save_paused(struct fcvm_vmm *vmm, int snapshot_fd, struct fcvm_error *err)
{
	int r = vmm->machine.driver->save(vmm, SAVE_LINK "/" FCVM_VMM_STATE,
					  SAVE_LINK "/" FCVM_VMM_MEMORY, err);
	if (r < 0)
		return r;
	r = fcvm_copy_sparse_at(vmm->dirfd, snapshot_fd, FCVM_VMM_SCRATCH_DISK);
	return r < 0 ? fcvm_fail_code(err, r, "copy the disk") : 0;
}

int fcvm_vmm_save(struct fcvm_vmm *vmm, int snapshot_fd, struct fcvm_error *err)
{
	const struct fcvm_driver *driver = vmm->machine.driver;
	struct fcvm_error resume_error;

	int r = link_to_snapshot(vmm, snapshot_fd, err) ?: driver->set_paused(vmm, true, err);
	if (r == 0) {
		r = save_paused(vmm, snapshot_fd, err);
		if (driver->set_paused(vmm, false, &resume_error) < 0) {
			fcvm_vmm_kill(vmm, NULL);
			r = r < 0 ? r : fcvm_fail(err, -EIO, "%s", resume_error.message);
		}
	}
	unlinkat(vmm->dirfd, SAVE_LINK, 0);
	return r;
}

void fcvm_vmm_finish(struct fcvm_vmm *vmm)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct stat status;

	fcvm_child_close(&vmm->process);
	fcvm_close(&vmm->link_fd);
	fcvm_close(&vmm->api_fd);
	fcvm_close(&vmm->base_fd);
	fcvm_close(&vmm->memory_fd);
	fcvm_tail_close(&vmm->console);
	fcvm_buffer_free(&vmm->api_input);

	unlinkat(vmm->dirfd, FCVM_IMAGE_DISK, 0);
	unlinkat(vmm->dirfd, FCVM_VMM_SCRATCH_DISK, 0);
	fcvm_list_dir(vmm->dirfd, ".", &names);
	for (size_t i = 0; i < names.count; i++)
		if (fstatat(vmm->dirfd, names.items[i], &status, 0) == 0 &&
		    S_ISSOCK(status.st_mode))
			unlinkat(vmm->dirfd, names.items[i], 0);
}
