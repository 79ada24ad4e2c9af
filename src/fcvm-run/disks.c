#include "disks.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/io.h"
#include "disk/sparse.h"
#include "layer/stack_files.h"
#include "plan/disk_mounts.h"
#include "store/volume.h"

#define DRAFT "disk.new"

static int link_at(int from_dirfd, int to_dirfd, const char *name)
{
	return linkat(from_dirfd, name, to_dirfd, name, 0) < 0 ? fcvm_errno() : 0;
}

/* A jail's rule for a plain one outlives the VMM by a moment, and would keep its room taken. */
void disks_drop_scratch(int dirfd)
{
	FCVM_AUTO_CLOSE int layers = fcvm_open_dir(dirfd, FCVM_VM_LAYERS);
	struct stat status;

	if (fstatat(layers, FCVM_SCRATCH_DISK, &status, 0) == 0 && status.st_nlink == 1) {
		int emptied = openat(layers, FCVM_SCRATCH_DISK, O_WRONLY | O_TRUNC | O_CLOEXEC);

		fcvm_close(&emptied);
	}
	fcvm_stack_remove(layers, FCVM_SCRATCH_DISK);
}

/* The VM's disk `name` goes on from the one in a snapshot. */
static int build_on(int snapshot_fd, int dirfd, const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int layers = fcvm_open_dir(dirfd, FCVM_VM_LAYERS);
	struct fcvm_stack_files files;

	int r = fcvm_stack_find(snapshot_fd, name, &files, err);
	if (r < 0)
		return r;
	r = layers < 0 ? layers : fcvm_stack_link(&files, layers, name);
	return r < 0 ? fcvm_fail_code(err, r, "link to its disk") : 0;
}

static int make_scratch_disk(const struct plan *plan, int dirfd, struct fcvm_error *err)
{
	const struct origin *origin = &plan->origin;
	int from_dirfd = origin->has_disk ? origin_source_fd(origin) : origin->snapshot.fd;

	disks_drop_scratch(dirfd);
	if (from_dirfd >= 0)
		return build_on(from_dirfd, dirfd, FCVM_SCRATCH_DISK, err);
	FCVM_AUTO_CLOSE int layers = fcvm_open_dir(dirfd, FCVM_VM_LAYERS);

	return disk_mounts_format(layers, FCVM_SCRATCH_DISK, plan->spec->container.disk_bytes,
				  false, err);
}

bool disks_share_image(int dirfd, int other_dirfd)
{
	struct stat one, other;

	return fstatat(dirfd, FCVM_IMAGE_DISK, &one, 0) == 0 &&
	       fstatat(other_dirfd, FCVM_IMAGE_DISK, &other, 0) == 0 && one.st_ino == other.st_ino;
}

/* An image that was removed and added again has the same files, but is another file system. */
static int link_to_image(int from_dirfd, int dirfd, struct fcvm_error *err)
{
	int r = link_at(from_dirfd, dirfd, FCVM_IMAGE_DISK);

	if (r == -EEXIST && disks_share_image(from_dirfd, dirfd))
		return 0;
	if (r == -EEXIST)
		r = linkat(from_dirfd, FCVM_IMAGE_DISK, dirfd, DRAFT, 0) < 0 ||
				    renameat(dirfd, DRAFT, dirfd, FCVM_IMAGE_DISK) < 0
			    ? fcvm_errno()
			    : 0;
	return r < 0 ? fcvm_fail_code(err, r, "link to the image's disk") : 0;
}

int disks_prepare(const struct plan *plan, int dirfd, struct fcvm_error *err)
{
	const struct origin *origin = &plan->origin;

	if (plan->machine.is_bare || (origin->has_disk && fcvm_vmdir_has_disk(dirfd)))
		return 0;
	int r = origin->has_disk ? 0
				 : link_to_image(origin_is_cached(origin) ? origin->snapshot.fd
									  : origin->image.fd,
						 dirfd, err);

	return r ?: make_scratch_disk(plan, dirfd, err);
}

/* A pre-start entry does not hold it, since the key says which it is. */
static int link_to_base(const struct plan *plan, int dirfd)
{
	struct fcvm_file_name name = fcvm_disk_name(0);

	if (origin_has_source(&plan->origin))
		return link_at(origin_source_fd(&plan->origin), dirfd, name.text);
	return linkat(AT_FDCWD, fcvm_fd_path(plan->kernel.base_fd).text, dirfd, name.text,
		      AT_SYMLINK_FOLLOW);
}

