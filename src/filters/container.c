/*
 * The container, in the guest. Docker lists what is allowed. This lists what is not, since the
 * boundary that protects the host is the VM, and a short filter is quicker to load for each exec.
 * Calls that the container's capabilities rule out anyway need no rule. The agent's
 * syscall_filter.c lifts some of these for a container that has been given more.
 */
#include <sched.h>
#include <sys/socket.h>

#include "rules.h"

const struct rule container[] = {
	/* A new user namespace would bring back every capability. */
	FORBID(unshare),
	FORBID(setns),
	FORBID(clone, HAS(0, CLONE_NEWUSER)),
	/* Its flags are out of a filter's sight. ENOSYS makes the C library use clone(2). */
	REFUSE(clone3),
	/* Keyrings have no namespace. */
	FORBID(add_key),
	FORBID(keyctl),
	FORBID(request_key),
	/* What is queued on a ring bypasses seccomp. */
	FORBID(io_uring_setup),
	FORBID(io_uring_enter),
	FORBID(io_uring_register),
	/* Large parts of the kernel that containers do without. */
	FORBID(socket, IS(0, AF_VSOCK)),
	FORBID(bpf),
	FORBID(perf_event_open),
	FORBID(userfaultfd),
	FORBID(fanotify_init),
	FORBID(mount),
	FORBID(open_tree),
	FORBID(quotactl),
	FORBID(syslog),
	FORBID(kcmp),
	FORBID(pidfd_getfd),
	FORBID(process_madvise),
	FORBID(get_mempolicy),
	FORBID(set_mempolicy),
	FORBID(mbind),
	FORBID(migrate_pages),
	FORBID(move_pages),
	/* Obsolete. */
	FORBID(sysfs),
	FORBID(uselib),
	FORBID(ustat),
	END,
};
