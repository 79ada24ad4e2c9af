#include "spec/parsers.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "core/frame.h"
#include "core/io.h"
#include "spec/seccomp_profile.h"
#include "spec/spec.h"
#include "store/netdir.h"
#include "text/address.h"
#include "text/capabilities.h"
#include "text/container.h"
#include "text/env.h"
#include "text/health_url.h"
#include "text/keys.h"
#include "text/mount_fields.h"
#include "text/parse.h"
#include "text/restart_policy.h"
#include "text/words.h"

int fcvm_as_choice(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	(void)err;
	*(int *)option->target = (int)(strcmp(value, "true") == 0 ? option->max : option->min);
	return 0;
}

/* Turning it off must not undo an earlier --no-host-access. */
int fcvm_as_host_access(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	enum fcvm_host_access *access = option->target;

	(void)err;
	if (strcmp(value, "true") == 0)
		*access = FCVM_HOST_ACCESS_ALL;
	else if (*access == FCVM_HOST_ACCESS_UNSET || *access == FCVM_HOST_ACCESS_ALL)
		*access = FCVM_HOST_ACCESS_NOT_ALL;
	return 0;
}

int fcvm_as_descriptor(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	int64_t fd;

	int r = fcvm_parse_number(value, STDERR_FILENO + 1, INT_MAX, &fd, err);
	if (r < 0)
		return r;
	if (fcntl((int)fd, F_SETFD, FD_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "%d", (int)fd);
	*(int *)option->target = (int)fd;
	return 0;
}

int fcvm_as_cpus(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_parse_cpus(value, option->max, option->target, err);
}

int fcvm_as_mebibytes(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	const int64_t mib = FCVM_MIB;
	int64_t bytes;

	int r = fcvm_parse_size(value, option->min * mib, option->max * mib, &bytes, err);
	if (r == 0)
		*(int64_t *)option->target = (bytes + mib - 1) / mib;
	return r;
}

int fcvm_as_base(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	if (strcmp(value, "small") != 0 && strcmp(value, "full") != 0)
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is not small or full", value);
	*(bool *)option->target = strcmp(value, "full") == 0;
	return 0;
}

int fcvm_as_image_volumes(const struct fcvm_option *option, const char *value,
			  struct fcvm_error *err)
{
	/* Earlier releases of Podman call the first "bind". */
	if (strcmp(value, "anonymous") != 0 && strcmp(value, "bind") != 0 &&
	    strcmp(value, "ignore") != 0)
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is not anonymous or ignore", value);
	*(bool *)option->target = strcmp(value, "ignore") == 0;
	return 0;
}

int fcvm_as_hostname(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	if (!fcvm_is_valid_name(value) || strlen(value) > HOST_NAME_MAX)
		return fcvm_fail(
			err, -EINVAL,
			"\"%.200s\" is not a host name: use up to %d letters, digits, '.' and '-'",
			value, HOST_NAME_MAX);
	return fcvm_as_text(option, value, err);
}

int fcvm_as_health_url(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer trial = { 0 };

	return fcvm_health_url_encode(value, &trial, err) ?: fcvm_as_text(option, value, err);
}

int fcvm_as_kernel_arguments(const struct fcvm_option *option, const char *value,
			     struct fcvm_error *err)
{
	for (const char *c = value; *c; c++)
		if (*c < ' ' || *c > '~')
			return fcvm_fail(err, -EINVAL, "a kernel takes one line of ASCII");
	return fcvm_as_text(option, value, err);
}

int fcvm_as_command_line(const struct fcvm_option *option, const char *value,
			 struct fcvm_error *err)
{
	fcvm_list_free(option->target);
	return fcvm_split_command_line(value, option->target, err);
}

int fcvm_as_label(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	if (!*value || *value == '=')
		return fcvm_fail(err, -EINVAL, "a label needs a key, as in KEY=value");
	return fcvm_as_item(option, value, err);
}

int fcvm_as_network(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	const char *earlier = *(const char **)option->target;

	if (earlier && !fcvm_is_network_mode(earlier) && strcmp(earlier, value) != 0)
		return fcvm_fail(err, -EINVAL,
				 "a VM joins one network; put all that it must reach in %s",
				 earlier);
	return fcvm_as_text(option, value, err);
}

int fcvm_as_alias(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_check_name(value, err) ?: fcvm_as_item(option, value, err);
}

int fcvm_as_address(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	struct fcvm_address address;

	return fcvm_address_parse(value, &address, err)
		       ?: fcvm_as_item(option, fcvm_address_format(&address).text, err);
}

int fcvm_as_resolver_word(const struct fcvm_option *option, const char *value,
			  struct fcvm_error *err)
{
	return fcvm_resolver_check_word(value, err) ?: fcvm_as_item(option, value, err);
}

int fcvm_as_hosts_entry(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer trial = { 0 };

	return fcvm_hosts_add_entry(value, &trial, err) ?: fcvm_as_item(option, value, err);
}

int fcvm_as_variable(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_env_parse_one(value, option->environment ?: environ, option->target, err);
}

int fcvm_as_variables(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_env_parse_list(value, option->environment ?: environ, option->target, err);
}

static int read_users_file(const char *path, size_t limit, struct fcvm_buffer *contents,
			   struct fcvm_error *err)
{
	int r = fcvm_read_file(AT_FDCWD, path, limit, contents);
	if (r == -EFBIG)
		return fcvm_fail(err, r, "%s is larger than %zu MiB", path, limit / FCVM_MIB);
	return r < 0 ? fcvm_fail_code(err, r, "read %s", path) : 0;
}

int fcvm_as_labels_file(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };

	int r = read_users_file(value, FCVM_MIB, &contents, err);
	if (r < 0)
		return r;
	r = fcvm_env_parse_labels(&contents, option->target, err);
	return r < 0 ? fcvm_fail_within(err, r, "%s", value) : 0;
}