static int provide_for_container(const struct plan *plan, int dirfd, struct fcvm_error *err)
{
	const struct origin *origin = &plan->origin;

	int r = link_to_image(origin_has_source(origin) ? origin_source_fd(origin)
							: origin->image.fd,
			      dirfd, err);
	if (r < 0)
		return r;
	if (plan->machine.has_base && link_to_base(plan, dirfd) < 0)
		return fcvm_fail_errno(err, "link to the full base");
	return disk_mounts_provide(&plan->mounts, origin, plan->machine.has_base, dirfd, err);
}

static int link_to_users(int fd, int dirfd, const char *name)
{
	FCVM_AUTO_FREE char *path = realpath(fcvm_fd_path(fd).text, NULL);

	return path && symlinkat(path, dirfd, name) == 0 ? 0 : fcvm_errno();
}

/* A bare machine's read-only disk is the user's file, which may change, unless it is a clone. */
static int pass_on(const struct plan *plan, unsigned number, int from_dirfd, int to_dirfd)
{
	struct fcvm_file_name name = fcvm_disk_name(number);
	bool never_changes = !plan->machine.is_bare || (plan->machine.disks[number].is_read_only &&
							origin_is_clone(&plan->origin));

	return never_changes ? link_at(from_dirfd, to_dirfd, name.text)
			     : fcvm_copy_sparse_at(from_dirfd, to_dirfd, name.text);
}

/* An empty file stands in for the image, which every snapshot has. */
static int provide_for_bare_machine(const struct plan *plan, int dirfd, struct fcvm_error *err)
{
	int r = mknodat(dirfd, FCVM_IMAGE_DISK, S_IFREG | 0600, 0) < 0 ? fcvm_errno() : 0;

	for (unsigned i = 0; i < plan->machine.disk_count && r == 0; i++) {
		if (!origin_is_clone(&plan->origin))
			r = link_to_users(plan->bare_disks.fds[i], dirfd, fcvm_disk_name(i).text);
		else if (plan->machine.disks[i].is_read_only)
			r = pass_on(plan, i, origin_source_fd(&plan->origin), dirfd);
	}
	return r < 0 ? fcvm_fail_code(err, r, "make the VM's disks") : 0;
}

int disks_provide(const struct plan *plan, int dirfd, struct fcvm_error *err)
{
	const struct origin *origin = &plan->origin;

	if (mkdirat(dirfd, FCVM_VM_LAYERS, 0700) < 0)
		return fcvm_fail_errno(err, "make the VM's disks");
	int r = plan->machine.is_bare ? provide_for_bare_machine(plan, dirfd, err)
				      : provide_for_container(plan, dirfd, err);

	/* Whatever a clone can write to is its own. */
	for (unsigned i = 0; i < plan->machine.disk_count && r == 0 && origin_is_clone(origin); i++)
		if (!plan->machine.disks[i].is_read_only)
			r = build_on(origin_source_fd(origin), dirfd, fcvm_disk_name(i).text, err);
	return r;
}

int64_t disks_last_change_ns(const struct plan *plan, int dirfd)
{
	FCVM_AUTO_CLOSE int layers = fcvm_open_dir(dirfd, FCVM_VM_LAYERS);
	int64_t last_ns = fcvm_stack_usage(layers, FCVM_SCRATCH_DISK).changed_ns;

	for (unsigned i = 0; i < plan->machine.disk_count; i++) {
		int index = mount_set_find_disk_volume(&plan->mounts, i);
		const struct fcvm_stack_usage usage =
			index < 0 || plan->mounts.list.items[index].is_copy
				? fcvm_stack_usage(layers, fcvm_disk_name(i).text)
				: fcvm_stack_usage(plan->mounts.sources[index].fd,
						   FCVM_VOLUME_STACK);

		last_ns = MAX(last_ns, usage.changed_ns);
	}
	return last_ns;
}

int disks_save(const struct plan *plan, int dirfd, int snapshot_fd, struct fcvm_list *names,
	       struct fcvm_error *err)
{
	for (unsigned i = 0; i < plan->machine.disk_count; i++) {
		int r = plan->machine.disks[i].is_read_only ? pass_on(plan, i, dirfd, snapshot_fd)
							    : 0;
		if (r < 0)
			return fcvm_fail_code(err, r, "copy the disk");
		fcvm_list_add(names, fcvm_disk_name(i).text);
	}
	return 0;
}
