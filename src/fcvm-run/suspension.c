#include "suspension.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/io.h"
#include "disk/tree.h"
#include "disks.h"
#include "store/contents.h"
#include "store/vmdir.h"

static int rename_for_good(int dirfd, const char *from, const char *to)
{
	if (renameat(dirfd, from, dirfd, to) < 0)
		return fcvm_errno();
	int r = fcvm_sync_file(dirfd, ".");

	if (r < 0)
		renameat(dirfd, to, dirfd, from);
	return r;
}

int suspension_begin(int dirfd, struct fcvm_error *err)
{
	int fd = mkdirat(dirfd, FCVM_VM_SUSPENDING, 0700) < 0
			 ? fcvm_errno()
			 : fcvm_open_dir(dirfd, FCVM_VM_SUSPENDING);

	return fd < 0 ? fcvm_fail_code(err, fd, "make a directory for its memory") : fd;
}

int suspension_commit(int dirfd, int saved_fd, struct fcvm_error *err)
{
	int r = fcvm_snapshot_complete(&(struct fcvm_stage){ .fd = saved_fd }, false, err);
	if (r < 0)
		return r;
	r = fcvm_sync_contents(saved_fd);
	if (r == 0)
		r = rename_for_good(dirfd, FCVM_VM_SUSPENDING, FCVM_VM_SUSPENDED_STATE);
	return r < 0 ? fcvm_fail_code(err, r, "write its memory to the disk") : 0;
}

void suspension_abandon(int dirfd)
{
	fcvm_remove_tree(dirfd, FCVM_VM_SUSPENDING);
}

int suspension_take(struct suspension *suspension, const struct plan *plan, int dirfd,
		    struct fcvm_error *err)
{
	if (!fcvm_vmdir_has(dirfd, FCVM_VM_SUSPENDED_STATE))
		return 0;
	int r = rename_for_good(dirfd, FCVM_VM_SUSPENDED_STATE, FCVM_VM_RESUMED_STATE);

	*suspension = (struct suspension){ r == 0, disks_last_change_ns(plan, dirfd) };
	return r < 0 ? fcvm_fail_code(err, r, "take its saved memory") : 0;
}

void suspension_put_back(const struct suspension *suspension, const struct plan *plan, int dirfd)
{
	if (suspension->was_taken && disks_last_change_ns(plan, dirfd) == suspension->disk_time_ns)
		rename_for_good(dirfd, FCVM_VM_RESUMED_STATE, FCVM_VM_SUSPENDED_STATE);
}
