#include "request.h"

#include <limits.h>
#include <string.h>

#include "mapping.h"
#include "store/server.h"
#include "text/env.h"

#define MAX_PORTS 16384
#define MAX_DESTINATIONS 4096

struct request request;

static const char *const mode_names[] = { "none", "rootless", "bridged" };
static const char *snapshot_tag;
static int64_t server_pid, point_fd = -1;
static bool is_automatic, is_host_access_given;

const char *mode_name(enum mode mode)
{
	return mode_names[mode];
}

static int set_mode(const char *name, struct fcvm_error *err)
{
	/* The second is Docker's name for it. */
	const char *wanted = strcmp(name, "bridge") == 0 ? "bridged" : name;

	for (enum mode mode = MODE_NONE; mode <= MODE_BRIDGED; mode++) {
		if (strcmp(wanted, mode_names[mode]) == 0) {
			request.mode = mode;
			return 0;
		}
	}
	return fcvm_fail(err, -EINVAL, "\"%.200s\" is not rootless, bridged or none", name);
}

static int parse_mode(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	(void)option;
	is_automatic = strcmp(value, "default") == 0;
	return is_automatic ? 0 : set_mode(value, err);
}

static int for_each_item(const char *list, int (*add)(const char *item, struct fcvm_error *err),
			 struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *copy = strdup(list);
	int r = copy ? 0 : fcvm_fail_memory(err);

	for (char *rest = copy, *item; r == 0 && (item = strsep(&rest, ","));)
		r = add(item + strspn(item, " "), err);
	return r;
}

static int add_mapping(const char *text, struct fcvm_error *err)
{
	static unsigned port_count;
	struct mapping mapping;

	int r = mapping_parse(text, &mapping, err);
	if (r != 0)
		return r;
	port_count += port_range_length(mapping.guest);
	if (port_count > MAX_PORTS)
		return fcvm_fail(err, -E2BIG, "a VM can publish %d ports at most", MAX_PORTS);
	fcvm_list_add(&request.mappings, text);
	return request.mappings.failed ? fcvm_fail_memory(err) : 0;
}

static int add_destination(const char *text, struct fcvm_error *err)
{
	struct destination destination;

	if (request.destinations.count == MAX_DESTINATIONS)
		return fcvm_fail(err, -E2BIG, "a VM can have %d destinations at most",
				 MAX_DESTINATIONS);
	int r = destination_parse(text, &destination, err);
	if (r == 0)
		fcvm_list_add(&request.destinations, text);
	return request.destinations.failed ? fcvm_fail_memory(err) : r;
}

static int parse_publish(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	(void)option;
	return for_each_item(value, add_mapping, err);
}

static int parse_egress(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	(void)option;
	request.limits_egress = true;
	return strcmp(value, "none") == 0 ? 0 : for_each_item(value, add_destination, err);
}

static int parse_host_access(const struct cli_option *option, const char *value,
			     struct fcvm_error *err)
{
	(void)value, (void)err;
	is_host_access_given = true;
	request.denies_host = strcmp(option->name, "no-host-access") == 0;
	return 0;
}

const struct cli_option option_table[] = {
	{ "network", "MODE", "none, as without this option; rootless, bridged or default",
	  parse_mode },
	{ "publish", "LIST", "pass host ports on, each as [[ADDRESS:]HOST:]GUEST[/udp]",
	  parse_publish },
	{ "no-host-access", NULL, "keep the guest from all of the host's addresses",
	  parse_host_access },
	{ "host-access", NULL, "do not, whatever the snapshot says", parse_host_access },
	{ "allow-egress", "LIST", "let it connect only to these, each as NETWORK[:PORT]",
	  parse_egress },
	{ "snapshot", "TAG", "take the default mode and limits from this snapshot", cli_text,
	  &snapshot_tag },
	{ "server", "PID", "or from the one that this server serves", cli_number, &server_pid, 1,
	  INT_MAX },
	{ "point-fd", "FD", "or from the fork point with this directory", cli_number, &point_fd, 3,
	  INT_MAX },
	{ "ready-fd", "FD", "write \"failed 125\" here if PROGRAM is not run", cli_number,
	  &request.ready_fd, 3, INT_MAX },
	{ "require-tap", NULL, "fail where no TAP device can be made", cli_flag,
	  &request.needs_tap },
	{ 0 },
};

static int open_snapshot(struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_FREE char *served_tag = NULL;

	if (point_fd >= 0)
		return fcvm_snapshot_open_point((int)point_fd, snapshot, err);
	int r = fcvm_store_open(&store, err);
	if (r < 0)
		return r;
	return snapshot_tag
		       ? fcvm_snapshot_open(&store, snapshot_tag, snapshot, err)
		       : fcvm_server_open(&store, (pid_t)server_pid, snapshot, &served_tag, err);
}

/* A clone is confined as its source was, unless the user says otherwise. */
static int follow_snapshot(struct fcvm_error *err)
{
	FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = FCVM_SNAPSHOT_INIT;

	int r = open_snapshot(&snapshot, err);
	if (r < 0)
		return r;
	const cJSON *config = fcvm_json_get(snapshot.record, "config");
	const cJSON *network = fcvm_json_get(config, "network");

	if (!is_host_access_given)
		request.denies_host = cJSON_IsFalse(fcvm_json_get(network, "host_access"));
	if (!request.limits_egress) {
		request.limits_egress = cJSON_IsArray(fcvm_json_get(network, "allow_egress"));
		fcvm_json_strings(network, "allow_egress", &request.destinations);
	}
	r = is_automatic ? set_mode(fcvm_json_text(config, "network_mode"), err) : 0;
	/* Root may have exported it. */
	if (is_automatic && request.mode == MODE_BRIDGED && geteuid() != 0)
		request.mode = MODE_ROOTLESS;
	return r;
}

int request_complete(struct fcvm_error *err)
{
	bool is_clone = snapshot_tag || server_pid || point_fd >= 0;
	const char *usual_mode = is_clone ? NULL : fcvm_getenv("FCVM_NETWORK");

	request.is_optional = is_automatic && !usual_mode && request.mappings.count == 0 &&
			      request.destinations.count == 0;
	if (is_clone) {
		int r = follow_snapshot(err);
		if (r < 0)
			return r;
	} else if (is_automatic && set_mode(usual_mode ?: "rootless", err) < 0) {
		return fcvm_fail_within(err, -EINVAL, "FCVM_NETWORK");
	}
	if (request.mode == MODE_NONE && request.mappings.count > 0)
		return fcvm_fail(err, -EINVAL,
				 "a VM with no network has no ports to publish; add --network "
				 "rootless");
	return 0;
}
