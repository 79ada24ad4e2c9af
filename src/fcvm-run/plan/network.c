#include "network.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "control/keeper.h"
#include "control/socket.h"
#include "core/addresses.h"
#include "core/frame.h"
#include "core/io.h"
#include "store/network_log.h"
#include "text/destination.h"
#include "text/env.h"
#include "text/parse.h"

#define DNS_PORT 53

int network_find_keeper(void)
{
	struct fcvm_error ignored;
	int64_t fd = -1;

	fcvm_parse_number(fcvm_getenv(FCVM_KEEPER_VARIABLE) ?: "", 3, INT_MAX, &fd, &ignored);
	return fcntl((int)fd, F_SETFD, FD_CLOEXEC) == 0 ? (int)fd : -1;
}

int network_init(struct network *network, int keeper, struct fcvm_error *err)
{
	network->keeper = keeper;
	network->tap = fcvm_getenv("FCVM_TAP");
	/* The name goes into the VMMs' options unquoted. */
	if (network->tap && !fcvm_is_valid_name(network->tap))
		return fcvm_fail(err, -EINVAL, "FCVM_TAP: \"%s\" is not a device's name",
				 network->tap);
	return 0;
}

static bool is_member(const struct network *network)
{
	return *fcvm_json_text(network->details, "name");
}

bool network_lists_names(const struct network *network)
{
	struct fcvm_destination destination;
	struct fcvm_error ignored;
	const cJSON *item;

	cJSON_ArrayForEach(item, fcvm_json_get(network->details, "allow_egress"))
		if (fcvm_destination_parse(item->valuestring, &destination, &ignored) == 0 &&
		    *destination.name)
			return true;
	return false;
}

/* A listed name is whole, and with a domain to search it could fall under a wildcard. */
static void put_resolver(struct network *network, const struct fcvm_resolver *resolver)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer hosts_own = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	if (network->keeper >= 0 && !network_lists_names(network))
		fcvm_read_file(AT_FDCWD, "/etc/resolv.conf", FCVM_MIB, &hosts_own);
	fcvm_resolver_compose(resolver, fcvm_buffer_text(&hosts_own) ?: "", is_member(network),
			      &text);
	fcvm_put_bytes(&network->identity, FCVM_FIELD_RESOLVER, text.data, text.length);
}

static void put_peers(struct network *network)
{
	struct fcvm_address subnet = fcvm_network_of(fcvm_json_text(network->details, "subnet"));
	const uint32_t peers[] = { subnet.v4.s_addr, htonl(~(UINT32_MAX >> subnet.prefix_length)) };

	fcvm_put_bytes(&network->identity, FCVM_FIELD_PEERS, peers, sizeof(peers));
}

static bool has_way_to_host(const struct network *network)
{
	return cJSON_IsFalse(fcvm_json_get(network->details, "no_host_access")) ||
	       cJSON_GetArraySize(fcvm_json_get(network->details, "host_ports")) > 0;
}

static int put_hosts(struct network *network, const struct fcvm_list *extra_hosts,
		     struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	int r = 0;

	for (size_t i = 0; i < extra_hosts->count && r == 0; i++)
		r = fcvm_hosts_add_entry(extra_hosts->items[i], &text, err);
	if (has_way_to_host(network))
		fcvm_buffer_append_text(&text, FCVM_HOST_IPV4
					"\thost.containers.internal host.docker.internal\n");
	fcvm_put_bytes(&network->identity, FCVM_FIELD_HOSTS, text.data, text.length);
	return r;
}

bool network_may_reach_host(const struct network *network, unsigned port)
{
	const cJSON *opened;

	cJSON_ArrayForEach(opened, fcvm_json_get(network->details, "host_ports"))
		if (opened->valueint == (int)port)
			return true;
	return !fcvm_json_flag(network->details, "no_host_access");
}

/* It is recorded for clones, whose workload will still want it. */
static void allow(struct network *network, const char *server)
{
	cJSON *servers = fcvm_json_get(network->details, "servers");
	const cJSON *known;

	cJSON_ArrayForEach(known, servers)
		if (strcmp(known->valuestring, server) == 0)
			return;
	fcvm_json_append(servers, cJSON_CreateString(server));
	fcvm_keeper_say(network->keeper, FCVM_KEEPER_ALLOW, server);
}

