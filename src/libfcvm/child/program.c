#include "child/program.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base.h"

static char *resolve(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || access(path, X_OK) < 0)
		return NULL;
	return realpath(path, NULL);
}

char *fcvm_find_program_in(const char *directory, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	return resolve(path);
}

char *fcvm_find_program(const char *name)
{
	FCVM_AUTO_FREE char *directories = strdup(getenv("PATH") ?: "/usr/local/bin:/usr/bin");
	char *found = NULL;

	if (strchr(name, '/'))
		return resolve(name);
	for (char *rest = directories, *directory; !found && (directory = strsep(&rest, ":"));)
		found = *directory ? fcvm_find_program_in(directory, name) : NULL;
	return found;
}

char *fcvm_find_companion(const char *path)
{
	FCVM_AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	char *found = NULL;

	if (!self || asprintf(&found, "%.*s/%s", (int)(strrchr(self, '/') - self), self, path) < 0)
		return NULL;
	return found;
}

int fcvm_add_companion(const char *path, struct fcvm_list *argv, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *found = fcvm_find_companion(path);

	if (!found)
		return fcvm_fail_errno(err, "find %s", path);
	fcvm_list_add(argv, found);
	return 0;
}
