#include "account.h"

#include <fcntl.h>
#include <string.h>

#include "core/io.h"

#define MAX_DATABASE_SIZE (16 * FCVM_MIB)
#define MAX_ID (UINT32_MAX - 1)

/* The columns of both files. */
enum {
	NAME = 0,
	ID = 2,
	PRIMARY_GROUP = 3,
	MEMBERS = 3,
	HOME = 5,
	COLUMN_COUNT = 7
};

struct span {
	const char *start;
	size_t length;
};

static struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

static bool spans_equal(struct span a, struct span b)
{
	return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

/* Takes off what precedes the next `separator`, and the separator. */
static struct span split(struct span *rest, char separator)
{
	const char *end = memchr(rest->start, separator, rest->length);
	struct span piece = { rest->start, end ? (size_t)(end - rest->start) : rest->length };
	size_t taken = piece.length + (end ? 1 : 0);

	rest->start += taken;
	rest->length -= taken;
	return piece;
}

static bool parse_id(struct span text, uint32_t *ret_id)
{
	uint64_t id = 0;

	for (size_t i = 0; i < text.length; i++) {
		if (text.start[i] < '0' || text.start[i] > '9')
			return false;
		id = 10 * id + (uint64_t)(text.start[i] - '0');
		if (id > MAX_ID)
			return false;
	}
	*ret_id = (uint32_t)id;
	return text.length > 0;
}

/* Skips blank lines, comments and whatever else has no id. */
static bool next_entry(struct span *file, struct span columns[COLUMN_COUNT], uint32_t *ret_id)
{
	while (file->length > 0) {
		struct span line = split(file, '\n');

		if (line.length > 0 && line.start[line.length - 1] == '\r')
			line.length--;
		for (size_t i = 0; i < COLUMN_COUNT; i++)
			columns[i] = split(&line, ':');
		if (columns[NAME].start[0] != '#' && parse_id(columns[ID], ret_id))
			return true;
	}
	return false;
}

static struct span entries_of(const char *file)
{
	return span_of(strncmp(file, "\xef\xbb\xbf", 3) == 0 ? file + 3 : file);
}

static bool find_entry(const char *file, struct span key, struct span columns[COLUMN_COUNT],
		       uint32_t *ret_id)
{
	struct span rest = entries_of(file);
	uint32_t wanted;
	bool by_id = parse_id(key, &wanted);

	while (next_entry(&rest, columns, ret_id))
		if (by_id ? *ret_id == wanted : spans_equal(columns[NAME], key))
			return true;
	return false;
}

static void add_memberships(struct account *account, struct span user, const char *group)
{
	struct span rest = entries_of(group), columns[COLUMN_COUNT];

	for (uint32_t gid; next_entry(&rest, columns, &gid);) {
		bool is_member = false;

		while (columns[MEMBERS].length > 0 && !is_member)
			is_member = spans_equal(split(&columns[MEMBERS], ','), user);
		if (is_member && gid != account->gid && account->group_count < ACCOUNT_MAX_GROUPS)
			account->groups[account->group_count++] = gid;
	}
}

static void set_home(struct account *account, struct span home)
{
	if (home.length == 0 || home.length >= sizeof(account->home))
		home = span_of(account->uid == 0 ? "/root" : "/");
	*(char *)mempcpy(account->home, home.start, home.length) = '\0';
}

int account_resolve(const char *spec, const char *passwd, const char *group,
		    struct account *ret_account, struct fcvm_error *err)
{
	struct span group_key = span_of(spec);
	struct span user_key = split(&group_key, ':');
	struct span user[COLUMN_COUNT], entry[COLUMN_COUNT];
	uint32_t uid, gid = 0;

	if (user_key.length == 0)
		user_key = span_of("0");
	bool is_listed = find_entry(passwd, user_key, user, &uid);

	if (!is_listed && !parse_id(user_key, &uid))
		return fcvm_fail(err, -ESRCH, "no user \"%.*s\" in the container's /etc/passwd",
				 (int)user_key.length, user_key.start);
	if (is_listed)
		parse_id(user[PRIMARY_GROUP], &gid);
	if (group_key.length > 0 && !parse_id(group_key, &gid) &&
	    !find_entry(group, group_key, entry, &gid))
		return fcvm_fail(err, -ESRCH, "no group \"%s\" in the container's /etc/group",
				 group_key.start);

	ret_account->uid = uid;
	ret_account->gid = ret_account->groups[0] = gid;
	ret_account->group_count = 1;
	set_home(ret_account, is_listed ? user[HOME] : span_of(""));
	/* As in Docker, naming a group gives up the others. */
	if (is_listed && group_key.length == 0)
		add_memberships(ret_account, user[NAME], group);
	return 0;
}

/* Many images have neither file. One that is a FIFO must not block. */
static const char *read_database(const char *path, struct fcvm_buffer *contents)
{
	FCVM_AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0 || fcvm_read_to_end(fd, MAX_DATABASE_SIZE, contents) < 0)
		return "";
	return fcvm_buffer_text(contents) ?: "";
}

int account_look_up(const char *spec, struct account *ret_account, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer passwd = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer group = { 0 };

	return account_resolve(spec, read_database("/etc/passwd", &passwd),
			       read_database("/etc/group", &group), ret_account, err);
}
