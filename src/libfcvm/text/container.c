#include "text/container.h"

#include <limits.h>
#include <string.h>
#include <sys/resource.h>

#include "text/option.h"
#include "text/parse.h"

#define MAX_SYSCTL_LENGTH 4000

static int find_resource(const char *text)
{
	static const char *const names[FCVM_ULIMIT_COUNT] = {
		[RLIMIT_AS] = "as",
		[RLIMIT_CORE] = "core",
		[RLIMIT_CPU] = "cpu",
		[RLIMIT_DATA] = "data",
		[RLIMIT_FSIZE] = "fsize",
		[RLIMIT_LOCKS] = "locks",
		[RLIMIT_MEMLOCK] = "memlock",
		[RLIMIT_MSGQUEUE] = "msgqueue",
		[RLIMIT_NICE] = "nice",
		[RLIMIT_NOFILE] = "nofile",
		[RLIMIT_NPROC] = "nproc",
		[RLIMIT_RSS] = "rss",
		[RLIMIT_RTPRIO] = "rtprio",
		[RLIMIT_RTTIME] = "rttime",
		[RLIMIT_SIGPENDING] = "sigpending",
		[RLIMIT_STACK] = "stack",
	};

	for (int resource = 0; resource < FCVM_ULIMIT_COUNT; resource++)
		if (fcvm_option_is_named(text, names[resource]))
			return resource;
	return -1;
}

/* -1 is no limit, and as an unsigned number it is the kernel's word for that. */
int fcvm_parse_ulimit(const char *text, struct fcvm_container_order *order, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *copy = strdup(fcvm_option_value(text) ?: "");
	int resource = find_resource(text);
	int64_t soft = 0, hard = 0;
	char *rest = copy;

	if (!copy)
		return fcvm_fail_memory(err);
	if (resource < 0 || !*copy)
		return fcvm_fail(err, -EINVAL,
				 "\"%.200s\" is not NAME=SOFT[:HARD], with a name such as nofile, "
				 "nproc, memlock, stack or core",
				 text);
	const char *first = strsep(&rest, ":");
	int r = fcvm_parse_number(first, -1, INT64_MAX, &soft, err)
			?: fcvm_parse_number(rest ?: first, -1, INT64_MAX, &hard, err);
	if (r < 0)
		return r;
	if ((uint64_t)soft > (uint64_t)hard)
		return fcvm_fail(err, -EINVAL,
				 "in \"%.200s\", the soft limit is above the hard one", text);
	order->ulimits[resource] = (struct fcvm_ulimit){ true, (uint64_t)soft, (uint64_t)hard };
	return 0;
}

/* After a first dot, a slash stands for a dot, as in the name of a VLAN's interface. */
static void turn_into_path(char *name)
{
	if (name[strcspn(name, "./")] != '.')
		return;
	for (; *name; name++)
		if (*name == '.' || *name == '/')
			*name = *name == '.' ? '/' : '.';
}

static bool is_plain_path(const char *path)
{
	for (const char *c = path; *c; c++)
		if (*c <= ' ' || *c > '~')
			return false;
	return strchr(path, '/') && !strchr("./", *path) && !strstr(path, "/.") &&
	       !strstr(path, "//") && path[strlen(path) - 1] != '/';
}

int fcvm_parse_sysctl(const char *text, struct fcvm_container_order *order, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *path = strndup(text, strcspn(text, "="));
	const char *value = fcvm_option_value(text);

	if (!path)
		return fcvm_fail_memory(err);
	if (strlen(text) > MAX_SYSCTL_LENGTH)
		return fcvm_fail(err, -E2BIG, "a setting has at most %d bytes", MAX_SYSCTL_LENGTH);
	turn_into_path(path);
	if (!value || !is_plain_path(path))
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is not like net.core.somaxconn=1024",
				 text);
	if (strcmp(path, "kernel/hostname") == 0)
		return fcvm_fail(err, -EINVAL,
				 "each start sets kernel.hostname anew; use --hostname");
	fcvm_list_printf(&order->sysctls, "%s=%s", path, value);
	return 0;
}

int fcvm_parse_domain(const char *text, struct fcvm_container_order *order, struct fcvm_error *err)
{
	if (!fcvm_is_valid_name(text) || strlen(text) > HOST_NAME_MAX)
		return fcvm_fail(
			err, -EINVAL,
			"\"%.200s\" is not a domain: use up to %d letters, digits, '.' and '-'",
			text, HOST_NAME_MAX);
	fcvm_list_printf(&order->sysctls, "kernel/domainname=%s", text);
	return 0;
}

int fcvm_parse_group(const char *text, struct fcvm_container_order *order, struct fcvm_error *err)
{
	if (!*text || strpbrk(text, ":,\n"))
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is not the name or number of one group",
				 text);
	fcvm_list_add(&order->groups, text);
	return 0;
}