void network_allow(struct network *network, const struct fcvm_address *address, unsigned port,
		   const char *protocol)
{
	char server[sizeof(struct fcvm_address_text) + 8];

	snprintf(server, sizeof(server), "%s/%s",
		 fcvm_format_endpoint(fcvm_address_format(address).text, port).text, protocol);
	allow(network, server);
}

/* Those of a clone's source, and the name servers that the user has chosen. */
static void allow_first_servers(struct network *network, const struct origin *origin,
				const struct fcvm_list *name_servers)
{
	FCVM_AUTO_LIST struct fcvm_list inherited = { 0 };
	struct fcvm_address address;
	struct fcvm_error ignored;

	fcvm_json_set(network->details, "servers", cJSON_CreateArray());
	if (!origin_is_imported(origin))
		fcvm_json_strings(fcvm_json_get(origin_config(origin), "network"), "servers",
				  &inherited);
	for (size_t i = 0; i < inherited.count; i++)
		allow(network, inherited.items[i]);
	for (size_t i = 0; i < name_servers->count; i++) {
		if (fcvm_address_parse(name_servers->items[i], &address, &ignored) < 0)
			continue;
		network_allow(network, &address, DNS_PORT, "udp");
		network_allow(network, &address, DNS_PORT, "tcp");
	}
}

/* For a clone's -P. fcvm-net opens no image unless it has to. */
static void expose_images_ports(struct network *network, const struct origin *origin)
{
	FCVM_AUTO_LIST struct fcvm_list exposed = { 0 };
	const cJSON *port;

	fcvm_json_strings(network->details, "exposed", &exposed);
	cJSON_ArrayForEach(port, fcvm_json_get(fcvm_image_defaults(&origin->image), "ExposedPorts"))
		if (port->string && !origin_has_source(origin))
			fcvm_list_add(&exposed, port->string);
	fcvm_json_set_strings(network->details, "exposed", &exposed);
}

int network_join(struct network *network, const struct fcvm_list *name_servers,
		 const struct origin *origin, cJSON *config, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *description = NULL;
	const cJSON *member;

	if (network->keeper < 0)
		description = fcvm_keeper_describe_none();
	else if (fcvm_keeper_read_description(network->keeper, &description, err) < 0)
		return -EIO;
	network->has_gateway = fcvm_json_flag(description, "has_gateway");
	cJSON_DeleteItemFromObjectCaseSensitive(description, "has_gateway");
	cJSON_ArrayForEach(member, description)
		fcvm_json_set(config, member->string, cJSON_Duplicate(member, true));
	network->details = fcvm_json_get(config, "network");
	if (network->keeper >= 0)
		allow_first_servers(network, origin, name_servers);
	expose_images_ports(network, origin);
	network->has_ports = cJSON_GetArraySize(fcvm_json_get(config, "port_mappings")) > 0;
	return 0;
}

static int check_membership(const struct network *network, const struct fcvm_spec *spec,
			    struct fcvm_error *err)
{
	const struct fcvm_network_spec *wanted = &spec->network;

	if (!is_member(network) && (wanted->address || wanted->aliases.count > 0))
		return fcvm_fail(err, -EINVAL, "--%s needs a network; add --network NAME",
				 wanted->address ? "ip" : "network-alias");
	if (is_member(network) && spec->launch.wants_startup_snapshot)
		return fcvm_fail(err, -EINVAL,
				 "a start in a network depends on the other members, so drop "
				 "--startup-snapshot");
	return 0;
}

int network_compose_identity(struct network *network, const struct fcvm_spec *spec,
			     const struct origin *origin, struct fcvm_error *err)
{
	fcvm_put_number(&network->identity, FCVM_FIELD_MTU,
			(uint64_t)fcvm_json_number(network->details, "mtu"));
	put_resolver(network, &spec->network.resolver);
	/* These two have their source's address, and so its connections to other members hold. */
	if (is_member(network) && (spec->launch.is_held || origin->kind == ORIGIN_SUSPENDED))
		put_peers(network);
	int r = check_membership(network, spec, err)
			?: put_hosts(network, &spec->network.extra_hosts, err);

	return network->identity.failed ? fcvm_fail_memory(err) : r;
}

