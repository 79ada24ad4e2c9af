#include "text/mount.h"

#include <string.h>
#include <sys/mount.h>

#include "core/tmpfs.h"
#include "text/parse.h"
#include "text/path.h"

static const char *const kind_names[] = { "bind",     "volume", "anonymous", "disk",
					  "disk-dir", "nfs",	"tmpfs" };

bool fcvm_mounts_has(const struct fcvm_mounts *mounts, const char *target)
{
	return fcvm_mounts_find((struct fcvm_mounts *)mounts, target);
}

struct fcvm_mount *fcvm_mounts_find(struct fcvm_mounts *mounts, const char *target)
{
	for (size_t i = 0; i < mounts->count; i++)
		if (strcmp(mounts->items[i].target, target) == 0)
			return &mounts->items[i];
	return NULL;
}

int fcvm_mounts_first_of_volume(const struct fcvm_mounts *mounts, size_t index)
{
	const struct fcvm_mount *mount = &mounts->items[index];

	for (size_t i = 0; i <= index && mount->kind == FCVM_MOUNT_NAMED; i++)
		if (mounts->items[i].kind == mount->kind &&
		    mounts->items[i].is_copy == mount->is_copy &&
		    strcmp(mounts->items[i].source, mount->source) == 0)
			return (int)i;
	return -1;
}

static void free_strings(struct fcvm_mount *mount)
{
	free(mount->source);
	free(mount->target);
	free(mount->options);
}

static int check_tmpfs(struct fcvm_mount *mount, struct fcvm_error *err)
{
	struct fcvm_tmpfs tmpfs;

	int r = fcvm_tmpfs_parse(mount->options ?: "", &tmpfs, err);
	if (r == 0 && (tmpfs.flags & MS_RDONLY))
		mount->is_read_only = true;
	return r;
}

/* By name, a directory sorts before all that is in it. */
int fcvm_mounts_add(struct fcvm_mounts *mounts, struct fcvm_mount mount, struct fcvm_error *err)
{
	char target[PATH_MAX + 1] = "/";
	bool is_tmpfs = mount.kind == FCVM_MOUNT_TMPFS;
	size_t place = mounts->count;

	if (is_tmpfs && check_tmpfs(&mount, err) < 0)
		return -EINVAL;
	if (mount.target[0] != '/' || strlen(mount.target) >= PATH_MAX ||
	    fcvm_path_clean(mount.target, target + 1, err) < 0 || !target[1])
		return fcvm_fail(err, -EINVAL,
				 "the place in the guest must be an absolute path other than /, "
				 "not \"%.200s\"",
				 mount.target);
	if (strlen(mount.source) >= PATH_MAX)
		return fcvm_fail(err, -ENAMETOOLONG, "a source has at most %d bytes", PATH_MAX - 1);
	if (fcvm_mounts_find(mounts, target))
		return fcvm_fail(err, -EINVAL, "%.200s is mounted on twice", target);
	if (mounts->count == FCVM_MAX_MOUNTS)
		return fcvm_fail(err, -E2BIG, "a VM has at most %d mounts", FCVM_MAX_MOUNTS);
	mount.source = strdup(mount.source);
	mount.target = strdup(target);
	mount.options = is_tmpfs ? strdup(mount.options ?: "") : NULL;
	if (!mount.source || !mount.target || (is_tmpfs && !mount.options)) {
		free_strings(&mount);
		return fcvm_fail_memory(err);
	}
	for (; place > 0 && strcmp(mounts->items[place - 1].target, target) > 0; place--)
		mounts->items[place] = mounts->items[place - 1];
	mounts->items[place] = mount;
	mounts->count++;
	return 0;
}

/* The root is the VM's own already. */
int fcvm_mounts_declare(struct fcvm_mounts *mounts, const char *path, struct fcvm_error *err)
{
	char target[PATH_MAX + 1] = "/";

	int r = fcvm_path_clean(path, target + 1, err);
	if (r < 0 || !target[1] || fcvm_mounts_find(mounts, target))
		return r;
	return fcvm_mounts_add(mounts, (struct fcvm_mount){ FCVM_MOUNT_ANONYMOUS, "", target },
			       err);
}

