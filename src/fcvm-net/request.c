#include "request.h"

#include <limits.h>
#include <string.h>

#include "cli/report.h"
#include "core/addresses.h"
#include "exposed.h"
#include "mapping.h"
#include "store/rights.h"
#include "store/server.h"
#include "store/vmdir.h"
#include "text/env.h"
#include "text/parse.h"

#define MAX_PORTS 16384

struct request request = {
	.ready_fd = -1, .snapshot_fd = -1, .named = FCVM_NETDIR_INIT, .secrets.values = -1
};

static const char *const mode_names[] = { "none", "rootless", "bridged" };
static const char *snapshot_tag, *image_name;
static int64_t server_pid, point_fd = -1, vm_fd = -1;
static bool is_automatic, is_host_access_given, are_host_ports_given;

const char *mode_name(enum mode mode)
{
	return mode_names[mode];
}

/* Its members reach the outside as rootless VMs do. */
static int join_named(const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;

	int r = fcvm_store_open(&store, err) ?: fcvm_netdir_open(&store, name, &request.named, err);
	if (r < 0)
		return r;
	request.mode = MODE_ROOTLESS;
	request.store_capabilities = fcvm_store_capabilities(&store);
	return 0;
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

static int choose_network(const char *word, struct fcvm_error *err)
{
	if (strcmp(word, "host") == 0)
		return fcvm_fail(err, -ENOTSUP,
				 "a VM cannot share the host's network; -p and --host-port open "
				 "ports between the two");
	if (fcvm_after_prefix(word, "container:"))
		return fcvm_fail(err, -ENOTSUP,
				 "VMs cannot share a loopback; put both in a network from `fcvm "
				 "network create`");
	if (strchr(word, '='))
		return fcvm_fail(
			err, -ENOTSUP,
			"give the network's name alone, with --network-alias and --ip beside it");
	return fcvm_is_network_mode(word) ? set_mode(word, err) : join_named(word, err);
}

/* `config` is that of a VM's earlier run, or of its source. */
static int follow_network(const cJSON *config, bool may_join, struct fcvm_error *err)
{
	const char *name = fcvm_json_text(fcvm_json_get(config, "network"), "name");

	return *name && may_join ? join_named(name, err)
				 : set_mode(fcvm_json_text(config, "network_mode"), err);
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

static int add_exposed(const char *text, struct fcvm_error *err)
{
	struct mapping mapping;

	if (strchr(text, ':') || mapping_parse(text, &mapping, err) < 0)
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is not PORT[-PORT][/udp]", text);
	if (request.exposed.count == MAX_PORTS)
		return fcvm_fail(err, -E2BIG, "a VM can expose %d ports at most", MAX_PORTS);
	fcvm_list_add(&request.exposed, text);
	return request.exposed.failed ? fcvm_fail_memory(err) : 0;
}

static int add_host_port(int64_t port, struct fcvm_error *err)
{
	for (size_t i = 0; i < request.host_port_count; i++)
		if (request.host_ports[i] == port)
			return 0;
	if (request.host_port_count == MAX_HOST_PORTS)
		return fcvm_fail(err, -E2BIG,
				 "%d of the host's ports can be opened at most; --host-access "
				 "opens all",
				 MAX_HOST_PORTS);
	request.host_ports[request.host_port_count++] = (int)port;
	return 0;
}

static int parse_host_port(const char *text, struct fcvm_error *err)
{
	int64_t port = 0;

	return fcvm_parse_number(text, 1, FCVM_LAST_GUARDED_PORT, &port, err)
		       ?: add_host_port(port, err);
}

/* `word_for_none` may be NULL. */
static int take_lists(const char *option, const struct fcvm_list *lists, const char *word_for_none,
		      int (*add)(const char *item, struct fcvm_error *err), struct fcvm_error *err)
{
	for (size_t i = 0; i < lists->count; i++) {
		bool is_empty = word_for_none && strcmp(lists->items[i], word_for_none) == 0;

		int r = is_empty ? 0 : for_each_item(lists->items[i], add, err);
		if (r < 0)
			return fcvm_fail_within(err, r, "--%s", option);
	}
	return 0;
}

static int take_spec(const struct fcvm_network_spec *spec, struct fcvm_error *err)
{
	is_automatic = spec->mode && strcmp(spec->mode, "default") == 0;
	int r = spec->mode && !is_automatic ? choose_network(spec->mode, err) : 0;
	if (r < 0)
		return fcvm_fail_within(err, r, "--network");
	request.opens_host = spec->host_access == FCVM_HOST_ACCESS_ALL;
	request.denies_host = spec->host_access == FCVM_HOST_ACCESS_DENIED;
	request.limits_egress = spec->destinations.count > 0;
	are_host_ports_given =
		spec->host_ports.count > 0 || spec->host_access == FCVM_HOST_ACCESS_NOT_ALL;
	is_host_access_given = spec->host_access != FCVM_HOST_ACCESS_UNSET &&
			       spec->host_access != FCVM_HOST_ACCESS_NOT_ALL;

	r = take_lists("publish", &spec->published, NULL, add_mapping, err);
	if (r == 0)
		r = take_lists("expose", &spec->exposed, NULL, add_exposed, err);
	if (r == 0)
		r = take_lists("host-port", &spec->host_ports, "none", parse_host_port, err);
	for (size_t i = 0; i < spec->destinations.count && r == 0; i++)
		if (fcvm_destinations_split(spec->destinations.items[i], &request.destinations,
					    err) < 0)
			return fcvm_fail_within(err, -EINVAL, "--allow-egress");
	return r ?: secrets_choose(&request.secrets, &spec->secrets, err);
}

const struct fcvm_option option_table[] = {
	{ "snapshot", "TAG", "take the default mode and limits from this snapshot", fcvm_as_text,
	  &snapshot_tag },
	{ "server", "PID", "or from the one that this server serves", fcvm_as_number, &server_pid,
	  1, INT_MAX },
	{ "point-fd", "FD", "or from the fork point with this directory", fcvm_as_number, &point_fd,
	  3, INT_MAX },
	{ "vm-fd", "FD", "or take all from the stopped VM with this directory", fcvm_as_number,
	  &vm_fd, 3, INT_MAX },
	{ "image", "IMAGE", "the image whose ports --publish-all publishes", fcvm_as_text,
	  &image_name },
	{ "no-ports", NULL, "only record the ports to publish, and bind none", fcvm_as_flag,
	  &request.skips_ports },
	{ "ready-fd", "FD", "write \"failed 125\" here if PROGRAM is not run", fcvm_as_number,
	  &request.ready_fd, 3, INT_MAX },
	{ "require-tap", NULL, "fail where no TAP device can be made", fcvm_as_flag,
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
	if (!snapshot_tag)
		return fcvm_server_open(&store, (pid_t)server_pid, snapshot, &served_tag, err);
	/* Its other files are the runner's to check, which may not need them all. */
	snapshot->fd = fcvm_snapshot_find(&store, snapshot_tag, err);
	if (snapshot->fd < 0)
		return snapshot->fd;
	return fcvm_snapshot_blame(snapshot_tag, fcvm_snapshot_read_record(snapshot, err), err);
}

/* Returns how many of them would have opened something, and were left out. */
static int follow_destinations(const cJSON *network, bool is_trusted, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list listed = { 0 };
	int left_out = 0;

	request.limits_egress = cJSON_IsArray(fcvm_json_get(network, "allow_egress"));
	fcvm_json_strings(network, "allow_egress", &listed);
	for (size_t i = 0; i < listed.count; i++) {
		struct fcvm_destination destination;

		int r = fcvm_destination_parse(listed.items[i], &destination, err);
		if (r < 0)
			return r;
		if (is_trusted || *destination.name ||
		    !(fcvm_network_is_guarded(&destination.network) ||
		      fcvm_address_is_loopback(&destination.network)))
			fcvm_list_add(&request.destinations, listed.items[i]);
		else
			left_out++;
	}
	return listed.failed || request.destinations.failed ? fcvm_fail_memory(err) : left_out;
}

static int follow_host_ports(const cJSON *ports, struct fcvm_error *err)
{
	const cJSON *port;

	cJSON_ArrayForEach(port, ports) {
		if (port->valueint < 1 || port->valueint > FCVM_LAST_GUARDED_PORT)
			return fcvm_fail(err, -EBADMSG, "the snapshot's host ports are damaged");
		int r = add_host_port(port->valueint, err);
		if (r < 0)
			return r;
	}
	return 0;
}

/*
 * A clone is confined as its source was, unless the user says otherwise. Any option that says what
 * it may reach closes what its source had open of the host. An imported snapshot can only narrow.
 */
static int follow_limits(const cJSON *network, bool is_trusted, struct fcvm_error *err)
{
	const cJSON *denial = fcvm_json_get(network, "no_host_access");
	const cJSON *access = fcvm_json_get(network, "host_access");
	const cJSON *ports = fcvm_json_get(network, "host_ports");
	bool is_told = is_host_access_given || are_host_ports_given || request.limits_egress;
	/* Before there was a `denial`, true was what every VM had unasked, and false was that. */
	bool was_open = denial && cJSON_IsTrue(access);

	if (!is_host_access_given)
		request.denies_host = denial ? cJSON_IsTrue(denial) : cJSON_IsFalse(access);
	int left_out = request.limits_egress ? 0 : follow_destinations(network, is_trusted, err);

	if (left_out < 0 || is_told)
		return MIN(left_out, 0);
	if (is_trusted) {
		request.opens_host = was_open;
		return follow_host_ports(ports, err);
	}
	if (left_out > 0 || was_open || cJSON_GetArraySize(ports) > 0)
		cli_report("the snapshot was imported, so it opens nothing of this host; see "
			   "--host-port");
	return 0;
}

/* As in Docker, to publish a port is to expose it too. */
static int follow_exposed(const cJSON *network, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list published = { 0 };
	FCVM_AUTO_LIST struct fcvm_list others = { 0 };

	fcvm_json_strings(network, "exposed", &request.exposed);
	fcvm_json_strings(network, "published", &published);
	int r = exposed_list_unpublished(&published, NULL, &request.exposed, &others, err);

	fcvm_list_extend(&request.exposed, &others);
	return r;
}

/* A VM that can reach no host has no use for them. */
static int follow_secrets(const cJSON *network, bool is_trusted, struct fcvm_error *err)
{
	return request.mode == MODE_NONE || request.named.is_internal
		       ? 0
		       : secrets_follow(&request.secrets, network, is_trusted, err);
}

static int follow_snapshot(struct fcvm_error *err)
{
	FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = FCVM_SNAPSHOT_INIT;

	int r = open_snapshot(&snapshot, err);
	if (r < 0)
		return r;
	const cJSON *config = fcvm_json_get(snapshot.record, "config");
	bool is_trusted = !fcvm_json_flag(snapshot.record, "imported");

	if (snapshot_tag && point_fd < 0)
		request.snapshot_fd = fcvm_take_fd(&snapshot.fd);
	r = follow_limits(fcvm_json_get(config, "network"), is_trusted, err);
	if (r < 0)
		return r;
	r = follow_exposed(fcvm_json_get(config, "network"), err);
	if (r < 0)
		return r;
	r = is_automatic ? follow_network(config, is_trusted, err) : 0;
	if (r == -ENOENT)
		return fcvm_fail(
			err, r,
			"its source was in network %.200s, which is gone; make that again, "
			"or give --network",
			fcvm_json_text(fcvm_json_get(config, "network"), "name"));
	/* That mode takes root, and turns the host's forwarding on. */
	if (is_automatic && request.mode == MODE_BRIDGED && (geteuid() != 0 || !is_trusted))
		request.mode = MODE_ROOTLESS;
	return r ?: follow_secrets(fcvm_json_get(config, "network"), is_trusted, err);
}

static int follow_vm(struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list published = { 0 };
	struct fcvm_vmdir vm = { (int)vm_fd };

	int r = fcvm_vmdir_adopt(&vm, err);

	request.earlier = cJSON_DetachItemFromObjectCaseSensitive(vm.record, "config");
	cJSON_Delete(vm.record);
	const cJSON *network = fcvm_json_get(request.earlier, "network");

	fcvm_json_strings(network, "published", &published);
	fcvm_json_strings(network, "exposed", &request.exposed);
	if (r == 0)
		r = follow_network(request.earlier, true, err);
	if (r == 0)
		r = take_lists("publish", &published, NULL, add_mapping, err);
	if (r == 0)
		r = follow_secrets(network, true, err);
	return r ?: published.failed ? fcvm_fail_memory(err) : follow_limits(network, true, err);
}

static int publish_exposed(struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list ports = { 0 };

	int r = exposed_list_unpublished(&request.exposed, image_name, &request.mappings, &ports,
					 err);

	for (size_t i = 0; i < ports.count && r == 0; i++)
		r = add_mapping(ports.items[i], err);
	return r < 0 ? fcvm_fail_within(err, r, "--publish-all") : 0;
}

static bool opens_anything(void)
{
	return request.destinations.count > 0 || request.host_port_count > 0 ||
	       request.opens_host || request.secrets.specs.count > 0;
}

/* What a clone's source had open is closed without a word. */
static int keep_internal(bool was_told_to_open, struct fcvm_error *err)
{
	if (was_told_to_open)
		return fcvm_fail(
			err, -EINVAL,
			"network %s is internal, so its members reach only each other; drop "
			"--allow-egress, --host-port, --host-access and --secret",
			request.named.name);
	request.limits_egress = true;
	request.opens_host = false;
	request.host_port_count = 0;
	fcvm_list_free(&request.destinations);
	return 0;
}

static int follow_spec(const struct fcvm_network_spec *spec, struct fcvm_error *err)
{
	bool is_clone = snapshot_tag || server_pid || point_fd >= 0;
	const char *usual_mode = is_clone ? NULL : fcvm_getenv("FCVM_NETWORK");

	int r = take_spec(spec, err);
	bool is_told_to_open = opens_anything();

	if (r == 0 && is_clone)
		r = follow_snapshot(err);
	else if (r == 0 && is_automatic && choose_network(usual_mode ?: "rootless", err) < 0)
		return fcvm_fail_within(err, -EINVAL, "FCVM_NETWORK");
	if (r == 0 && spec->publishes_exposed)
		r = publish_exposed(err);
	request.is_optional = is_automatic && !usual_mode && request.mappings.count == 0 &&
			      !is_told_to_open && request.named.fd < 0 &&
			      request.secrets.specs.count == 0;
	return r == 0 && request.named.is_internal ? keep_internal(is_told_to_open, err) : r;
}

static int gather_secrets(const struct fcvm_list *files, struct fcvm_error *err)
{
	if (!request.skips_ports)
		return secrets_gather(&request.secrets, files, err);
	return files->count == 0 ? 0
				 : fcvm_fail(err, -EINVAL,
					     "a secret's value is taken at each start; give "
					     "--secret-file then");
}

int request_complete(const struct fcvm_network_spec *spec, struct fcvm_error *err)
{
	if (vm_fd >= 0)
		return follow_vm(err) ?: gather_secrets(&spec->secret_files, err);
	int r = follow_spec(spec, err);
	if (r < 0)
		return r;
	if (request.mode == MODE_NONE && request.mappings.count > 0)
		return fcvm_fail(err, -EINVAL,
				 "a VM with no network has no ports to publish; add --network "
				 "rootless");
	if (request.mode == MODE_NONE && are_host_ports_given && request.host_port_count > 0)
		return fcvm_fail(err, -EINVAL,
				 "a VM with no network reaches no port of the host; add --network "
				 "rootless");
	if (request.mode == MODE_NONE && spec->secrets.count > 0)
		return fcvm_fail(err, -EINVAL,
				 "a VM with no network sends no secret; add --network rootless");
	return gather_secrets(&spec->secret_files, err);
}

void request_list_host_destinations(struct fcvm_list *destinations)
{
	if (request.opens_host) {
		fcvm_list_add(destinations, FCVM_HOST_IPV4);
		fcvm_list_add(destinations, FCVM_HOST_IPV6);
	}
	for (size_t i = 0; i < request.host_port_count; i++) {
		fcvm_list_printf(destinations, FCVM_HOST_IPV4 ":%d", request.host_ports[i]);
		fcvm_list_printf(destinations, "[" FCVM_HOST_IPV6 "]:%d", request.host_ports[i]);
	}
}
