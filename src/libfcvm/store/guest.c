#include "store/guest.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "core/io.h"
#include "disk/cpio.h"
#include "store/record.h"

#define CURRENT_GUEST "guest"
#define KVM_VERDICT "kvm"
#define MAX_INITRAMFS_SIZE (512 * FCVM_MIB)

/* The kernel unpacks archives that follow each other as one. */
static int compose_initramfs(int guest_fd, const char *agent_path, bool has_nfs,
			     struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer archive = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer agent = { 0 };

	int r = fcvm_read_file(guest_fd, FCVM_GUEST_INITRAMFS, MAX_INITRAMFS_SIZE, &archive);
	if (r == 0 && has_nfs)
		r = fcvm_read_file(guest_fd, FCVM_GUEST_NFS, MAX_INITRAMFS_SIZE, &archive);
	if (r < 0)
		return fcvm_fail(err, r, "the guest's initramfs is missing; run `fcvm setup`");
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

int fcvm_guest_find(const struct fcvm_store *store, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int guest_fd = fcvm_open_dir(store->fd, CURRENT_GUEST);

	if (guest_fd < 0 || faccessat(guest_fd, FCVM_GUEST_KERNEL, R_OK, 0) < 0)
		return fcvm_fail(err, -ENOENT, "there is no guest kernel in %s; run `fcvm setup`",
				 store->path);
	return fcvm_take_fd(&guest_fd);
}

int fcvm_guest_check_driver(const struct fcvm_store *store, const char *key, const char *title,
			    const char *module, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *record = NULL;
	FCVM_AUTO_CLOSE int guest_fd = fcvm_guest_find(store, err);

	if (guest_fd < 0)
		return guest_fd;
	int r = fcvm_record_load(guest_fd, FCVM_GUEST_RECORD, FCVM_GUEST_FORMAT, &record, err);
	if (r < 0)
		return fcvm_fail(err, r, "%s; run `fcvm setup`", err->message);
	if (key && !fcvm_json_flag(record, key))
		return fcvm_fail(err, -ENOENT,
				 "the guest has no driver for %s; run `fcvm setup`, with a kernel "
				 "that has %s",
				 title, module);
	return 0;
}

int fcvm_guest_check(const struct fcvm_store *store, bool needs_balloon, struct fcvm_error *err)
{
	return fcvm_guest_check_driver(store, needs_balloon ? "balloon" : NULL, "a balloon",
				       "virtio_balloon", err);
}

int fcvm_guest_open(const struct fcvm_store *store, const char *agent_path, bool has_nfs,
		    int *ret_kernel_fd, int *ret_initramfs_fd, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int guest_fd = fcvm_guest_find(store, err);
	if (guest_fd < 0)
		return guest_fd;
	FCVM_AUTO_CLOSE int kernel_fd = openat(guest_fd, FCVM_GUEST_KERNEL, O_RDONLY | O_CLOEXEC);
	if (kernel_fd < 0)
		return fcvm_fail_errno(err, "open the guest kernel");

	int initramfs_fd = compose_initramfs(guest_fd, agent_path, has_nfs, err);
	if (initramfs_fd < 0)
		return initramfs_fd;
	*ret_kernel_fd = fcvm_take_fd(&kernel_fd);
	*ret_initramfs_fd = initramfs_fd;
	return 0;
}

const char *fcvm_guest_kvm_problem(const struct fcvm_store *store)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer verdict = { 0 };

	if (access("/dev/kvm", R_OK | W_OK) < 0)
		return errno == ENOENT ? "there is no /dev/kvm" : "this user may not open /dev/kvm";
	if (fcvm_read_file(store->fd, KVM_VERDICT, FCVM_KIB, &verdict) < 0)
		return "`fcvm setup` has not tried KVM yet";
	const char *text = fcvm_buffer_text(&verdict);

	return text && strcmp(text, "works\n") == 0 ? NULL
						    : "KVM did not work when `fcvm setup` tried it";
}
