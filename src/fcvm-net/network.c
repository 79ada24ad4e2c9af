#include "network.h"

#include "blocklist.h"
#include "control/keeper.h"
#include "core/addresses.h"
#include "core/clock.h"
#include "core/io.h"
#include "namespace.h"
#include "reports.h"
#include "request.h"
#include "unreachable.h"

/* The buffers of a host's socket and of its peer take this much without being read. */
#define SURELY_PASSED_ON (64 * FCVM_KIB)
#define LINGER_MS 5000

static bool is_bridged(void)
{
	return request.mode == MODE_BRIDGED;
}

static unsigned mtu_of(const struct network *network)
{
	return is_bridged() ? network->bridge.mtu : FCVM_ROOTLESS_MTU;
}

static int prepare_on_host(struct network *network, struct fcvm_error *err)
{
	struct fcvm_error ignored;

	fcvm_address_parse(fcvm_json_text(fcvm_json_get(request.earlier, "network"), "host_ip"),
			   &network->lease.earlier, &ignored);
	int r = is_bridged() ? bridge_open(&network->bridge, &network->lease, err)
			     : lease_loopback_address(&network->lease, err);
	if (r == 0 && request_has_gateway())
		r = gateway_start(&network->gateway, err);
	if (r == 0)
		r = slirp_prepare(&network->slirp, mtu_of(network),
				  request.denies_host && request.host_port_count == 0, err);
	if (r == 0 && !request.skips_ports)
		r = ports_bind(&network->ports, &request.mappings,
			       fcvm_json_get(request.earlier, "port_mappings"),
			       &network->lease.address, err);
	return r < 0 ? r : firewall_open(&network->firewall, err);
}

int network_create(struct network *network, struct fcvm_error *err)
{
	if (request.mode == MODE_NONE)
		return namespace_create(err) ?: namespace_add_tap(TAP_DEVICE, err);
	int r = prepare_on_host(network, err);
	if (r == 0 && request_joins_hub())
		r = hub_enter(&network->hub, &request.named, err);
	if (r == 0)
		r = namespace_create(err);
	if (r < 0)
		return r;

	/* It takes longest, so the rest is done while it starts. */
	slirp_release(&network->slirp);
	r = namespace_add_tap(TAP_DEVICE, err)
		    ?: router_open(&network->router, mtu_of(network), err);
	return r == 0 && request_has_gateway() ? gateway_certify(&network->gateway, err) : r;
}

static int open_exceptions(const struct router *router, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list open = { 0 };

	fcvm_list_add(&open, FCVM_RESOLVER_IPV4 ":53");
	fcvm_list_add(&open, "[" FCVM_RESOLVER_IPV6 "]:53");
	request_list_host_destinations(&open);
	return blocklist_open_all(router, &open, err)
		       ?: blocklist_replace(router, 1, &request.destinations,
					    &(struct fcvm_list){ 0 }, err);
}

static int connect_gateway(struct network *network, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int reports = reports_open();

	network->firewall.has_reports = reports >= 0;
	return gateway_listen(&network->gateway, &network->router, err)
		       ?: (reports >= 0
				   ? gateway_give(&network->gateway, EGRESS_PACKETS, reports, err)
				   : 0);
}

static int start_resolver(struct network *network, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int questions = fcvm_take_fd(&network->gateway.questions);

	return resolver_start(
		&network->resolver,
		(struct dns_sources){ request_joins_hub() ? &request.named : NULL, questions },
		&network->router, request.store_capabilities, err);
}

int network_complete(struct network *network, struct fcvm_error *err)
{
	bool has_resolver = request_joins_hub() || request_has_gateway();

	if (request.mode == MODE_NONE)
		return 0;
	int r = router_prepare(&network->router, err) ?: blocklist_apply(&network->router, err);
	if (r == 0)
		r = open_exceptions(&network->router, err);
	if (r == 0 && network->router.has_ipv6) {
		network->unreachable = unreachable_open(&network->router, err);
		r = MIN(network->unreachable, 0);
	}
	if (r == 0 && is_bridged())
		r = bridge_connect(&network->bridge, &network->lease, &network->router,
				   &network->ports, err);
	if (r == 0 && request_has_gateway())
		r = connect_gateway(network, err);
	if (r == 0)
		r = firewall_raise(&network->firewall, &network->lease, &network->ports, err);
	if (r == 0 && has_resolver)
		r = start_resolver(network, err);
	if (r == 0)
		r = slirp_await(&network->slirp, err)
			    ?: router_connect_slirp(&network->router, !is_bridged(), err);
	return r == 0 && has_resolver ? router_introduce_self(&network->router, err) : r;
}

