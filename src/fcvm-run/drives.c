#include "drives.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "core/io.h"
#include "disk/sparse.h"
#include "disks.h"
#include "options.h"

#define READ_ONLY ":ro"

int drives_plan(struct plan *plan, struct fcvm_error *err)
{
	if (options.drives.count > FCVM_MAX_DISKS)
		return fcvm_fail(err, -E2BIG, "a VM has at most %d disks", FCVM_MAX_DISKS);
	for (size_t i = 0; i < options.drives.count; i++) {
		char *path = options.drives.items[i], *suffix = strrchr(path, ':');
		bool is_read_only = suffix && strcmp(suffix, READ_ONLY) == 0;

		if (is_read_only)
			*suffix = '\0';
		int fd = disks_open_users(path, is_read_only, err);
		if (fd < 0)
			return fd;
		plan->drives.fds[plan->drives.count++] = fd;
		plan->machine.disks[plan->machine.disk_count++] =
			(struct fcvm_disk){ lseek(fd, 0, SEEK_END), is_read_only };
	}
	return 0;
}

static int link_to_users(int fd, int dirfd, const char *name)
{
	FCVM_AUTO_FREE char *path = realpath(fcvm_fd_path(fd).text, NULL);

	return path && symlinkat(path, dirfd, name) == 0 ? 0 : fcvm_errno();
}

/* A clone's read-only disk is a snapshot's file, which never changes. */
static int pass_on(const struct plan *plan, unsigned number, int from_dirfd, int to_dirfd)
{
	struct fcvm_file_name name = fcvm_disk_name(number);

	if (!plan->machine.disks[number].is_read_only || !plan_is_clone(plan))
		return fcvm_copy_sparse_at(from_dirfd, to_dirfd, name.text);
	return linkat(from_dirfd, name.text, to_dirfd, name.text, 0) < 0 ? fcvm_errno() : 0;
}

int drives_provide(const struct plan *plan, int dirfd, struct fcvm_error *err)
{
	int r = 0;

	if (mknodat(dirfd, FCVM_IMAGE_DISK, S_IFREG | 0600, 0) < 0 ||
	    mknodat(dirfd, FCVM_SCRATCH_DISK, S_IFREG | 0600, 0) < 0)
		r = fcvm_errno();
	for (unsigned i = 0; i < plan->machine.disk_count && r == 0; i++)
		r = plan_is_clone(plan)
			    ? pass_on(plan, i, plan->snapshot.fd, dirfd)
			    : link_to_users(plan->drives.fds[i], dirfd, fcvm_disk_name(i).text);
	return r < 0 ? fcvm_fail_code(err, r, "make the VM's disks") : 0;
}

void drives_allow(const struct drive_plan *drives, struct fcvm_view *view)
{
	for (unsigned i = 0; i < drives->count; i++)
		fcvm_view_add(view, drives->fds[i], "", FCVM_MAY_READ);
}

int drives_check_snapshot(const struct drive_plan *drives, struct fcvm_error *err)
{
	struct stat status;

	for (unsigned i = 0; i < drives->count; i++)
		if (fstat(drives->fds[i], &status) < 0 || !S_ISREG(status.st_mode))
			return fcvm_fail(
				err, -ENOTSUP,
				"%s rules out a snapshot or a fork, as only a file can be copied",
				options.drives.items[i]);
	return 0;
}

int drives_save(const struct plan *plan, int dirfd, int snapshot_fd, struct fcvm_list *names,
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

void drives_close(struct drive_plan *drives)
{
	while (drives->count > 0)
		fcvm_close(&drives->fds[--drives->count]);
}
