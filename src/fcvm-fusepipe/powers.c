#include "powers.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <linux/capability.h>

#include "cli/process.h"
#include "export.h"

#define CAP(name) (1U << CAP_##name)

/* Without CAP_FSETID, the host's kernel itself takes the set-uid bit off a file that is written. */
static uint32_t needed(void)
{
	uint32_t mask = CAP(DAC_OVERRIDE) | CAP(FOWNER);

	if (export.is_root)
		mask |= CAP(CHOWN) | CAP(SETGID);
	if (export.allows_setuid)
		mask |= CAP(FSETID) | CAP(SETFCAP);
	return export.allows_devices ? mask | CAP(MKNOD) : mask;
}

/* Ubuntu can let a user namespace be made and not mapped, and there is no way back out of that. */
static bool can_have_user_namespace(void)
{
	pid_t trial = fork();
	int status = -1;

	if (trial == 0)
		_exit(cli_unshare_as_user(0) < 0);
	return trial > 0 && waitpid(trial, &status, 0) == trial && status == 0;
}

int powers_settle(struct fcvm_error *err)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	/* The client's root expects to write the user's read-only files too. It can do without. */
	if (!export.is_root && can_have_user_namespace())
		cli_unshare_as_user(0);
	if (syscall(SYS_capget, &header, sets) < 0)
		return fcvm_fail_errno(err, "read its capabilities");
	uint32_t kept = sets[0].permitted & needed();

	sets[0] = (struct __user_cap_data_struct){ kept, kept };
	sets[1] = (struct __user_cap_data_struct){ 0 };
	if (syscall(SYS_capset, &header, sets) < 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0)
		return fcvm_fail_errno(err, "drop capabilities");
	return 0;
}