int network_admit(struct network *network, const char *address, struct fcvm_error *err)
{
	struct fcvm_address parsed;

	if (!request_joins_hub() || hub_is_connected(&network->hub) ||
	    fcvm_address_parse(address, &parsed, err) < 0 ||
	    !fcvm_network_contains(&request.named.subnet, &parsed))
		return fcvm_fail(err, -EPROTO, "fcvm-net cannot give the VM the address %.50s",
				 address);
	return firewall_translate_member(&network->firewall, address, err)
		       ?: hub_connect(&network->hub, &request.named, &network->router, address,
				      err);
}

int network_allow(struct network *network, const char *server, struct fcvm_error *err)
{
	struct fcvm_destination destination;

	return destination_parse_server(server, &destination, err)
		       ?: blocklist_open(&network->router, &destination, err);
}

int network_take_files(struct network *network, struct fcvm_passed_fds *files,
		       struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int log = files->fds[0];

	fcvm_close(&network->proposals.listener);
	network->proposals.listener = files->fds[1];
	return gateway_give(&network->gateway, EGRESS_LOG, log, err);
}

int network_update(struct network *network, struct fcvm_error *err)
{
	struct proposals *proposals = &network->proposals;

	if (!proposals->has_list)
		return 0;
	FCVM_AUTO_LIST struct fcvm_list earlier = request.destinations;

	request.limits_egress = true;
	request.destinations = proposals->list;
	*proposals = (struct proposals){ proposals->listener };
	int r = firewall_renew_list(&network->firewall, err)
			?: blocklist_replace(&network->router, network->firewall.list_version,
					     &request.destinations, &earlier, err);

	return r ?: gateway_send_policy(&network->gateway, true, err);
}

/* What the kernel translates does not pass through this process. */
bool network_may_have_had_client(const struct network *network)
{
	for (size_t i = 0; is_bridged() && i < network->ports.count; i++)
		if (bridge_translates(&network->ports.items[i]))
			return true;
	return network->relay.has_had_client;
}

static void describe_named(const struct fcvm_netdir *named, cJSON *details)
{
	fcvm_json_set_text(details, "name", named->name);
	fcvm_json_set_text(details, "id", fcvm_json_text(named->record, "id"));
	fcvm_json_set_text(details, "subnet", fcvm_address_format(&named->subnet).text);
}

cJSON *network_describe(const struct network *network)
{
	struct fcvm_address_text own = fcvm_address_format(&network->lease.address);
	cJSON *description = fcvm_keeper_describe_none();
	cJSON *details = fcvm_json_get(description, "network");

	fcvm_json_set_number(description, "format", FCVM_KEEPER_FORMAT);
	fcvm_json_set_text(description, "network_mode", mode_name(request.mode));
	fcvm_json_set_text(details, "guest_ip", FCVM_GUEST_IPV4);
	fcvm_json_set_text(details, "guest_ipv6",
			   network->router.has_ipv6 ? FCVM_GUEST_IPV6 : NULL);
	fcvm_json_set_text(details, "host_ip", own.text);
	fcvm_json_set_text(details, "loopback_ip", is_bridged() ? NULL : own.text);
	fcvm_json_set_number(details, "mtu", mtu_of(network));
	fcvm_json_set_flag(details, "host_access", request.opens_host);
	fcvm_json_set(details, "host_ports",
		      cJSON_CreateIntArray(request.host_ports, (int)request.host_port_count));
	fcvm_json_set_flag(details, "no_host_access", request.denies_host);
	fcvm_json_set_strings(details, "published", &request.mappings);
	fcvm_json_set_strings(details, "exposed", &request.exposed);
	if (request.named.fd >= 0)
		describe_named(&request.named, details);
	if (request.limits_egress)
		fcvm_json_set_strings(details, "allow_egress", &request.destinations);
	secrets_describe(&request.secrets, details);
	fcvm_json_set_flag(description, "has_gateway", request_has_gateway());
	fcvm_json_set(description, "port_mappings", ports_describe(&network->ports));
	return description;
}

void network_withdraw(struct network *network)
{
	if (network->ports.count > 0)
		bridge_withdraw_ports(&network->bridge);
	ports_close(&network->ports);
	hub_withdraw(&network->hub);
	fcvm_close(&network->proposals.listener);
}

/* slirp4netns may hold data for a slow receiver, and has no way to say so. */
static void let_slirp_finish(const struct network *network)
{
	if (device_bytes_sent(network->router.socket, SLIRP_DEVICE) > SURELY_PASSED_ON)
		fcvm_wait_fd(network->slirp.process.pidfd, POLLIN, fcvm_now_ms() + LINGER_MS);
}

void network_destroy(struct network *network)
{
	resolver_stop(&network->resolver);
	hub_disconnect(&network->hub);
	relay_finish(&network->relay);
	gateway_stop(&network->gateway, network->lingers);
	if (network->lingers)
		let_slirp_finish(network);
	fcvm_child_close(&network->slirp.process);
	/* A socket that is still closing could keep the namespace, and so the pair, for minutes. */
	if (is_bridged() && network->router.socket)
		device_remove(network->router.socket, VETH_DEVICE);
	bridge_close(&network->bridge);
}