int fcvm_as_variables_file(const struct fcvm_option *option, const char *value,
			   struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };

	int r = read_users_file(value, FCVM_FRAME_MAX_PAYLOAD, &contents, err);
	if (r < 0)
		return r;
	r = fcvm_env_parse_file(&contents, option->environment ?: environ, option->target, err);
	return r < 0 ? fcvm_fail_within(err, r, "%s", value) : 0;
}

int fcvm_as_restart_policy(const struct fcvm_option *option, const char *value,
			   struct fcvm_error *err)
{
	struct fcvm_restart_policy policy;

	return fcvm_restart_policy_parse(value, &policy, err)
		       ?: fcvm_as_text(option, policy.kind == FCVM_RESTART_NO ? NULL : value, err);
}

int fcvm_as_keys(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	struct fcvm_keys keys;

	return fcvm_keys_parse(value, &keys, err) ?: fcvm_as_text(option, value, err);
}

int fcvm_as_files(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	bool is_root = strcmp(value, "root") == 0;

	if (!is_root && strcmp(value, "all") != 0)
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is neither all nor root", value);
	*(enum fcvm_files *)option->target = is_root ? FCVM_FILES_ROOT : FCVM_FILES_ALL;
	return 0;
}

int fcvm_as_word(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	size_t length = strlen(value);

	for (const char *word = option->value_name; *word; word += *word == '|') {
		if (strcspn(word, "|") == length && strncmp(word, value, length) == 0)
			return fcvm_as_text(option, value, err);
		word += strcspn(word, "|");
	}
	return fcvm_fail(err, -EINVAL, "a VM takes only %s, and not \"%.200s\"", option->value_name,
			 value);
}

int fcvm_as_stream(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	static const char *const names[] = { "stdin", "stdout", "stderr" };

	for (size_t i = 0; i < FCVM_COUNT(names); i++)
		if (strcasecmp(value, names[i]) == 0)
			return fcvm_as_item(option, names[i], err);
	return fcvm_fail(err, -EINVAL, "\"%.200s\" is not stdin, stdout or stderr", value);
}

int fcvm_as_annotation(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	if (*value == '=' || !strchr(value, '='))
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is not KEY=VALUE", value);
	return fcvm_as_item(option, value, err);
}

int fcvm_as_swap_size(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return strcmp(value, "-1") == 0 ? fcvm_parse_number(value, -1, -1, option->target, err)
					: fcvm_as_size(option, value, err);
}

int fcvm_as_number_set(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	uint64_t set;

	return fcvm_parse_number_set(value, (unsigned)option->max, &set, err)
		       ?: fcvm_as_text(option, value, err);
}

int fcvm_as_mount_fields(const struct fcvm_option *option, const char *value,
			 struct fcvm_error *err)
{
	return fcvm_mounts_parse_fields(option->target, value, err);
}

int fcvm_as_capability(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	uint64_t set;

	return fcvm_capability_parse(value, &set, err) ?: fcvm_as_item(option, value, err);
}

static int try_out(fcvm_container_parser *parse, const char *value, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_container_order_free) struct fcvm_container_order trial = { 0 };

	return parse(value, &trial, err);
}

int fcvm_as_domain(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return try_out(fcvm_parse_domain, value, err) ?: fcvm_as_text(option, value, err);
}

int fcvm_as_ipc_mode(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return try_out(fcvm_parse_ipc_mode, value, err) ?: fcvm_as_text(option, value, err);
}

int fcvm_as_ulimit(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return try_out(fcvm_parse_ulimit, value, err) ?: fcvm_as_item(option, value, err);
}

int fcvm_as_sysctl(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return try_out(fcvm_parse_sysctl, value, err) ?: fcvm_as_item(option, value, err);
}

int fcvm_as_group(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return try_out(fcvm_parse_group, value, err) ?: fcvm_as_item(option, value, err);
}

int fcvm_as_device(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return try_out(fcvm_parse_device, value, err) ?: fcvm_as_item(option, value, err);
}

int fcvm_as_security_option(const struct fcvm_option *option, const char *value,
			    struct fcvm_error *err)
{
	const char *path = fcvm_seccomp_profile_in(value);
	struct fcvm_list *list = option->target;
	FCVM_AUTO_FREE char *profile = NULL;

	if (!path)
		return try_out(fcvm_parse_security_option, value, err)
			       ?: fcvm_as_item(option, value, err);
	int r = fcvm_seccomp_profile_read(path, &profile, err);
	if (r < 0)
		return r;
	fcvm_list_printf(list, "seccomp=%s", profile);
	return list->failed ? fcvm_fail_memory(err) : 0;
}
