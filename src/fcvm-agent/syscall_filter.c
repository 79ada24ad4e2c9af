#include "syscall_filter.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <linux/audit.h>
#include <linux/seccomp.h>

#include "confine/filters.h"
#include "core/container_order.h"
#include "core/io.h"

#ifdef __x86_64__
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

/* The write fails, harmlessly, if the kernel has no such compiler or always uses it. */
void syscall_filter_use_jit(bool is_wanted)
{
	fcvm_write_setting(AT_FDCWD, "/proc/sys/net/core/bpf_jit_enable", is_wanted ? "1" : "0");
}

static int load(const struct sock_fprog *program, struct fcvm_error *err)
{
	if (prctl(PR_SET_SECCOMP, (unsigned long)SECCOMP_MODE_FILTER, program) < 0)
		return fcvm_fail_errno(err, "load the seccomp profile");
	return 0;
}

int syscall_filter_apply_own(const struct fcvm_buffer *program, struct fcvm_error *err)
{
	const struct sock_fprog filter = { (unsigned short)(program->length /
							    sizeof(struct sock_filter)),
					   (void *)program->data };

	if (program->failed)
		return fcvm_fail_memory(err);
	return program->length > 0 ? load(&filter, err) : 0;
}

static void allow(unsigned call, struct fcvm_buffer *program)
{
	const struct sock_filter exception[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCHITECTURE, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	fcvm_buffer_append(program, exception, sizeof(exception));
}

int syscall_filter_apply(uint64_t capabilities, struct fcvm_error *err)
{
	/* What Docker's profile allows to a container that has one of these capabilities. */
	static const struct {
		unsigned call;
		uint64_t capabilities;
	} exceptions[] = {
		{ SYS_bpf, FCVM_CAP(SYS_ADMIN) | FCVM_CAP(BPF) },
		{ SYS_clone, FCVM_CAP(SYS_ADMIN) },
		{ SYS_clone3, FCVM_CAP(SYS_ADMIN) },
		{ SYS_fanotify_init, FCVM_CAP(SYS_ADMIN) },
		{ SYS_get_mempolicy, FCVM_CAP(SYS_NICE) },
		{ SYS_kcmp, FCVM_CAP(SYS_PTRACE) },
		{ SYS_mbind, FCVM_CAP(SYS_NICE) },
		{ SYS_mount, FCVM_CAP(SYS_ADMIN) },
		{ SYS_open_tree, FCVM_CAP(SYS_ADMIN) },
		{ SYS_perf_event_open, FCVM_CAP(SYS_ADMIN) | FCVM_CAP(PERFMON) },
		{ SYS_pidfd_getfd, FCVM_CAP(SYS_PTRACE) },
		{ SYS_process_madvise, FCVM_CAP(SYS_PTRACE) },
		{ SYS_quotactl, FCVM_CAP(SYS_ADMIN) },
		{ SYS_set_mempolicy, FCVM_CAP(SYS_NICE) },
		{ SYS_setns, FCVM_CAP(SYS_ADMIN) },
		{ SYS_syslog, FCVM_CAP(SYS_ADMIN) | FCVM_CAP(SYSLOG) },
		{ SYS_unshare, FCVM_CAP(SYS_ADMIN) },
	};
	const struct sock_fprog *usual = &fcvm_filter_container;
	FCVM_AUTO_BUFFER struct fcvm_buffer program = { 0 };

	for (size_t i = 0; i < FCVM_COUNT(exceptions); i++)
		if (capabilities & exceptions[i].capabilities)
			allow(exceptions[i].call, &program);
	if (program.length == 0 && !program.failed)
		return load(usual, err);
	fcvm_buffer_append(&program, usual->filter, usual->len * sizeof(*usual->filter));
	return syscall_filter_apply_own(&program, err);
}
