#include "syscall_filter.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include <linux/seccomp.h>

#include "confine/filters.h"
#include "core/io.h"

/* The write fails, harmlessly, if the kernel has no such compiler or always uses it. */
void syscall_filter_use_jit(bool is_wanted)
{
	fcvm_write_setting(AT_FDCWD, "/proc/sys/net/core/bpf_jit_enable", is_wanted ? "1" : "0");
}

int syscall_filter_apply(struct fcvm_error *err)
{
	if (prctl(PR_SET_SECCOMP, (unsigned long)SECCOMP_MODE_FILTER, &fcvm_filter_container) < 0)
		return fcvm_fail_errno(err, "load the seccomp profile");
	return 0;
}
