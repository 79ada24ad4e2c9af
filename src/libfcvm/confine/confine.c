#include "confine/confine.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

#include <linux/seccomp.h>

#include "text/env.h"

bool fcvm_confinement_is_wanted(void)
{
	return !fcvm_getenv_flag("FCVM_UNCONFINED");
}

uint64_t fcvm_capabilities(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct halves[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &header, halves);
	return halves[0].permitted | (uint64_t)halves[1].permitted << 32;
}

int fcvm_capabilities_keep(uint64_t kept, bool for_next_program, struct fcvm_error *err)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct halves[_LINUX_CAPABILITY_U32S_3];

	kept &= fcvm_capabilities();
	for (size_t i = 0; i < FCVM_COUNT(halves); i++) {
		uint32_t half = (uint32_t)(kept >> 32 * i);

		halves[i] =
			(struct __user_cap_data_struct){ half, half, for_next_program ? half : 0 };
	}
	long r = syscall(SYS_capset, &header, halves);

	for (unsigned long number = 0; for_next_program && number < 64 && r == 0; number++)
		if (kept >> number & 1)
			r = prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, number, 0UL, 0UL);
	return r < 0 ? fcvm_fail_errno(err, "drop capabilities") : 0;
}

int fcvm_restrict(const struct fcvm_view *view, const struct sock_fprog *filter,
		  struct fcvm_error *err)
{
	/* With this, not even root gets a capability back by executing a program. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0)
		return fcvm_fail_errno(err, "give up new privileges");
	int r = fcvm_view_enter(view, err);

	if (r == 0 && prctl(PR_SET_SECCOMP, (unsigned long)SECCOMP_MODE_FILTER, filter) < 0)
		return fcvm_fail_errno(err,
				       "load a seccomp filter (FCVM_UNCONFINED=1 does without)");
	return r;
}

int fcvm_confine(const struct fcvm_view *view, const struct sock_fprog *filter,
		 uint64_t capabilities, struct fcvm_error *err)
{
	if (!fcvm_confinement_is_wanted())
		return 0;
	return fcvm_capabilities_keep(capabilities, false, err) ?: fcvm_restrict(view, filter, err);
}
