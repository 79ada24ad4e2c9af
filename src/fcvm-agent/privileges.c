#include "privileges.h"

#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "core/io.h"
#include "syscall_filter.h"

/* At execve(2), root gets exactly the bounding set, and other users no more than it. */
int privileges_bound(uint64_t capabilities, struct fcvm_error *err)
{
	for (unsigned long capability = 0; capability < 64; capability++) {
		if (capabilities & (1ULL << capability))
			continue;
		/* EINVAL is for one past the last that this kernel has. */
		if (prctl(PR_CAPBSET_DROP, capability, 0UL, 0UL, 0UL) < 0)
			return errno == EINVAL ? 0 : fcvm_fail_errno(err, "drop capabilities");
	}
	return 0;
}

static int set_capabilities(uint64_t effective, uint64_t permitted, uint64_t inheritable,
			    struct fcvm_error *err)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	const struct __user_cap_data_struct sets[] = {
		{ (uint32_t)effective, (uint32_t)permitted, (uint32_t)inheritable },
		{ (uint32_t)(effective >> 32), (uint32_t)(permitted >> 32),
		  (uint32_t)(inheritable >> 32) },
	};

	return syscall(SYS_capset, &header, sets) < 0 ? fcvm_fail_errno(err, "set the capabilities")
						      : 0;
}

int privileges_shed(uint64_t capabilities, struct fcvm_error *err)
{
	return set_capabilities(capabilities, capabilities, 0, err);
}

/* As in runc, an ambient one that the kernel will not raise is passed over. */
static int take_on(const struct fcvm_credentials *exact, struct fcvm_error *err)
{
	int r = set_capabilities(exact->effective, exact->permitted, exact->inheritable, err);

	for (unsigned long capability = 0; capability < 64 && r == 0; capability++)
		if (exact->ambient & (1ULL << capability))
			prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0UL, 0UL);
	umask((mode_t)exact->umask);
	return r;
}

int privileges_set_oom_score(int64_t adjustment, struct fcvm_error *err)
{
	char score[32];

	snprintf(score, sizeof(score), "%" PRId64, adjustment);
	int r = adjustment ? fcvm_write_setting(AT_FDCWD, "/proc/self/oom_score_adj", score) : 0;

	return r < 0 ? fcvm_fail_code(err, r, "--oom-score-adj") : 0;
}

static int set_limits(const struct fcvm_container_order *container, struct fcvm_error *err)
{
	int r = privileges_set_oom_score(container->oom_score_adj, err);
	if (r < 0)
		return r;
	for (unsigned resource = 0; resource < FCVM_ULIMIT_COUNT; resource++) {
		const struct fcvm_ulimit *limit = &container->ulimits[resource];

		if (!limit->is_set ||
		    setrlimit(resource, &(struct rlimit){ limit->soft, limit->hard }) == 0)
			continue;
		if (resource == RLIMIT_NOFILE && errno == EPERM)
			return fcvm_fail(err, -EPERM,
					 "--ulimit: nofile is above the kernel's limit; raise that "
					 "with --sysctl fs.nr_open=NUMBER");
		return fcvm_fail_errno(err, "--ulimit");
	}
	return 0;
}

/* As in runc, the profile comes last if it can. Without no_new_privs, loading it takes root. */
int privileges_become(const struct account *account, const struct fcvm_container_order *container,
		      const struct fcvm_credentials *exact, struct fcvm_error *err)
{
	bool gains_none = container->flags & FCVM_CONTAINER_NO_NEW_PRIVILEGES;

	int r = set_limits(container, err);
	if (r == 0 && !gains_none)
		r = syscall_filter_apply_own(&container->filter, err);
	if (r < 0)
		return r;
	if (prctl(PR_SET_KEEPCAPS, exact ? 1UL : 0UL, 0UL, 0UL, 0UL) < 0 ||
	    setgroups(account->group_count, account->groups) < 0 || setgid(account->gid) < 0 ||
	    setuid(account->uid) < 0)
		return fcvm_fail_errno(err, "become user %u", account->uid);
	r = exact ? take_on(exact, err) : 0;
	if (r < 0 || !gains_none)
		return r;
	if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0)
		return fcvm_fail_errno(err, "forbid new privileges");
	return syscall_filter_apply_own(&container->filter, err);
}
