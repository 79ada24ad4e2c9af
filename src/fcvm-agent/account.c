#include "account.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

#include "core/io.h"

#define MAX_DATABASE_SIZE (16 * FCVM_MIB)

/* To setresuid(2) the next one means "no change", which would leave the process root. */
#define MAX_ID (UINT32_MAX - 1)

#define AUTO_FILE FCVM_CLEANUP(close_file)

static void close_file(FILE **file)
{
	if (*file)
		fclose(*file);
}

static FILE *open_text(const char *text)
{
	return fmemopen((char *)text, strlen(text), "r");
}

static bool parse_id(const char *text, uint32_t *ret_id)
{
	if (!*text || text[strspn(text, "0123456789")] || strtoull(text, NULL, 10) > MAX_ID)
		return false;
	*ret_id = (uint32_t)strtoull(text, NULL, 10);
	return true;
}

/* The entry lasts until the next call. */
static const struct passwd *find_user(const char *passwd, const char *key)
{
	AUTO_FILE FILE *file = open_text(passwd);
	uint32_t id = 0;
	bool is_id = parse_id(key, &id);

	for (const struct passwd *user; file && (user = fgetpwent(file));)
		if ((is_id ? user->pw_uid == id : strcmp(user->pw_name, key) == 0) &&
		    user->pw_uid <= MAX_ID && user->pw_gid <= MAX_ID)
			return user;
	return NULL;
}

static const struct group *next_group(FILE *file)
{
	const struct group *group = NULL;

	while (file && (group = fgetgrent(file)) && group->gr_gid > MAX_ID)
		continue;
	return group;
}

static bool find_group(const char *groups, const char *name, uint32_t *ret_id)
{
	AUTO_FILE FILE *file = open_text(groups);

	for (const struct group *group; (group = next_group(file));) {
		if (strcmp(group->gr_name, name) == 0) {
			*ret_id = group->gr_gid;
			return true;
		}
	}
	return false;
}

static bool has_member(const struct group *group, const char *user)
{
	for (char **member = group->gr_mem; *member; member++)
		if (strcmp(*member, user) == 0)
			return true;
	return false;
}

static void add_memberships(struct account *account, const char *user, const char *groups)
{
	AUTO_FILE FILE *file = open_text(groups);

	for (const struct group *group; (group = next_group(file));)
		if (has_member(group, user) && group->gr_gid != account->gid &&
		    account->group_count < ACCOUNT_MAX_GROUPS)
			account->groups[account->group_count++] = group->gr_gid;
}

static void set_home(struct account *account, const char *home)
{
	if (!home || !*home || strlen(home) >= sizeof(account->home))
		home = account->uid == 0 ? "/root" : "/";
	stpcpy(account->home, home);
}

int account_resolve(const char *spec, const char *passwd, const char *group,
		    struct account *ret_account, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *copy = strdup(spec);
	char *rest = copy;

	if (!copy)
		return fcvm_fail_memory(err);
	const char *user_key = strsep(&rest, ":"), *group_key = rest ?: "";

	user_key = *user_key ? user_key : "0";
	const struct passwd *user = find_user(passwd, user_key);
	uint32_t uid = user ? user->pw_uid : 0, gid = user ? user->pw_gid : 0;

	if (!user && !parse_id(user_key, &uid))
		return fcvm_fail(err, -ESRCH, "no user \"%s\" in the container's /etc/passwd",
				 user_key);
	if (*group_key && !parse_id(group_key, &gid) && !find_group(group, group_key, &gid))
		return fcvm_fail(err, -ESRCH, "no group \"%s\" in the container's /etc/group",
				 group_key);

	ret_account->uid = uid;
	ret_account->gid = ret_account->groups[0] = gid;
	ret_account->group_count = 1;
	set_home(ret_account, user ? user->pw_dir : NULL);
	/* As in Docker, naming a group gives up the others. */
	if (user && !*group_key)
		add_memberships(ret_account, user->pw_name, group);
	return 0;
}

int account_join(struct account *account, const char *key, const char *group,
		 struct fcvm_error *err)
{
	uint32_t gid;

	if (!parse_id(key, &gid) && !find_group(group, key, &gid))
		return fcvm_fail(err, -ESRCH,
				 "--group-add: no group \"%s\" in the container's /etc/group", key);
	for (size_t i = 0; i < account->group_count; i++)
		if (account->groups[i] == gid)
			return 0;
	if (account->group_count == ACCOUNT_MAX_GROUPS)
		return fcvm_fail(err, -E2BIG, "--group-add: a user is in at most %d groups",
				 ACCOUNT_MAX_GROUPS);
	account->groups[account->group_count++] = gid;
	return 0;
}

/* Many images have neither file. Takes `opened`. */
static const char *read_database(int opened, struct fcvm_buffer *contents)
{
	FCVM_AUTO_CLOSE int fd = opened;

	if (fd < 0 || fcvm_read_to_end(fd, MAX_DATABASE_SIZE, contents) < 0)
		return "";
	return fcvm_buffer_text(contents) ?: "";
}

int account_look_up_with(int (*open_database)(const char *path), const char *spec,
			 const struct fcvm_list *more_groups, struct account *ret_account,
			 struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer passwd = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer group = { 0 };
	const char *groups = read_database(open_database("/etc/group"), &group);

	int r = account_resolve(spec, read_database(open_database("/etc/passwd"), &passwd), groups,
				ret_account, err);

	for (size_t i = 0; i < more_groups->count && r == 0; i++)
		r = account_join(ret_account, more_groups->items[i], groups, err);
	return r;
}

static int open_here(const char *path)
{
	return open(path, ACCOUNT_DATABASE_FLAGS);
}

int account_look_up(const char *spec, const struct fcvm_list *more_groups,
		    struct account *ret_account, struct fcvm_error *err)
{
	return account_look_up_with(open_here, spec, more_groups, ret_account, err);
}
