/* One text, against each parser of what users type. */
#include <limits.h>

#include "fcvm-image/changes.h"
#include "fcvm-net/mapping.h"
#include "fuzz.h"
#include "spec/seccomp_profile.h"
#include "text/capabilities.h"
#include "text/container.h"
#include "text/env.h"
#include "text/format.h"
#include "text/health_url.h"
#include "text/keys.h"
#include "text/mount_fields.h"
#include "text/parse.h"
#include "text/path.h"
#include "text/printable.h"
#include "text/proxy.h"
#include "text/resolver.h"
#include "text/restart_policy.h"
#include "text/secret.h"
#include "text/words.h"

static struct fcvm_error err;

static void try_numbers(const char *text)
{
	int64_t value;

	require(fcvm_parse_number(text, -1, INT_MAX, &value, &err) < 0 ||
		(value >= -1 && value <= INT_MAX));
	require(fcvm_parse_size(text, 1, INT64_C(1) << 50, &value, &err) < 0 ||
		(value >= 1 && value <= INT64_C(1) << 50));
	require(fcvm_parse_duration_ms(text, &value, &err) < 0 || value >= 0);
	require(fcvm_parse_cpus(text, 32, &value, &err) < 0 ||
		(value > 0 && value <= 32 * FCVM_NANO_CPUS_PER_CPU));
	require(fcvm_parse_signal(text, &value, &err) < 0 || (value >= 0 && value <= 64));
	fcvm_parse_time(text, &value);
	fcvm_format_age(text);
}

static void try_network(const char *text)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer out = { 0 };
	FCVM_AUTO_SECRET struct fcvm_secret secret = { 0 };
	struct fcvm_destination destination;
	struct fcvm_proxy proxy;
	struct fcvm_address address;
	struct mapping mapping;

	if (fcvm_network_parse(text, &address, &err) == 0)
		require(fcvm_network_parse(fcvm_address_format(&address).text, &address, &err) ==
			0);
	if (mapping_parse(text, &mapping, &err) == 0)
		require(mapping.guest.first > 0 && mapping.guest.first <= mapping.guest.last);
	if (fcvm_destination_parse(text, &destination, &err) == 0)
		require(destination.ports.first <= destination.ports.last);
	if (fcvm_secret_parse(text, &secret, &err) == 0)
		require(secret.hosts.count > 0 && secret.hosts.items[0].ports.first > 0);
	if (destination_parse_server(text, &destination, &err) == 0)
		require(destination.ports.first > 0);
	if (fcvm_hosts_add_entry(text, &out, &err) == 0)
		require(memchr(out.data, '\n', out.length) == out.data + out.length - 1);
	fcvm_health_url_encode(text, &out, &err);
	fcvm_resolver_compose(&(struct fcvm_resolver){ 0 }, text, true, &out);
	if (fcvm_proxy_parse(text, &proxy, &err) == 0)
		fcvm_proxy_free(&proxy);
}

static void try_mounts(const char *text, enum fcvm_mount_kind kind)
{
	FCVM_CLEANUP(fcvm_mounts_free) struct fcvm_mounts parsed = { 0 };
	FCVM_CLEANUP(fcvm_mounts_free) struct fcvm_mounts stored = { 0 };

	fcvm_mounts_parse_fields(&parsed, text, &err);
	fcvm_mounts_parse_list(&parsed, kind, text, &err);
	FCVM_AUTO_JSON cJSON *record = fcvm_mounts_to_json(&parsed);

	require(fcvm_mounts_from_json(record, &stored, &err) == 0 && stored.count == parsed.count);
}

static void try_words(const char *text, const uint8_t *data, size_t size)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer file = { 0 };
	FCVM_AUTO_LIST struct fcvm_list list = { 0 };
	char clean[PATH_MAX];

	fcvm_split_command_line(text, &list, &err);
	fcvm_list_free(&list);
	fcvm_env_parse_list(text, environ, &list, &err);
	fcvm_buffer_append(&file, data, size);
	fcvm_env_parse_file(&file, environ, &list, &err);
	file.length = 0;
	fcvm_buffer_append(&file, data, size);
	fcvm_env_parse_labels(&file, &list, &err);
	if (fcvm_path_clean(text, clean, &err) == 0)
		require(clean[0] != '/' && !strstr(clean, "/../") &&
			!fcvm_after_prefix(clean, "../"));
	require(!fcvm_is_valid_name(text) || (!strchr(text, '/') && text[0] != '.'));
}

static void try_life_cycle(const char *text)
{
	FCVM_AUTO_JSON cJSON *defaults = cJSON_CreateObject();
	struct fcvm_restart_policy policy;
	struct fcvm_keys keys;

	require(fcvm_keys_parse(text, &keys, &err) < 0 || keys.count <= FCVM_MAX_KEYS);
	require(fcvm_restart_policy_parse(text, &policy, &err) < 0 || policy.max_restarts >= 0);
	change_apply(text, defaults, &err);
}

static void try_container(const char *text)
{
	static fcvm_container_parser *const parsers[] = {
		fcvm_parse_ulimit, fcvm_parse_sysctl,	fcvm_parse_domain,	   fcvm_parse_group,
		fcvm_parse_device, fcvm_parse_ipc_mode, fcvm_parse_security_option
	};
	FCVM_CLEANUP(fcvm_container_order_free) struct fcvm_container_order order = { 0 };
	uint64_t set;

	for (size_t i = 0; i < FCVM_COUNT(parsers); i++)
		parsers[i](text, &order, &err);
	for (size_t i = 0; i < FCVM_ULIMIT_COUNT; i++)
		require(order.ulimits[i].soft <= order.ulimits[i].hard);
	for (size_t i = 0; i < order.sysctls.count; i++) {
		const char *setting = order.sysctls.items[i];

		require(!strchr("./", *setting) &&
			!memmem(setting, strcspn(setting, "="), "/..", 3));
	}
	require(fcvm_capability_parse(text, &set, &err) < 0 || set != 0);
	require(fcvm_parse_number_set(text, 32, &set, &err) < 0 || (set != 0 && set <= UINT32_MAX));
	require(fcvm_seccomp_profile_compile(text, FCVM_USUAL_CAPABILITIES, &order.filter, &err) <
			0 ||
		order.filter.length > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FCVM_AUTO_FREE char *text = text_of(data, size);

	try_numbers(text);
	try_network(text);
	try_words(text, data, size);
	try_life_cycle(text);
	try_mounts(text, FCVM_MOUNT_BIND);
	try_mounts(text, FCVM_MOUNT_DISK);
	try_mounts(text, FCVM_MOUNT_NFS);
	try_mounts(text, FCVM_MOUNT_TMPFS);
	try_container(text);
	fcvm_make_printable(text);
	require(!strpbrk(text, "\033\r\n"));
	return 0;
}