/* As in Docker, it may be followed by its place in the container, and by the rights to it. */
static bool names_device(const char *text, const char *path)
{
	const char *rest = fcvm_after_prefix(text, path);

	if (rest && *rest == ':')
		rest = fcvm_after_prefix(rest + 1, path) ?: rest;
	return rest && (!*rest || strcmp(rest, ":rw") == 0 || strcmp(rest, ":rwm") == 0);
}

int fcvm_parse_device(const char *text, struct fcvm_container_order *order, struct fcvm_error *err)
{
	if (names_device(text, "/dev/fuse"))
		order->flags |= FCVM_CONTAINER_FUSE;
	else if (names_device(text, "/dev/net/tun"))
		order->flags |= FCVM_CONTAINER_TUN;
	else
		return fcvm_fail(
			err, -ENOTSUP,
			"\"%.200s\": a VM has none of the host's devices, and offers its own "
			"/dev/fuse and /dev/net/tun, under those names; for a disk, use --disk",
			text);
	return 0;
}

int fcvm_parse_ipc_mode(const char *text, struct fcvm_container_order *order,
			struct fcvm_error *err)
{
	if (strcmp(text, "none") == 0)
		order->flags |= FCVM_CONTAINER_NO_SHM;
	else if (strcmp(text, "private") != 0 && strcmp(text, "shareable") != 0)
		return fcvm_fail(err, -ENOTSUP,
				 "\"%.200s\" is not private, shareable or none; a VM shares no "
				 "memory with others, and --shm-size gives it more of its own",
				 text);
	return 0;
}

/* What follows `key` and its sign, which in Docker's older spelling is a colon. Or NULL. */
static const char *value_of(const char *text, const char *key)
{
	const char *rest = fcvm_after_prefix(text, key);

	return rest && (*rest == '=' || *rest == ':') ? rest + 1 : NULL;
}

static bool says(const char *text, const char *key, const char *wanted)
{
	return strcmp(value_of(text, key) ?: "", wanted) == 0;
}

const char *fcvm_seccomp_profile_in(const char *security_option)
{
	const char *value = value_of(security_option, "seccomp");

	return !value || !*value || strcmp(value, "unconfined") == 0 ||
			       strcmp(value, "builtin") == 0
		       ? NULL
		       : value;
}

int fcvm_parse_security_option(const char *text, struct fcvm_container_order *order,
			       struct fcvm_error *err)
{
	const char *privileges = strcmp(text, "no-new-privileges") == 0
					 ? "true"
					 : value_of(text, "no-new-privileges");
	bool forbids = false;

	if (privileges) {
		order->flags &= ~(uint64_t)FCVM_CONTAINER_NO_NEW_PRIVILEGES;
		int r = fcvm_parse_boolean(privileges, &forbids, err);

		order->flags |= forbids ? FCVM_CONTAINER_NO_NEW_PRIVILEGES : 0;
		return r;
	}
	if (says(text, "seccomp", "unconfined") || fcvm_seccomp_profile_in(text))
		order->flags |= FCVM_CONTAINER_UNFILTERED;
	else if (says(text, "seccomp", "builtin"))
		order->flags &= ~(uint64_t)FCVM_CONTAINER_UNFILTERED;
	else if (!value_of(text, "label") && !value_of(text, "apparmor"))
		return fcvm_fail(err, -EINVAL,
				 "\"%.200s\" is not no-new-privileges, seccomp=unconfined, "
				 "seccomp=FILE, label=disable or apparmor=unconfined",
				 text);
	else if (!says(text, "label", "disable") && !says(text, "apparmor", "unconfined"))
		return fcvm_fail(err, -ENOTSUP,
				 "\"%.200s\": the guest has no policy for SELinux or AppArmor",
				 text);
	return 0;
}

int fcvm_parse_number_set(const char *text, unsigned count, uint64_t *ret_set,
			  struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *copy = strdup(text);
	uint64_t set = 0;

	if (!copy)
		return fcvm_fail_memory(err);
	for (char *rest = copy, *range; (range = strsep(&rest, ","));) {
		const char *start = strsep(&range, "-");
		int64_t first, last;

		if (fcvm_parse_number(start, 0, count - 1, &first, err) < 0 ||
		    fcvm_parse_number(range ?: start, first, count - 1, &last, err) < 0)
			return fcvm_fail(
				err, -EINVAL,
				"\"%.200s\" is not a list of numbers and ranges from 0 to %u", text,
				count - 1);
		for (; first <= last; first++)
			set |= UINT64_C(1) << first;
	}
	*ret_set = set;
	return 0;
}