int fcvm_mounts_copy(const struct fcvm_mounts *from, struct fcvm_mounts *to, struct fcvm_error *err)
{
	int r = 0;

	for (size_t i = 0; i < from->count && r == 0; i++)
		r = fcvm_mounts_add(to, from->items[i], err);
	return r;
}

static int parse_option(const char *word, struct fcvm_mount *mount, struct fcvm_error *err)
{
	bool is_volume = mount->kind <= FCVM_MOUNT_ANONYMOUS, ignored;
	const struct {
		const char *word;
		bool *flag, value, applies;
	} options[] = {
		{ "ro", &mount->is_read_only, true, true },
		{ "rw", &mount->is_read_only, false, true },
		{ "delegated", &mount->is_delegated, true, is_volume },
		{ "cached", &mount->is_delegated, false, is_volume },
		{ "consistent", &mount->is_delegated, false, is_volume },
		{ "suid", &mount->allows_setuid, true, is_volume },
		{ "dev", &mount->allows_devices, true, is_volume },
		{ "noacl", &mount->lacks_acls, true, is_volume },
		{ "nocopy", &mount->is_never_seeded, true, is_volume },
		/* The server has the user's own label, so nothing needs another. */
		{ "z", &ignored, true, is_volume },
		{ "Z", &ignored, true, is_volume },
	};
	const char *port = mount->kind == FCVM_MOUNT_NFS ? fcvm_after_prefix(word, "port=") : NULL;

	if (port)
		return fcvm_parse_number(port, 1, UINT16_MAX, &mount->port, err);
	for (size_t i = 0; i < FCVM_COUNT(options); i++) {
		if (options[i].applies && strcmp(word, options[i].word) == 0) {
			*options[i].flag = options[i].value;
			return 0;
		}
	}
	return fcvm_fail(err, -EINVAL, "\"%.200s\" is neither an absolute path nor one of ro, rw%s",
			 word,
			 is_volume			 ? ", delegated, nocopy, suid, dev, noacl"
			 : mount->kind == FCVM_MOUNT_NFS ? ", port=NUMBER"
							 : "");
}

/* Cuts off and returns what follows the last colon, or NULL. So a source may have colons. */
static char *cut_last_field(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon)
		return NULL;
	*colon = '\0';
	return colon + 1;
}

static int classify(struct fcvm_mount *mount, struct fcvm_error *err)
{
	const char *source = mount->source;

	if (mount->kind == FCVM_MOUNT_NFS && (source[0] == ':' || !strstr(source, ":/")))
		return fcvm_fail(err, -EINVAL, "expected SERVER:/PATH:/GUEST");
	if (!*source)
		return fcvm_fail(err, -EINVAL, "nothing is named before the colon");
	if (mount->kind != FCVM_MOUNT_BIND || strchr(source, '/') || source[0] == '.')
		return 0;
	mount->kind = FCVM_MOUNT_NAMED;
	if (!fcvm_is_valid_name(source))
		return fcvm_fail(err, -EINVAL,
				 "\"%.200s\" is not a volume's name; start a path with / or ./",
				 source);
	return 0;
}

static int parse_tmpfs(struct fcvm_mounts *mounts, char *text, struct fcvm_error *err)
{
	struct fcvm_mount mount = { FCVM_MOUNT_TMPFS, "", strsep(&text, ":") };

	mount.options = text;
	return fcvm_mounts_add(mounts, mount, err);
}

int fcvm_mounts_parse(struct fcvm_mounts *mounts, enum fcvm_mount_kind kind, const char *text,
		      struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *copy = strdup(text);

	if (!copy)
		return fcvm_fail_memory(err);
	if (kind == FCVM_MOUNT_TMPFS)
		return parse_tmpfs(mounts, copy, err);
	struct fcvm_mount mount = { kind, copy, cut_last_field(copy) };
	int r = 0;

	if (!mount.target && kind == FCVM_MOUNT_BIND)
		return fcvm_mounts_add(mounts,
				       (struct fcvm_mount){ FCVM_MOUNT_ANONYMOUS, "", copy }, err);
	if (!mount.target)
		return fcvm_fail(err, -EINVAL,
				 "\"%.200s\" does not say where to mount; add :/GUEST", text);
	if (mount.target[0] != '/' && strchr(copy, ':')) {
		for (char *rest = mount.target; rest && r == 0;)
			r = parse_option(strsep(&rest, ","), &mount, err);
		mount.target = cut_last_field(copy);
	}
	return r ?: classify(&mount, err) ?: fcvm_mounts_add(mounts, mount, err);
}

