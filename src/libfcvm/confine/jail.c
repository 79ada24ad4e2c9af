#include "confine/jail.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "confine/own_root.h"
#include "confine/own_user.h"
#include "text/parse.h"

#define SURVEY_FAILED 255
#define SPARE_DESCRIPTORS 4

static void add(struct fcvm_jail *jail, const char *path, uint64_t rights, bool is_ours)
{
	struct fcvm_place place = { strdup(path), rights, is_ours };

	jail->places.failed |= !place.path;
	if (!jail->places.failed)
		fcvm_buffer_append(&jail->places, &place, sizeof(place));
	if (jail->places.failed)
		free(place.path);
} /* NOLINT: the buffer owns the path */

void fcvm_jail_add(struct fcvm_jail *jail, const char *path, uint64_t rights)
{
	add(jail, path, rights, false);
}

void fcvm_jail_add_ours(struct fcvm_jail *jail, const char *path, uint64_t rights)
{
	add(jail, path, rights, true);
}

void fcvm_jail_add_installed(struct fcvm_jail *jail, const char *program, const char *directory)
{
	const char *name = strrchr(program, '/');
	int length = name ? (int)(name - program) - (int)strlen("/bin") : 0;
	char path[PATH_MAX];

	if (length <= 0 || !fcvm_after_prefix(program + length, "/bin/"))
		return;
	snprintf(path, sizeof(path), "%.*s/%s", length, program, directory);
	fcvm_jail_add(jail, path, FCVM_MAY_RUN);
}

void fcvm_jail_add_named(struct fcvm_jail *jail, const char *variable)
{
	FCVM_AUTO_FREE char *directories = strdup(getenv(variable) ?: "");

	if (directories && *directories)
		fcvm_list_printf(&jail->environment, "%s=%s", variable, directories);
	for (char *rest = directories, *directory; (directory = strsep(&rest, ":"));)
		if (directory[0] == '/' && directory[1])
			fcvm_jail_add(jail, directory, FCVM_MAY_RUN);
}

void fcvm_jail_add_program(struct fcvm_jail *jail, const char *program)
{
	static const char *const libraries[] = {
		"/usr",	      "/lib",	    "/lib64", "/etc/ld.so.cache", "/etc/alternatives",
		"/nix/store", "/gnu/store",
	};

	for (size_t i = 0; i < FCVM_COUNT(libraries); i++)
		fcvm_jail_add(jail, libraries[i], FCVM_MAY_RUN);
	fcvm_jail_add_installed(jail, program, "lib");
	fcvm_jail_add_installed(jail, program, "lib64");
	fcvm_jail_add_named(jail, "LD_LIBRARY_PATH");
	fcvm_jail_add(jail, program, FCVM_MAY_RUN);
	fcvm_jail_add(jail, "/dev/null", FCVM_MAY_WRITE);
	fcvm_jail_add(jail, "/dev/urandom", FCVM_MAY_READ);
	fcvm_jail_add(jail, "/proc/self", FCVM_MAY_READ);
}

bool fcvm_jail_suits(const char *program)
{
	FCVM_AUTO_CLOSE int fd = open(program, O_RDONLY | O_CLOEXEC);
	char start[2];

	return fcvm_confinement_is_wanted() &&
	       (read(fd, start, sizeof(start)) != sizeof(start) || memcmp(start, "#!", 2) != 0);
}

/* Otherwise a layer that fails for want of one would pass for one that the host does not offer. */
static int check_spare_descriptors(void)
{
	int fds[SPARE_DESCRIPTORS], r = 0;

	for (size_t i = 0; i < FCVM_COUNT(fds); i++)
		if ((fds[i] = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) < 0 && errno == EMFILE)
			r = -EMFILE;
	for (size_t i = 0; i < FCVM_COUNT(fds); i++)
		fcvm_close(&fds[i]);
	return r;
}

int fcvm_jail_enter(const struct fcvm_jail *jail, struct fcvm_error *err)
{
	if (check_spare_descriptors() < 0)
		return fcvm_fail_code(err, -EMFILE, "make its jail");
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_NOBODY);
	bool has_user = fcvm_own_user_prepare(jail);
	int has_root = jail->keeps_root ? 0 : fcvm_own_root_enter(jail, has_user, err);

	if (has_root < 0)
		return has_root;
	FCVM_FOR_EACH_PLACE(place, jail)
		fcvm_view_add(&view, AT_FDCWD, place->path, place->rights);
	if (jail->keeps_root)
		fcvm_view_add_system(&view);
	if (jail->listens)
		fcvm_view_add(&view, AT_FDCWD, ".", FCVM_MAY(MAKE_SOCK));

	int r = fcvm_own_user_become(jail, has_user, err)
			?: fcvm_restrict(&view, jail->filter, err);
	if (r < 0)
		return r;
	return FCVM_JAIL_HAS_SECCOMP | (view.fd >= 0 ? FCVM_JAIL_HAS_LANDLOCK : 0) |
	       (has_root ? FCVM_JAIL_HAS_ROOT : 0) | (has_user ? FCVM_JAIL_HAS_USER : 0);
}

int fcvm_jail_survey(struct fcvm_error *err)
{
	FCVM_AUTO_JAIL struct fcvm_jail jail = { &fcvm_filter_vmm };
	int status = -1;

	fcvm_jail_add_program(&jail, "/usr/bin/env");
	pid_t trial = fork();

	if (trial == 0) {
		int layers = fcvm_jail_enter(&jail, err);

		_exit(layers < 0 ? SURVEY_FAILED : layers);
	}
	if (trial < 0 || TEMP_FAILURE_RETRY(waitpid(trial, &status, 0)) < 0)
		return fcvm_fail_errno(err, "try a jail");
	if (!WIFEXITED(status) || WEXITSTATUS(status) == SURVEY_FAILED)
		return fcvm_fail(err, -EPERM, "no process can be confined here");
	return WEXITSTATUS(status);
}

void fcvm_jail_free(struct fcvm_jail *jail)
{
	FCVM_FOR_EACH_PLACE(place, jail)
		free(place->path);
	fcvm_buffer_free(&jail->places);
	fcvm_list_free(&jail->environment);
}