int network_lend_files(const struct network *network, int dirfd, struct fcvm_error *err)
{
	if (!network->has_gateway)
		return 0;
	FCVM_AUTO_CLOSE int log =
		openat(dirfd, FCVM_NETWORK_LOG, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (log < 0)
		return fcvm_fail_errno(err, "open its " FCVM_NETWORK_LOG);
	FCVM_AUTO_CLOSE int listener = fcvm_socket_listen(dirfd, FCVM_VM_NETWORK_SOCKET);

	if (listener < 0)
		return fcvm_fail_code(err, listener, "make its " FCVM_VM_NETWORK_SOCKET);
	/* A keeper that has failed says why when it is next asked. */
	fcvm_keeper_give(network->keeper, FCVM_KEEPER_FILES,
			 &(struct fcvm_passed_fds){ { log, listener }, 2 });
	return 0;
}

void network_take_ports(struct network *network, struct fcvm_claim *claim, cJSON *config)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };

	if (claim->sockets.count == 0)
		return;
	FCVM_AUTO_FREE char *guests =
		cJSON_PrintUnformatted(fcvm_json_get(claim->ports, "guest_ports"));

	fcvm_buffer_printf(&line, FCVM_KEEPER_PORTS "%s", guests ?: "");
	fcvm_keeper_give(network->keeper, fcvm_buffer_text(&line) ?: "", &claim->sockets);
	fcvm_passed_fds_close(&claim->sockets);
	network->has_ports = true;
	fcvm_json_set(config, "port_mappings",
		      cJSON_DetachItemFromObjectCaseSensitive(claim->ports, "port_mappings"));
	fcvm_json_set(fcvm_json_get(config, "network"), "published",
		      cJSON_DetachItemFromObjectCaseSensitive(claim->ports, "published"));
}

int network_update(struct network *network, cJSON **ret_list, struct fcvm_error *err)
{
	if (!network->has_gateway)
		return fcvm_fail(err, -ENOTSUP, "it runs with no list to change");
	if (!network->has_failed)
		network->has_failed =
			fcvm_keeper_update(network->keeper, ret_list, &network->failure) < 0;
	return network->has_failed ? fcvm_fail(err, -EIO, "%s", network_failure(network)->message)
				   : 0;
}

bool network_has_had_client(struct network *network)
{
	if (!network->has_ports)
		return false;
	int r = fcvm_keeper_ask_clients(network->keeper, &network->failure);

	/* The runner learns of a failure by finding the socket readable. */
	if (r < 0)
		shutdown(network->keeper, SHUT_RD);
	return r != 0;
}

void network_ask(struct network *network, const char *request)
{
	if (network->keeper < 0 || network->has_failed)
		return;
	fcvm_keeper_say(network->keeper, "", request);
	network->has_failed = fcvm_keeper_await(network->keeper, &network->failure) < 0;
}

void network_raise(struct network *network)
{
	network_ask(network, FCVM_KEEPER_UP);
}

void network_watch(struct network *network, struct fcvm_loop *loop)
{
	if (!network->has_failed)
		fcvm_loop_watch(loop, &network->keeper, POLLIN, fcvm_loop_set_flag,
				&network->has_failed);
}

const struct fcvm_error *network_failure(struct network *network)
{
	if (!network->failure.message[0] &&
	    fcvm_keeper_await(network->keeper, &network->failure) == 0)
		fcvm_error_set(&network->failure, "fcvm-net broke the protocol");
	return &network->failure;
}

void network_open_ports(const struct network *network)
{
	if (network->has_ports)
		fcvm_keeper_say(network->keeper, "", FCVM_KEEPER_OPEN);
}

void network_linger(const struct network *network)
{
	if (network->keeper >= 0)
		fcvm_keeper_say(network->keeper, "", FCVM_KEEPER_LINGER);
}

void network_leave(struct network *network)
{
	/* Before it was described, there is no telling whether it has ports. */
	fcvm_keeper_dismiss(&network->keeper, network->has_ports || !network->details);
	fcvm_buffer_free(&network->identity);
}
