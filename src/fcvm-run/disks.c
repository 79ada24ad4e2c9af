#include "disks.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/io.h"
#include "disk/ext4.h"
#include "disk/sparse.h"
#include "plan/disk_mounts.h"

static int link_at(int from_dirfd, int to_dirfd, const char *name)
{
	return linkat(from_dirfd, name, to_dirfd, name, 0) < 0 ? fcvm_errno() : 0;
}

static int provide_scratch_disk(const struct plan *plan, int dirfd, struct fcvm_error *err)
{
	if (plan->origin.kind != ORIGIN_BOOT) {
		int r = fcvm_copy_sparse_at(plan->origin.snapshot.fd, dirfd, FCVM_SCRATCH_DISK);

		return r < 0 ? fcvm_fail_code(err, r, "copy its disk") : 0;
	}
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(dirfd, FCVM_SCRATCH_DISK);

	if (fd < 0)
		return fcvm_fail_code(err, fd, "make the VM's disk");
	return fcvm_ext4_format(fd, (uint64_t)plan->spec->container.disk_bytes, err);
}

/* A pre-start entry does not hold it, since the key says which it is. */
static int link_to_base(const struct plan *plan, int dirfd)
{
	struct fcvm_file_name name = fcvm_disk_name(0);

	if (origin_is_clone(&plan->origin))
		return link_at(plan->origin.snapshot.fd, dirfd, name.text);
	return linkat(AT_FDCWD, fcvm_fd_path(plan->kernel.base_fd).text, dirfd, name.text,
		      AT_SYMLINK_FOLLOW);
}

static int provide_for_container(const struct plan *plan, int dirfd, struct fcvm_error *err)
{
	const struct origin *origin = &plan->origin;

	int r = link_at(origin->kind == ORIGIN_BOOT ? origin->image.fd : origin->snapshot.fd, dirfd,
			FCVM_IMAGE_DISK);
	if (r < 0)
		return fcvm_fail_code(err, r, "link to the image's disk");
	if (plan->machine.has_base && link_to_base(plan, dirfd) < 0)
		return fcvm_fail_errno(err, "link to the full base");
	return provide_scratch_disk(plan, dirfd, err)
		       ?: disk_mounts_provide(&plan->mounts, origin, plan->machine.has_base, dirfd,
					      err);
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

/* Empty files stand in for the image and the scratch disk, which every snapshot has. */
static int provide_for_bare_machine(const struct plan *plan, int dirfd, struct fcvm_error *err)
{
	int r = 0;

	if (mknodat(dirfd, FCVM_IMAGE_DISK, S_IFREG | 0600, 0) < 0 ||
	    mknodat(dirfd, FCVM_SCRATCH_DISK, S_IFREG | 0600, 0) < 0)
		r = fcvm_errno();
	for (unsigned i = 0; i < plan->machine.disk_count && r == 0; i++)
		r = origin_is_clone(&plan->origin)
			    ? pass_on(plan, i, plan->origin.snapshot.fd, dirfd)
			    : link_to_users(plan->bare_disks.fds[i], dirfd, fcvm_disk_name(i).text);
	return r < 0 ? fcvm_fail_code(err, r, "make the VM's disks") : 0;
}

int disks_provide(const struct plan *plan, int dirfd, struct fcvm_error *err)
{
	return plan->machine.is_bare ? provide_for_bare_machine(plan, dirfd, err)
				     : provide_for_container(plan, dirfd, err);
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
