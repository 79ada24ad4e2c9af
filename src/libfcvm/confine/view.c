#include "confine/view.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "config.h"

enum {
	ABI_WITH_MOVES = 2,
	ABI_WITH_TRUNCATION = 3,
	ABI_WITH_SCOPES = 6,
};

enum {
	SCOPE_ABSTRACT_SOCKETS = 1 << 0,
	SCOPE_SIGNALS = 1 << 1,
};

#define RIGHTS_ON_FILES                                                                            \
	(FCVM_MAY(EXECUTE) | FCVM_MAY(READ_FILE) | FCVM_MAY(WRITE_FILE) | FCVM_MAY(TRUNCATE))

struct fcvm_view fcvm_view_open(enum fcvm_reach reach)
{
	long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
	struct {
		uint64_t files, network, scopes;
	} handled = { FCVM_MAY_MANAGE | FCVM_MAY(EXECUTE) | FCVM_MAY_MAKE_DEVICES };

	if (abi < ABI_WITH_MOVES)
		return (struct fcvm_view){ .fd = -1 };
	if (abi < ABI_WITH_TRUNCATION)
		handled.files &= ~FCVM_MAY(TRUNCATE);
	if (abi >= ABI_WITH_SCOPES)
		handled.scopes =
			SCOPE_ABSTRACT_SOCKETS | (reach == FCVM_SIGNALS_NOBODY ? SCOPE_SIGNALS : 0);
	int fd = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
	struct fcvm_view view = { fd, handled.files, fd < 0 ? fcvm_errno() : 0 };

	if (FCVM_IS_SANITIZED)
		fcvm_view_add(&view, AT_FDCWD, "/proc", FCVM_MAY_READ);
	return view;
}

static int add_rule(const struct fcvm_view *view, int fd, uint64_t rights)
{
	struct landlock_path_beneath_attr rule = { rights & view->known_rights, fd };
	struct statx status;

	/* The server of a FUSE file need not be asked. */
	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status) < 0)
		return fcvm_errno();
	if (!S_ISDIR(status.stx_mode))
		rule.allowed_access &= RIGHTS_ON_FILES;
	if (rule.allowed_access == 0 ||
	    syscall(SYS_landlock_add_rule, view->fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0)
		return 0;
	/* Pipes and memory files are in no directory, and need no rule. */
	return errno == EBADFD ? 0 : fcvm_errno();
}

void fcvm_view_add(struct fcvm_view *view, int dirfd, const char *path, uint64_t rights)
{
	if (view->fd < 0 || view->failure < 0 || !path || (!*path && dirfd < 0))
		return;
	FCVM_AUTO_CLOSE int opened = *path ? openat(dirfd, path, O_PATH | O_CLOEXEC) : -1;

	if (!*path || opened >= 0)
		view->failure = add_rule(view, *path ? opened : dirfd, rights);
	else if (errno != ENOENT && errno != ENOTDIR && errno != EACCES)
		view->failure = fcvm_errno();
}

void fcvm_view_add_system(struct fcvm_view *view)
{
	static const char *const places[] = { "/usr", "/lib",	    "/lib64",
					      "/etc", "/nix/store", "/gnu/store" };
	char resolver[PATH_MAX];

	for (size_t i = 0; i < FCVM_COUNT(places); i++)
		fcvm_view_add(view, AT_FDCWD, places[i], FCVM_MAY_READ);
	/* It is often a link into /run, where it is replaced whenever the network changes. */
	if (!realpath("/etc/resolv.conf", resolver))
		return;
	fcvm_view_add(view, AT_FDCWD, resolver, FCVM_MAY_READ);
	*strrchr(resolver, '/') = '\0';
	fcvm_view_add(view, AT_FDCWD, resolver, FCVM_MAY_READ);
}

int fcvm_view_enter(const struct fcvm_view *view, struct fcvm_error *err)
{
	int r = view->failure;

	if (r == 0 && view->fd >= 0 && syscall(SYS_landlock_restrict_self, view->fd, 0) < 0)
		r = fcvm_errno();
	return r < 0 ? fcvm_fail_code(err, r, "narrow its view of the files") : 0;
}

void fcvm_view_close(struct fcvm_view *view)
{
	fcvm_close(&view->fd);
}
