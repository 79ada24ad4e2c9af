#include "comparison.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>

#include "text/capabilities.h"
#include "text/parse.h"
#include "text/reference.h"
#include "variables.h"

#define MAX_NAMES_SHOWN 6

static void differ(struct fcvm_buffer *out, const char *format, ...) FCVM_PRINTF(2, 3);

static void differ(struct fcvm_buffer *out, const char *format, ...)
{
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fcvm_buffer_printf(out, "%s%s", out->length > 0 ? "; " : "", text);
}

static void differ_in_names(struct fcvm_buffer *out, const char *what,
			    const struct fcvm_list *names)
{
	out->failed |= names->failed;
	if (names->count == 0)
		return;
	differ(out, "%s", what);
	for (size_t i = 0; i < MIN(names->count, MAX_NAMES_SHOWN); i++)
		fcvm_buffer_printf(out, "%s %.60s", i > 0 ? "," : "", names->items[i]);
	if (names->count > MAX_NAMES_SHOWN)
		fcvm_buffer_printf(out, " and %zu more", names->count - MAX_NAMES_SHOWN);
}

/* Only containerd's CRI tells of the image, and only a name. */
static void compare_images(const struct config *config, const char *image, struct fcvm_buffer *out)
{
	const char *given = fcvm_json_text(config->annotations, CRI_ANNOTATION "image-name");
	struct fcvm_reference wanted, had;
	struct fcvm_error ignored;

	if (*given &&
	    (fcvm_reference_parse(given, &wanted, &ignored) < 0 ||
	     fcvm_reference_parse(image, &had, &ignored) < 0 || strcmp(wanted.name, had.name) != 0))
		differ(out, "the image (%.150s, not %.150s)", given, image);
}

static bool are_equal(const struct fcvm_list *a, const struct fcvm_list *b)
{
	for (size_t i = 0; i < a->count && a->count == b->count; i++)
		if (strcmp(a->items[i], b->items[i]) != 0)
			return false;
	return a->count == b->count;
}

/* Arguments and values may be secret, and a refusal goes into the cluster's events. */
static void compare_commands(const struct fcvm_process *wanted, const struct fcvm_process *had,
			     const char *home, struct fcvm_buffer *out)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	const char *directory = had->directory ?: "/";

	if (!are_equal(&wanted->argv, &had->argv))
		differ(out, "the command");
	if (strcmp(wanted->directory, directory) != 0)
		differ(out, "the working directory (%.100s, not %.100s)", wanted->directory,
		       directory);
	if ((wanted->flags ^ had->flags) & FCVM_PROCESS_TERMINAL)
		differ(out, "having a terminal");
	variables_compare(&wanted->env, &had->env, home, &names);
	differ_in_names(out, "the variables", &names);
}

static void add_missing(const struct fcvm_list *groups, const struct fcvm_list *others,
			const char *primary, struct fcvm_list *missing)
{
	for (size_t i = 0; i < groups->count; i++)
		if (!fcvm_list_has(others, groups->items[i]) &&
		    strcmp(groups->items[i], primary) != 0)
			fcvm_list_add(missing, groups->items[i]);
}

static void compare_users(const struct fcvm_process *wanted, const struct fcvm_process *had,
			  struct fcvm_buffer *out)
{
	FCVM_AUTO_LIST struct fcvm_list groups = { 0 };
	const char *primary = strchr(wanted->user, ':') + 1;

	if (strcmp(wanted->user, had->user ?: "") != 0) {
		differ(out, "the user (%s, not %.30s)", wanted->user, had->user ?: "");
		return;
	}
	add_missing(&wanted->container.groups, &had->container.groups, primary, &groups);
	add_missing(&had->container.groups, &wanted->container.groups, primary, &groups);
	differ_in_names(out, "the groups", &groups);
}

static void differ_in_capabilities(struct fcvm_buffer *out, const char *what, uint64_t set)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	for (; fcvm_capability_name(set); set &= set - 1)
		fcvm_list_add(&names, fcvm_capability_name(set));
	differ_in_names(out, what, &names);
}

