#include "settings.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "core/io.h"
#include "text/env.h"
#include "text/parse.h"

#define FILE_NAME "fcvm/oci.conf"

bool settings_are_rootless(void)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer map = { 0 };

	if (geteuid() != 0)
		return true;
	return fcvm_read_file(AT_FDCWD, "/proc/self/uid_map", FCVM_MIB, &map) == 0 &&
	       !strstr(fcvm_buffer_text(&map) ?: "", "4294967295");
}

static void spell_users_path(const char *variable, const char *in_home, char path[PATH_MAX])
{
	if (fcvm_getenv(variable))
		snprintf(path, PATH_MAX, "%s", fcvm_getenv(variable));
	else
		snprintf(path, PATH_MAX, "%s/%s", fcvm_getenv("HOME") ?: "", in_home);
}

static int load_file(const char *directory, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };
	FCVM_AUTO_LIST struct fcvm_list assignments = { 0 };
	char path[PATH_MAX + sizeof(FILE_NAME)];

	snprintf(path, sizeof(path), "%s/" FILE_NAME, directory);
	int r = fcvm_read_file(AT_FDCWD, path, FCVM_MIB, &contents);

	if (r < 0)
		return r == -ENOENT ? 0 : fcvm_fail_code(err, r, "read %s", path);
	r = fcvm_env_parse_file(&contents, NULL, &assignments, err);
	for (size_t i = 0; i < assignments.count && r == 0; i++) {
		char *value = assignments.items[i];
		const char *name = strsep(&value, "=");

		/* Unlike a workload's variable, no setting means the blanks at its end. */
		for (size_t n = strlen(value); n > 0 && strchr(" \t", value[n - 1]); n--)
			value[n - 1] = '\0';
		if (fcvm_after_prefix(name, "FCVM_OCI_") && strcmp(name, SETTING_MEMORY) != 0 &&
		    strcmp(name, SETTING_CPUS) != 0 && strcmp(name, SETTING_SNAPSHOTS) != 0)
			r = fcvm_fail(err, -EINVAL,
				      "%.100s is not " SETTING_MEMORY ", " SETTING_CPUS
				      " or " SETTING_SNAPSHOTS,
				      name);
		else if (setenv(name, value, true) < 0)
			r = fcvm_fail_errno(err, "set %s", name);
	}
	return r < 0 ? fcvm_fail_within(err, r, "%s", path) : 0;
}

int settings_load(struct fcvm_error *err)
{
	char path[PATH_MAX];

	/* It is the engine's, and a runner would answer on it. */
	unsetenv("NOTIFY_SOCKET");
	if (!settings_are_rootless())
		return load_file("/etc", err);

	/* Otherwise one who is root only in a namespace would look for the machine's store. */
	spell_users_path("XDG_DATA_HOME", ".local/share", path);
	if (setenv("XDG_DATA_HOME", path, true) < 0)
		return fcvm_fail_memory(err);
	spell_users_path("XDG_CONFIG_HOME", ".config", path);
	return load_file(path, err);
}

char *settings_usual_root(void)
{
	const char *runtime = settings_are_rootless() ? fcvm_getenv("XDG_RUNTIME_DIR") : NULL;
	char *root;

	return asprintf(&root, "%s/fcvm-oci", runtime ?: "/run") < 0 ? NULL : root;
}
