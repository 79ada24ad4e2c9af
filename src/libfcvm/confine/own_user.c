#include "confine/own_user.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* To change users, and for the parent to read the memory of such a child and to end it. */
#define NEEDED                                                                                     \
	(FCVM_CAP(CHOWN) | FCVM_CAP(SETGID) | FCVM_CAP(SETUID) | FCVM_CAP(DAC_OVERRIDE) |          \
	 FCVM_CAP(SYS_PTRACE) | FCVM_CAP(KILL))

/* A container's user namespace may lack the ids. */
bool fcvm_own_user_is_possible(void)
{
	int ends[2];

	if (geteuid() != 0 || (fcvm_capabilities() & NEEDED) != NEEDED || pipe(ends) < 0)
		return false;
	bool has_ids = fchown(ends[0], FCVM_JAIL_ID + (uid_t)getpid(), FCVM_JAIL_ID) == 0;

	close(ends[0]);
	close(ends[1]);
	return has_ids;
}

/* As access(2) takes them, which is also as the lowest bits of a mode. */
static mode_t access_needed(const struct fcvm_place *place, const struct stat *status)
{
	if (S_ISDIR(status->st_mode))
		return X_OK;
	return R_OK | (place->rights & FCVM_MAY(WRITE_FILE) ? W_OK : 0);
}

static void open_to_group(const struct fcvm_place *place)
{
	struct stat status;

	if (stat(place->path, &status) < 0)
		return;
	mode_t needed = access_needed(place, &status);
	mode_t mode = status.st_mode | needed << 3;

	if ((status.st_mode & needed) == needed)
		return;
	if ((status.st_gid == FCVM_JAIL_ID || chown(place->path, (uid_t)-1, FCVM_JAIL_ID) == 0) &&
	    mode != status.st_mode)
		chmod(place->path, mode & ALLPERMS);
}

bool fcvm_own_user_prepare(const struct fcvm_jail *jail)
{
	if (!fcvm_own_user_is_possible())
		return false;
	FCVM_FOR_EACH_PLACE(place, jail)
		if (place->is_ours)
			open_to_group(place);
	return true;
}

static bool can_use(const struct fcvm_place *place)
{
	struct stat status;

	if (stat(place->path, &status) < 0)
		return errno != EACCES;
	return faccessat(AT_FDCWD, place->path, (int)access_needed(place, &status), AT_EACCESS) ==
		       0 ||
	       errno != EACCES;
}

static bool can_use_all(const struct fcvm_jail *jail)
{
	FCVM_FOR_EACH_PLACE(place, jail)
		if (!can_use(place))
			return false;
	return !jail->listens || faccessat(AT_FDCWD, ".", W_OK | X_OK, AT_EACCESS) == 0;
}

/* The C library's wrappers would wait for the parent's threads. */
static int change_user(void)
{
	uid_t uid = FCVM_JAIL_ID + (uid_t)getpid();

	if (prctl(PR_SET_KEEPCAPS, 1UL, 0UL, 0UL, 0UL) < 0 || syscall(SYS_setgroups, 0, NULL) < 0 ||
	    syscall(SYS_setresgid, FCVM_JAIL_ID, FCVM_JAIL_ID, FCVM_JAIL_ID) < 0 ||
	    syscall(SYS_setresuid, uid, uid, uid) < 0)
		return fcvm_errno();
	return 0;
}

int fcvm_own_user_become(const struct fcvm_jail *jail, bool has_user, struct fcvm_error *err)
{
	int r = has_user ? change_user() : 0;
	if (r < 0)
		return fcvm_fail_code(err, r, "become a user of its own");
	/* A file that is not ours, such as a user's disk, must keep its mode. */
	bool overrides_modes = has_user ? !can_use_all(jail) : geteuid() == 0;

	return fcvm_capabilities_keep(
		jail->capabilities | (overrides_modes ? FCVM_CAP(DAC_OVERRIDE) : 0), true, err);
}
