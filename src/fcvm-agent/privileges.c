#include "privileges.h"

#include <grp.h>
#include <sys/prctl.h>

#include <linux/capability.h>

#include "syscall_filter.h"

#define CAP(name) (1ULL << CAP_##name)

/* Docker's set without MKNOD, which is safe only behind a device cgroup. */
static const uint64_t usual_capabilities =
	CAP(AUDIT_WRITE) | CAP(CHOWN) | CAP(DAC_OVERRIDE) | CAP(FOWNER) | CAP(FSETID) | CAP(KILL) |
	CAP(NET_BIND_SERVICE) | CAP(NET_RAW) | CAP(SETFCAP) | CAP(SETGID) | CAP(SETPCAP) |
	CAP(SETUID) | CAP(SYS_CHROOT);

/* At execve(2), root gets exactly the bounding set, and other users no more than it. */
static int bound_capabilities(void)
{
	for (unsigned long capability = 0; capability < 64; capability++) {
		if (usual_capabilities & (1ULL << capability))
			continue;
		if (prctl(PR_CAPBSET_DROP, capability, 0UL, 0UL, 0UL) < 0)
			return errno == EINVAL ? 0 : -1; /* past the last that this kernel has */
	}
	return 0;
}

int privileges_confine(struct fcvm_error *err)
{
	int r = syscall_filter_apply(err);

	return r == 0 && bound_capabilities() < 0 ? fcvm_fail_errno(err, "drop capabilities") : r;
}

int privileges_become(const struct account *account, struct fcvm_error *err)
{
	if (setgroups(account->group_count, account->groups) < 0 || setgid(account->gid) < 0 ||
	    setuid(account->uid) < 0)
		return fcvm_fail_errno(err, "become user %u", account->uid);
	return 0;
}
