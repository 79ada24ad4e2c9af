#include "auth_edit.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "bounds.h"
#include "core/io.h"
#include "helper.h"
#include "store/timed_lock.h"
#include "text/json.h"
#include "text/parse.h"

#define LOCK_LIMIT_MS 60000

struct edit {
	char *path; /* with links followed, so that one is not replaced */
	int dirfd;  /* locked against other logins */
	cJSON *json;
};

static void close_edit(struct edit *edit)
{
	free(edit->path);
	fcvm_close(&edit->dirfd);
	cJSON_Delete(edit->json);
}

#define AUTO_EDIT FCVM_CLEANUP(close_edit)

/* A file that is missing is an empty one. */
static int load(const char *path, cJSON **ret_json, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };

	int r = fcvm_read_file(AT_FDCWD, path, MAX_DOCUMENT_SIZE, &contents);
	if (r < 0 && r != -ENOENT)
		return fcvm_fail_code(err, r, "read %s", path);
	const char *text = fcvm_buffer_text(&contents) ?: "?";

	*ret_json = cJSON_ParseWithOpts(strspn(text, " \t\r\n") < contents.length ? text : "{}",
					NULL, true);
	const cJSON *auths = fcvm_json_get(*ret_json, "auths");

	if (!cJSON_IsObject(*ret_json) || (auths && !cJSON_IsObject(auths) && !cJSON_IsNull(auths)))
		return fcvm_fail(err, -EBADMSG,
				 "%s is not an auth file in JSON; mend it or remove it", path);
	return 0;
}

static int open_edit(const char *path, struct edit *edit, struct fcvm_error *err)
{
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return fcvm_fail(err, -EINVAL, "%s is not a regular file", path);
	edit->path = realpath(path, NULL) ?: strdup(path);
	FCVM_AUTO_FREE char *copy = edit->path ? strdup(edit->path) : NULL;

	if (!copy)
		return fcvm_fail_memory(err);
	const char *directory = dirname(copy);

	edit->dirfd = fcvm_make_directories(directory, 0700) ?: fcvm_open_dir(AT_FDCWD, directory);
	int r = edit->dirfd < 0 ? edit->dirfd
				: fcvm_lock_within(edit->dirfd, LOCK_EX, LOCK_LIMIT_MS);

	/* On NFS a directory cannot be locked. */
	if (edit->dirfd < 0 || r == -ETIMEDOUT)
		return fcvm_fail_code(err, r, "open the directory of %s", path);
	return load(edit->path, &edit->json, err);
}

static int write_draft(int fd, const char *path, const char *text)
{
	struct stat old;

	/* Root must not take a user's file from them. */
	if (geteuid() == 0 && stat(path, &old) == 0 && fchown(fd, old.st_uid, old.st_gid) < 0)
		return fcvm_errno();
	return dprintf(fd, "%s\n", text) < 0 || fsync(fd) < 0 ? fcvm_errno() : 0;
}

static int save(const struct edit *edit, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *text = cJSON_Print(edit->json);
	FCVM_AUTO_BUFFER struct fcvm_buffer name = { 0 };

	fcvm_buffer_printf(&name, "%s.XXXXXX", edit->path);
	char *draft = fcvm_buffer_text(&name);

	if (!text || !draft)
		return fcvm_fail_memory(err);
	FCVM_AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
	int r = fd < 0 ? fcvm_errno() : write_draft(fd, edit->path, text);

	if (r == 0 && rename(draft, edit->path) < 0)
		r = fcvm_errno();
	if (r < 0 && fd >= 0)
		unlink(draft);
	return r < 0 ? fcvm_fail_code(err, r, "write %s", edit->path) : 0;
}

/* An entry for a path within the registry is another login. */
static cJSON *find_entry(const cJSON *json, const char *table, const char *registry)
{
	cJSON *entry;

	cJSON_ArrayForEach(entry, fcvm_json_get(json, table))
		if (entry->string && auth_key_is_for(entry->string, registry))
			return entry;
	return NULL;
}

static bool drop_entries(cJSON *json, const char *registry)
{
	bool had_any = false;

	for (cJSON *entry; (entry = find_entry(json, "auths", registry)); had_any = true)
		cJSON_Delete(cJSON_DetachItemViaPointer(fcvm_json_get(json, "auths"), entry));
	return had_any;
}

static const char *find_helper(const cJSON *json, const char *registry)
{
	return cJSON_GetStringValue(find_entry(json, "credHelpers", registry))
		       ?: fcvm_json_text(json, "credsStore");
}

