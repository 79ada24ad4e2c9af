#include "place.h"

#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "tool.h"

static bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);

	return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

static bool means_contents(const char *path)
{
	return strcmp(path, ".") == 0 || strcmp(path, "..") == 0 || strcmp(path, "/") == 0 ||
	       ends_with(path, "/.") || ends_with(path, "/..");
}

static int examine_on_host(struct place *place, bool follows, struct fcvm_error *err)
{
	char target[PATH_MAX];
	struct stat status;

	if (follows && realpath(place->resolved, target))
		memcpy(place->resolved, target, sizeof(target));
	if (lstat(place->resolved, &status) == 0)
		place->kind = S_ISDIR(status.st_mode) ? PLACE_DIRECTORY : PLACE_OTHER;
	else if (errno != ENOENT)
		return fcvm_fail_errno(err, "%s", place->typed);
	return 0;
}

/* A tool's output without its last newline, or "" if the tool fails. */
static int ask_guest(const struct place *place, const char *const *argv, char answer[PATH_MAX],
		     struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer output = { 0 };
	int r = tool_run(place->vm, argv, &output, err);
	int length = r < 0 || output.length == 0 ? 0 : (int)output.length - 1;

	snprintf(answer, PATH_MAX, "%.*s", length, fcvm_buffer_text(&output) ?: "");
	return r == -ECHILD ? 0 : r;
}

static int examine_in_guest(struct place *place, bool follows, struct fcvm_error *err)
{
	char answer[PATH_MAX] = "";

	int r = follows ? ask_guest(place, (const char *[]){ "realpath", place->resolved, NULL },
				    answer, err)
			: 0;
	if (answer[0] == '/')
		memcpy(place->resolved, answer, sizeof(answer));
	if (r == 0)
		r = ask_guest(place, (const char *[]){ "stat", "-c", "%F", place->resolved, NULL },
			      answer, err);
	if (r == 0 && answer[0])
		place->kind = strcmp(answer, "directory") == 0 ? PLACE_DIRECTORY : PLACE_OTHER;
	return r;
}

int place_examine(struct place *place, bool follows, struct fcvm_error *err)
{
	const char *path = place->path;
	/* In a container, a relative path starts at the root. */
	const char *prefix = place->vm && path[0] != '/' ? "/" : "";
	size_t length =
		(size_t)snprintf(place->resolved, sizeof(place->resolved), "%s%s", prefix, path);

	if (!*path || length >= sizeof(place->resolved))
		return fcvm_fail(err, -EINVAL, "\"%.200s\" needs a path of 1 to %d bytes",
				 place->typed, PATH_MAX - 2);
	while (length > 1 && place->resolved[length - 1] == '/')
		place->resolved[--length] = '\0';
	follows = follows || ends_with(path, "/") || means_contents(path);
	place->kind = PLACE_MISSING;
	return place->vm ? examine_in_guest(place, follows, err)
			 : examine_on_host(place, follows, err);
}

static void locate(const char *path, struct location *location)
{
	const char *slash = strrchr(path, '/');

	snprintf(location->directory, PATH_MAX, "%.*s", slash ? (int)MAX(slash - path, 1) : 1,
		 slash ? path : ".");
	snprintf(location->name, PATH_MAX, "%s", slash ? slash + 1 : path);
}

static void locate_inside(const char *directory, const char *name, struct location *location)
{
	snprintf(location->directory, PATH_MAX, "%s", directory);
	snprintf(location->name, PATH_MAX, "%s", name);
}

int place_plan(const struct place *source, const struct place *target, struct location *ret_from,
	       struct location *ret_to, struct fcvm_error *err)
{
	bool is_directory = source->kind == PLACE_DIRECTORY;
	bool is_contents = means_contents(source->path) || strcmp(source->resolved, "/") == 0;
	char typed[PATH_MAX];

	if (source->kind == PLACE_MISSING)
		return fcvm_fail_code(err, -ENOENT, "%s", source->typed);
	if (!is_directory && (is_contents || ends_with(source->path, "/")))
		return fcvm_fail_code(err, -ENOTDIR, "%s", source->typed);
	if (is_contents)
		locate_inside(source->resolved, ".", ret_from);
	else
		locate(source->resolved, ret_from);
	if (!target)
		return 0;

	if (target->kind == PLACE_OTHER && is_directory)
		return fcvm_fail(err, -ENOTDIR, "%s is a file, and a directory cannot replace it",
				 target->typed);
	if (target->kind != PLACE_DIRECTORY && !is_directory && ends_with(target->path, "/"))
		return fcvm_fail(err, -ENOTDIR, "there is no directory %s", target->typed);
	if (target->kind != PLACE_DIRECTORY) {
		locate(target->resolved, ret_to);
		return 0;
	}
	/* A link that was followed keeps the name that it was asked for by. */
	snprintf(typed, sizeof(typed), "%s", source->path);
	locate_inside(target->resolved, is_contents ? "." : basename(typed), ret_to);
	return 0;
}