/* Engines give MKNOD unasked, and `fcvm run` does not. At its exec, root got the bounding set. */
static void compare_capabilities(const struct process *wanted, const struct fcvm_process *had,
				 struct fcvm_buffer *out)
{
	const struct fcvm_credentials *own = &wanted->credentials;
	uint64_t set = fcvm_container_capabilities(&had->container);
	bool is_root = fcvm_after_prefix(wanted->order.user, "0:");
	bool gains_none = wanted->order.container.flags & FCVM_CONTAINER_NO_NEW_PRIVILEGES;
	uint64_t allowed = is_root && gains_none ? own->bounding & own->permitted : own->bounding;

	differ_in_capabilities(out, "dropping the capabilities", set & ~allowed);
	differ_in_capabilities(out, "adding the capabilities", allowed & ~set & ~FCVM_CAP(MKNOD));
	differ_in_capabilities(out, "the ambient capabilities",
			       is_root ? 0 : own->ambient & own->inheritable & own->permitted);
}

static uint64_t flags_of(const struct config *config)
{
	uint64_t flags = config->process.order.container.flags;

	for (size_t i = 0; i < config->mount_count; i++)
		if (strcmp(config->mounts[i].order.target, CGROUPS) == 0 &&
		    !(config->mounts[i].order.flags & MS_RDONLY))
			flags |= FCVM_CONTAINER_OWNS_CGROUP;
	return flags;
}

static void compare_rights(const struct config *config, const struct fcvm_process *had,
			   struct fcvm_buffer *out)
{
	static const struct {
		uint64_t flag;
		const char *title;
	} switches[] = {
		{ FCVM_CONTAINER_NO_NEW_PRIVILEGES, "no-new-privileges" },
		{ FCVM_CONTAINER_OWNS_CGROUP, "having a writable cgroup" },
		{ FCVM_CONTAINER_FUSE, "having /dev/fuse" },
		{ FCVM_CONTAINER_TUN, "having /dev/net/tun" },
	};
	const struct process *wanted = &config->process;
	uint64_t changed = flags_of(config) ^ had->container.flags;

	if ((wanted->order.flags ^ had->flags) & FCVM_PROCESS_PRIVILEGED) {
		differ(out, "being privileged");
		return;
	}
	if (had->flags & FCVM_PROCESS_PRIVILEGED)
		changed &= FCVM_CONTAINER_NO_NEW_PRIVILEGES;
	else
		compare_capabilities(wanted, had, out);
	for (size_t i = 0; i < FCVM_COUNT(switches); i++)
		if (changed & switches[i].flag)
			differ(out, "%s", switches[i].title);
	if (wanted->credentials.umask != USUAL_UMASK)
		differ(out, "the umask");
}

/* A container that has none is content with a workload that is more confined. */
static void compare_filters(const struct fcvm_buffer *wanted, const struct fcvm_buffer *had,
			    struct fcvm_buffer *out)
{
	if (wanted->length > 0 &&
	    (wanted->length != had->length || memcmp(wanted->data, had->data, had->length) != 0))
		differ(out, "the seccomp profile");
}

int comparison_check(const struct config *config, const char *image, struct fcvm_bytes description,
		     struct fcvm_error *err)
{
	FCVM_AUTO_PROCESS struct fcvm_process had = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer found = { 0 };
	const struct fcvm_process *wanted = &config->process.order;
	char home[PATH_MAX];

	int r = fcvm_process_decode(description, &had);
	if (r < 0)
		return fcvm_fail_code(err, r, "read what the snapshot runs");
	fcvm_get_text(description, FCVM_FIELD_HOME, home, sizeof(home));
	compare_images(config, image, &found);
	compare_commands(wanted, &had, home, &found);
	compare_users(wanted, &had, &found);
	compare_rights(config, &had, &found);
	compare_filters(&wanted->container.filter, &had.container.filter, &found);
	if (*config->namespaces[NAMESPACE_PID])
		differ(&found, "sharing a PID namespace");
	if (found.length == 0 && !found.failed)
		return 0;
	return fcvm_buffer_text(&found)
		       ? fcvm_fail(err, -EINVAL, "they differ in %s", fcvm_buffer_text(&found))
		       : fcvm_fail_memory(err);
}