/* Returns 1, or 0 if it has no such login. */
static int tell_helper(const char *name, char *action, const char *input, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer answer = { 0 };
	char program[64 + FCVM_MAX_NAME_LENGTH];

	snprintf(program, sizeof(program), "docker-credential-%s", name);
	int status = fcvm_is_valid_name(name)
			     ? helper_run((char *const[]){ program, action, NULL }, input, &answer)
			     : -EINVAL;
	const char *text = fcvm_buffer_text(&answer) ?: "";

	if (status < 0)
		return fcvm_fail_code(err, status, "run %s", program);
	if (status == 0 || (strcmp(action, "store") != 0 && strstr(text, "credentials not found")))
		return status == 0;
	return fcvm_fail(err, -EIO, "%s failed: %.*s", program, (int)MIN(strcspn(text, "\n"), 200),
			 text);
}

static int store_with_helper(const char *helper, const char *registry, const char *user,
			     const char *password, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *login = cJSON_CreateObject();

	fcvm_json_set_text(login, "ServerURL", auth_key_of(registry));
	fcvm_json_set_text(login, "Username", user);
	fcvm_json_set_text(login, "Secret", password);
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(login);

	return text ? tell_helper(helper, "store", text, err) : fcvm_fail_memory(err);
}

static void list_files(const char *given, struct fcvm_list *paths)
{
	if (given)
		fcvm_list_add(paths, given);
	else
		auth_list_usual_files(paths);
}

/* Returns 1 if a pull would look there for the registry's login. */
static int knows_of(const char *path, const char *registry, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *json = NULL;

	int r = load(path, &json, err);
	if (r == -EACCES || r == -ENOTDIR)
		return 0;
	return r ?: find_entry(json, "auths", registry) || *find_helper(json, registry);
}

static int store_in(const char *path, const char *registry, const char *user, const char *password,
		    struct fcvm_buffer *ret_clear_path, struct fcvm_error *err)
{
	FCVM_CLEANUP(credentials_free) struct credentials credentials = { 0 };
	AUTO_EDIT struct edit edit = { .dirfd = -1 };

	int r = open_edit(path, &edit, err);
	if (r < 0)
		return r;
	const char *helper = find_helper(edit.json, registry);

	r = *helper ? store_with_helper(helper, registry, user, password, err) : 0;
	if (r < 0)
		return r;
	drop_entries(edit.json, registry);
	if (!cJSON_IsObject(fcvm_json_get(edit.json, "auths")))
		fcvm_json_set(edit.json, "auths", cJSON_CreateObject());
	/* With a helper it stays empty, and tells Docker that there is a login to ask for. */
	cJSON *entry =
		cJSON_AddObjectToObject(fcvm_json_get(edit.json, "auths"), auth_key_of(registry));

	if (!*helper) {
		credentials_set_password(&credentials, user, password);
		fcvm_json_set_text(entry, "auth", credentials.basic);
		fcvm_buffer_append_text(ret_clear_path, path);
	}
	return save(&edit, err);
}

int auth_store(const char *given, const char *registry, const char *user, const char *password,
	       struct fcvm_buffer *ret_clear_path, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list paths = { 0 };
	size_t chosen = 0;
	int r = 0;

	list_files(given, &paths);
	if (paths.failed)
		return fcvm_fail_memory(err);
	while (chosen + 1 < paths.count && (r = knows_of(paths.items[chosen], registry, err)) == 0)
		chosen++;
	return r < 0 ? r
		     : store_in(paths.items[chosen], registry, user, password, ret_clear_path, err);
}

static int forget_in(const char *path, const char *registry, struct fcvm_error *err)
{
	AUTO_EDIT struct edit edit = { .dirfd = -1 };

	int r = knows_of(path, registry, err);
	if (r <= 0)
		return r;
	r = open_edit(path, &edit, err);
	if (r < 0)
		return r;
	const char *helper = find_helper(edit.json, registry);

	r = *helper ? tell_helper(helper, "erase", auth_key_of(registry), err) : 0;
	/* A password in the file goes even if the helper has failed. */
	return drop_entries(edit.json, registry) ? save(&edit, err) ?: r ?: 1 : r;
}

int auth_forget(const char *given, const char *registry, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list paths = { 0 };
	bool had_any = false;

	list_files(given, &paths);
	for (size_t i = 0; i < paths.count; i++) {
		int r = forget_in(paths.items[i], registry, err);
		if (r < 0)
			return r;
		had_any |= r > 0;
	}
	return paths.failed ? fcvm_fail_memory(err) : had_any;
}
