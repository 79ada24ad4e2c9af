/*
 * Docker lists what is allowed. This lists what is not, since the boundary that protects the host
 * is the VM, and a short filter is quicker to load for each exec. Calls that the container's
 * capabilities rule out anyway need no rule.
 */
#include "syscall_filter.h"

#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <linux/filter.h>

#include "core/io.h"

static struct fcvm_buffer program;

static const int refused[] = {
	/* A new user namespace would bring back every capability. */
	SCMP_SYS(unshare),
	SCMP_SYS(setns),
	/* Keyrings have no namespace. */
	SCMP_SYS(add_key),
	SCMP_SYS(keyctl),
	SCMP_SYS(request_key),
	/* What is queued on a ring bypasses seccomp. */
	SCMP_SYS(io_uring_setup),
	SCMP_SYS(io_uring_enter),
	SCMP_SYS(io_uring_register),
	/* Large parts of the kernel that containers do without. */
	SCMP_SYS(bpf),
	SCMP_SYS(perf_event_open),
	SCMP_SYS(userfaultfd),
	SCMP_SYS(fanotify_init),
	SCMP_SYS(mount),
	SCMP_SYS(open_tree),
	SCMP_SYS(quotactl),
	SCMP_SYS(syslog),
	SCMP_SYS(kcmp),
	SCMP_SYS(pidfd_getfd),
	SCMP_SYS(process_madvise),
	SCMP_SYS(get_mempolicy),
	SCMP_SYS(set_mempolicy),
	SCMP_SYS(mbind),
	SCMP_SYS(migrate_pages),
	SCMP_SYS(move_pages),
	/* Obsolete. */
	SCMP_SYS(sysfs),
	SCMP_SYS(uselib),
	SCMP_SYS(ustat),
};

static int add_rules(scmp_filter_ctx filter)
{
	/* The low half alone: the kernel ignores the rest of an int argument. */
	const struct scmp_arg_cmp is_vsock = SCMP_A0(SCMP_CMP_MASKED_EQ, UINT32_MAX, AF_VSOCK);
	const struct scmp_arg_cmp makes_user_namespace =
		SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER);
	int r = seccomp_arch_add(filter, seccomp_arch_native() == SCMP_ARCH_X86_64 ? SCMP_ARCH_X86
										   : SCMP_ARCH_ARM);

	for (size_t i = 0; i < FCVM_COUNT(refused) && r == 0; i++)
		r = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), refused[i], 0);
	if (r == 0)
		r = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 1,
				     makes_user_namespace);
	/* Its flags are out of a filter's sight. ENOSYS makes the C library use clone(2). */
	if (r == 0)
		r = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
	/* Over vsock the container could pass itself off as the agent. */
	if (r == 0)
		r = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(socket), 1, is_vsock);
	return r;
}

int syscall_filter_prepare(struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = memfd_create("filter", MFD_CLOEXEC);
	scmp_filter_ctx filter = fd < 0 ? NULL : seccomp_init(SCMP_ACT_ALLOW);
	int r = filter ? add_rules(filter) ?: seccomp_export_bpf(filter, fd) : -ENOMEM;

	seccomp_release(filter);
	if (r == 0)
		r = lseek(fd, 0, SEEK_SET) < 0 ? fcvm_errno()
					       : fcvm_read_to_end(fd, FCVM_MIB, &program);
	return r < 0 ? fcvm_fail_code(err, r, "compile the seccomp profile") : 0;
}

/* The write fails, harmlessly, if the kernel has no such compiler or always uses it. */
void syscall_filter_use_jit(bool is_wanted)
{
	fcvm_write_setting(AT_FDCWD, "/proc/sys/net/core/bpf_jit_enable", is_wanted ? "1" : "0");
}

int syscall_filter_apply(struct fcvm_error *err)
{
	const struct sock_fprog filter = {
		.len = (unsigned short)(program.length / sizeof(struct sock_filter)),
		.filter = (void *)program.data,
	};

	if (prctl(PR_SET_SECCOMP, (unsigned long)SECCOMP_MODE_FILTER, &filter) < 0)
		return fcvm_fail_errno(err, "load the seccomp profile");
	return 0;
}
