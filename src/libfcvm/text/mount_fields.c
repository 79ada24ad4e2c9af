#include "text/mount_fields.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "text/parse.h"

struct draft {
	struct fcvm_mount mount;
	const char *type;
	const char *bind_key, *volume_key,
		*tmpfs_key; /* one that was given, and is for that type */
	int64_t size;
	const char *mode;
};

/* Takes one off `*rest`, in place, and leaves that NULL after the last. Fails with NULL. */
static char *take_field(char **rest)
{
	char *field = *rest, *from = field + 1, *to = field;

	if (*field != '"')
		return strsep(rest, ",");
	for (; *from && (*from != '"' || from[1] == '"'); from++) {
		from += *from == '"';
		*to++ = *from;
	}
	if (!*from || (from[1] && from[1] != ','))
		return NULL;
	*rest = from[1] ? from + 2 : NULL;
	*to = '\0';
	return field;
}

static bool is(const char *text, const char *word)
{
	return strcasecmp(text, word) == 0;
}

static int refuse(const char *key, const char *value, const char *why, struct fcvm_error *err)
{
	return fcvm_fail(err, -EINVAL, "%.100s=%.200s: %s", key, value, why);
}

static int set_for_bind(struct draft *draft, const char *key, const char *value,
			struct fcvm_error *err)
{
	draft->bind_key = key;
	if (is(key, "bind-propagation") && (is(value, "rprivate") || is(value, "private")))
		return 0;
	if (is(key, "bind-recursive") && is(value, "enabled"))
		return 0;
	return refuse(key, value,
		      "a directory is shared with all that is mounted in it, and a VM's mounts do "
		      "not reach the host",
		      err);
}

static int set_for_volume(struct draft *draft, const char *key, const char *value,
			  struct fcvm_error *err)
{
	draft->volume_key = key;
	if (is(key, "volume-nocopy"))
		return fcvm_parse_boolean(value, &draft->mount.is_never_seeded, err);
	if (is(key, "volume-driver") && is(value, "local"))
		return 0;
	return refuse(key, value,
		      is(key, "volume-subpath")
			      ? "a volume is mounted whole"
			      : "make the volume with `fcvm volume create`, and then name it",
		      err);
}

static int set_for_tmpfs(struct draft *draft, const char *key, const char *value,
			 struct fcvm_error *err)
{
	draft->tmpfs_key = key;
	if (is(key, "tmpfs-size"))
		return fcvm_parse_size(value, 0, INT64_C(1) << 50, &draft->size, err);
	if (!is(key, "tmpfs-mode"))
		return refuse(key, value,
			      "there are only tmpfs-size and tmpfs-mode; --tmpfs takes more", err);
	draft->mode = value;
	return *value && strlen(value) <= 5 && !value[strspn(value, "01234567")]
		       ? 0
		       : refuse(key, value, "a mode is octal, such as 1770", err);
}

static int set(struct draft *draft, const char *key, char *value, struct fcvm_error *err)
{
	struct fcvm_mount *mount = &draft->mount;

	if (is(key, "readonly") || is(key, "ro"))
		return fcvm_parse_boolean(value ?: "true", &mount->is_read_only, err);
	if (!value && !is(key, "volume-nocopy"))
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is not KEY=VALUE", key);
	if (fcvm_after_prefix(key, "volume-") || !value)
		return set_for_volume(draft, key, value ?: "true", err);
	if (fcvm_after_prefix(key, "bind-"))
		return set_for_bind(draft, key, value, err);
	if (fcvm_after_prefix(key, "tmpfs-"))
		return set_for_tmpfs(draft, key, value, err);
	if (is(key, "type"))
		draft->type = value;
	else if (is(key, "source") || is(key, "src"))
		mount->source = value;
	else if (is(key, "target") || is(key, "destination") || is(key, "dst"))
		mount->target = value;
	else if (!is(key, "consistency"))
		return refuse(key, value, "expected a key such as type, source, target or readonly",
			      err);
	else if (is(value, "delegated") || is(value, "cached") || is(value, "consistent") ||
		 is(value, "default"))
		mount->is_delegated = is(value, "delegated");
	else
		return refuse(key, value, "expected consistent, cached or delegated", err);
	return 0;
}

static int choose_kind(struct draft *draft, struct fcvm_error *err)
{
	struct fcvm_mount *mount = &draft->mount;
	bool has_source = *mount->source;

	if (is(draft->type, "bind")) {
		mount->kind = FCVM_MOUNT_BIND;
		draft->bind_key = NULL;
		return has_source ? 0 : fcvm_fail(err, -EINVAL, "type=bind needs a source");
	}
	if (is(draft->type, "tmpfs")) {
		mount->kind = FCVM_MOUNT_TMPFS;
		draft->tmpfs_key = NULL;
		return has_source ? fcvm_fail(err, -EINVAL, "type=tmpfs takes no source") : 0;
	}
	if (!is(draft->type, "volume"))
		return refuse("type", draft->type, "expected bind, volume or tmpfs", err);
	mount->kind = has_source ? FCVM_MOUNT_NAMED : FCVM_MOUNT_ANONYMOUS;
	draft->volume_key = NULL;
	if (has_source && !fcvm_is_valid_name(mount->source))
		return refuse("source", mount->source,
			      "that is no volume's name; for a path, add type=bind", err);
	return 0;
}

static int finish(struct draft *draft, struct fcvm_mounts *mounts, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer options = { 0 };

	int r = choose_kind(draft, err);
	if (r < 0)
		return r;
	const char *stray = draft->bind_key ?: draft->volume_key ?: draft->tmpfs_key;

	if (stray)
		return fcvm_fail(err, -EINVAL, "%s does not go with type=%s", stray, draft->type);
	if (!draft->mount.target)
		return fcvm_fail(err, -EINVAL, "it does not say where to mount; add target=/GUEST");
	if (draft->size > 0)
		fcvm_buffer_printf(&options, "size=%" PRId64 "%s", draft->size,
				   draft->mode ? "," : "");
	if (draft->mode)
		fcvm_buffer_printf(&options, "mode=%s", draft->mode);
	if (draft->mount.kind == FCVM_MOUNT_TMPFS)
		draft->mount.options = fcvm_buffer_text(&options);
	return options.failed ? fcvm_fail_memory(err) : fcvm_mounts_add(mounts, draft->mount, err);
}

int fcvm_mounts_parse_fields(struct fcvm_mounts *mounts, const char *text, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *copy = strdup(text);
	struct draft draft = { .mount.source = "", .type = "volume" };

	if (!copy)
		return fcvm_fail_memory(err);
	for (char *rest = copy; rest;) {
		char *value = take_field(&rest);

		if (!value)
			return fcvm_fail(err, -EINVAL,
					 "a field that starts with a quote must end with one");
		const char *key = strsep(&value, "=");
		int r = set(&draft, key, value, err);
		if (r < 0)
			return r;
	}
	return finish(&draft, mounts, err);
}
