#include "store/guest.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "core/io.h"
#include "disk/cpio.h"
#include "text/parse.h"

#define DEFAULT_GUEST "guest"
#define PROFILES "profiles"
#define KVM_VERDICT "kvm"
#define MAX_INITRAMFS_SIZE (512 * FCVM_MIB)

static int open_directory(const struct fcvm_store *store, const char *profile)
{
	char path[sizeof(PROFILES "/") + FCVM_MAX_NAME_LENGTH];

	if (!profile)
		return fcvm_open_dir(store->fd, DEFAULT_GUEST);
	snprintf(path, sizeof(path), PROFILES "/%s", profile);
	return fcvm_is_valid_name(profile) ? fcvm_open_dir(store->fd, path) : -ENOENT;
}

int fcvm_guest_open(const struct fcvm_store *store, const char *profile, struct fcvm_guest *guest,
		    struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int dirfd = open_directory(store, profile);

	snprintf(guest->remedy, sizeof(guest->remedy), "run `fcvm setup%s%.64s`",
		 profile ? " --kernel-profile " : "", profile ?: "");
	guest->kernel_fd = openat(dirfd, FCVM_GUEST_KERNEL, O_RDONLY | O_CLOEXEC);
	if (guest->kernel_fd < 0 && dirfd != -ENOENT && errno != ENOENT)
		return fcvm_fail_code(err, MIN(dirfd, 0) ?: fcvm_errno(), "open the guest kernel");
	if (guest->kernel_fd < 0)
		return fcvm_fail(err, -ENOENT, "there is no %s%.64s in %s; %s",
				 profile ? "kernel profile " : "guest kernel", profile ?: "",
				 store->path, guest->remedy);
	int r = fcvm_record_load(dirfd, FCVM_GUEST_RECORD, FCVM_GUEST_FORMAT, &guest->record, err);
	if (r < 0)
		return fcvm_fail(err, r, "%s; %s", err->message, guest->remedy);
	guest->initramfs_fd = openat(dirfd, FCVM_GUEST_INITRAMFS, O_RDONLY | O_CLOEXEC);
	if (guest->initramfs_fd < 0 && errno == ENOENT)
		return fcvm_fail(err, -ENOENT, "the guest's initramfs is missing; %s",
				 guest->remedy);
	if (guest->initramfs_fd < 0)
		return fcvm_fail_errno(err, "open the guest's initramfs");
	guest->nfs_fd = openat(dirfd, FCVM_GUEST_NFS, O_RDONLY | O_CLOEXEC);
	return 0;
}

void fcvm_guest_close(struct fcvm_guest *guest)
{
	fcvm_close(&guest->kernel_fd);
	fcvm_close(&guest->initramfs_fd);
	fcvm_close(&guest->nfs_fd);
	cJSON_Delete(FCVM_TAKE(guest->record));
}

int fcvm_guest_check_driver(const struct fcvm_guest *guest, const char *key, const char *title,
			    const char *module, struct fcvm_error *err)
{
	if (fcvm_json_flag(guest->record, key))
		return 0;
	return fcvm_fail(err, -ENOENT,
			 "the guest has no driver for %s; %s, with a kernel that has %s", title,
			 guest->remedy, module);
}

const char *fcvm_guest_vmm_setting(const struct fcvm_guest *guest, const char *vmm,
				   const char *setting)
{
	return fcvm_json_text(fcvm_json_get(fcvm_json_get(guest->record, "vmms"), setting), vmm);
}

static int read_archive(int fd, struct fcvm_buffer *out)
{
	return lseek(fd, 0, SEEK_SET) < 0 ? fcvm_errno()
					  : fcvm_read_to_end(fd, MAX_INITRAMFS_SIZE, out);
}

/* The kernel unpacks archives that follow each other as one. */
int fcvm_guest_make_initramfs(const struct fcvm_guest *guest, const char *agent_path, bool has_nfs,
			      struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer archive = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer agent = { 0 };

	int r = read_archive(guest->initramfs_fd, &archive);
	if (r == 0 && has_nfs)
		r = read_archive(guest->nfs_fd, &archive);
	if (r < 0)
		return fcvm_fail(err, r, "the guest's initramfs is missing; %s", guest->remedy);
	r = fcvm_read_file(AT_FDCWD, agent_path, MAX_INITRAMFS_SIZE, &agent);
	if (r < 0)
		return fcvm_fail_code(err, r, "read the agent, %s", agent_path);
	fcvm_cpio_add(&archive, "init", S_IFREG | 0755, agent.data, agent.length);
	fcvm_cpio_end(&archive);
	if (archive.failed)
		return fcvm_fail_memory(err);

	FCVM_AUTO_CLOSE int fd = memfd_create(FCVM_GUEST_INITRAMFS, MFD_CLOEXEC);

	r = fd < 0 ? fcvm_errno() : fcvm_write_all(fd, archive.data, archive.length);
	return r < 0 ? fcvm_fail_code(err, r, "make the initramfs") : fcvm_take_fd(&fd);
}

static const char *find_kvm_problem(const struct fcvm_store *store, const char *if_untried)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer verdict = { 0 };

	if (access("/dev/kvm", R_OK | W_OK) < 0)
		return errno == ENOENT ? "there is no /dev/kvm" : "this user may not open /dev/kvm";
	if (fcvm_read_file(store->fd, KVM_VERDICT, FCVM_KIB, &verdict) < 0)
		return if_untried;
	const char *text = fcvm_buffer_text(&verdict);

	return text && strcmp(text, "works\n") == 0 ? NULL
						    : "KVM did not work when `fcvm setup` tried it";
}

const char *fcvm_guest_kvm_problem(const struct fcvm_store *store)
{
	return find_kvm_problem(store, "`fcvm setup` has not tried KVM yet");
}

const char *fcvm_guest_known_kvm_problem(const struct fcvm_store *store)
{
	return find_kvm_problem(store, NULL);
}