int fcvm_mounts_parse_list(struct fcvm_mounts *mounts, enum fcvm_mount_kind kind, const char *text,
			   struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *copy = strdup(text);
	char *start = copy;
	int r = copy ? 0 : fcvm_fail_memory(err);

	for (char *comma = copy; r == 0 && (comma = strchr(comma, ',')); comma++) {
		bool ends_one = memchr(start, ':', (size_t)(comma - start));

		if (!ends_one || comma[1 + strcspn(comma + 1, ",:")] != ':')
			continue;
		*comma = '\0';
		r = fcvm_mounts_parse(mounts, kind, start, err);
		start = comma + 1;
	}
	return r ?: fcvm_mounts_parse(mounts, kind, start, err);
}

void fcvm_mounts_free(struct fcvm_mounts *mounts)
{
	for (size_t i = 0; i < mounts->count; i++)
		free_strings(&mounts->items[i]);
	mounts->count = 0;
}

cJSON *fcvm_mounts_to_json(const struct fcvm_mounts *mounts)
{
	cJSON *array = cJSON_CreateArray();

	for (const struct fcvm_mount *mount = mounts->items; mount < mounts->items + mounts->count;
	     mount++) {
		cJSON *item = cJSON_CreateObject();

		fcvm_json_set_text(item, "type", kind_names[mount->kind]);
		fcvm_json_set_text(item, "source", mount->source);
		fcvm_json_set_text(item, "target", mount->target);
		fcvm_json_set_flag(item, "read_only", mount->is_read_only);
		fcvm_json_set_flag(item, "delegated", mount->is_delegated);
		fcvm_json_set_flag(item, "suid", mount->allows_setuid);
		fcvm_json_set_flag(item, "dev", mount->allows_devices);
		fcvm_json_set_flag(item, "nocopy", mount->is_never_seeded);
		fcvm_json_set_flag(item, "acl", !mount->lacks_acls);
		fcvm_json_set_flag(item, "copy", mount->is_copy);
		if (mount->kind == FCVM_MOUNT_NAMED)
			fcvm_json_set_text(item, "driver", mount->is_disk ? "disk" : "local");
		if (mount->port)
			fcvm_json_set_number(item, "port", mount->port);
		if (mount->options)
			fcvm_json_set_text(item, "options", mount->options);
		fcvm_json_append(array, item);
	}
	return array;
}

int fcvm_mounts_from_json(const cJSON *array, struct fcvm_mounts *mounts, struct fcvm_error *err)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, array) {
		struct fcvm_mount mount = {
			.source = (char *)fcvm_json_text(item, "source"),
			.target = (char *)fcvm_json_text(item, "target"),
			.is_read_only = fcvm_json_flag(item, "read_only"),
			.is_delegated = fcvm_json_flag(item, "delegated"),
			.allows_setuid = fcvm_json_flag(item, "suid"),
			.allows_devices = fcvm_json_flag(item, "dev"),
			.is_never_seeded = fcvm_json_flag(item, "nocopy"),
			.lacks_acls = !fcvm_json_flag(item, "acl"),
			.is_copy = fcvm_json_flag(item, "copy"),
			.port = (uint16_t)fcvm_json_number(item, "port"),
			.options = (char *)fcvm_json_text(item, "options"),
		};

		while (mount.kind < FCVM_COUNT(kind_names) &&
		       strcmp(kind_names[mount.kind], fcvm_json_text(item, "type")) != 0)
			mount.kind++;
		mount.is_disk = mount.kind == FCVM_MOUNT_NAMED &&
				strcmp(fcvm_json_text(item, "driver"), "disk") == 0;
		if (mount.kind == FCVM_COUNT(kind_names) || fcvm_mounts_add(mounts, mount, err) < 0)
			return fcvm_fail(err, -EBADMSG, "its list of mounts is damaged");
	}
	return 0;
}
