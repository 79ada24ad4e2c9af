#include "firewall.h"

#include <search.h>
#include <string.h>

#include "bridge.h"
#include "core/addresses.h"
#include "gateway.h"
#include "hub.h"
#include "namespace.h"
#include "reports.h"
#include "request.h"
#include "slirp.h"

#define TABLE "inet fcvm"
#define TCP_OR_UDP "meta l4proto { tcp, udp }"
#define ANY_PORT TCP_OR_UDP " th dport"

/* The mark of a connection that a new list forbids. */
#define DOOMED "0xffffffff"

int firewall_open(struct firewall *firewall, struct fcvm_error *err)
{
	if (!request.denies_host)
		return 0;
	int r = netlink_open(&firewall->host, err) ?: routes_subscribe(firewall->host, err);
	if (r == 0)
		firewall->news = nl_socket_get_fd(firewall->host);
	return r;
}

static const char *family_of(const struct fcvm_address *address)
{
	return address->family == AF_INET ? "ip" : "ip6";
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void deny_if_local(const struct route *route, void *object)
{
	struct firewall *firewall = object;
	struct fcvm_address_text address = fcvm_address_format(&route->destination);

	/* A local route for everything is a transparent proxy's, for the packets that it marks. */
	if (!route->is_local || route->destination.prefix_length == 0 ||
	    tfind(address.text, &firewall->denied, compare_texts))
		return;
	char *kept = strdup(address.text);

	if (kept && !tsearch(kept, &firewall->denied, compare_texts))
		free(kept);
	fcvm_buffer_printf(&firewall->commands, "add rule " TABLE " host %s daddr %s goto refuse\n",
			   family_of(&route->destination), address.text);
}

static void write_host_chain(struct fcvm_buffer *rules)
{
	fcvm_buffer_append_text(rules, "chain host {\n"
				       "ip daddr " FCVM_RESOLVER_IPV4 " " ANY_PORT " 53 return\n"
				       "ip6 daddr " FCVM_RESOLVER_IPV6 " " ANY_PORT " 53 return\n"
				       "ip daddr " SLIRP_IPV4_NETWORK " goto refuse\n"
				       "ip6 daddr " FCVM_HOST_IPV6_ALIASES " goto refuse\n}\n");
}

/* These look at where a connection leads, and so hold for its packets in both directions. */
static int write_allowed(const struct fcvm_list *texts, struct fcvm_buffer *rules,
			 struct fcvm_error *err)
{
	FCVM_AUTO_DESTINATIONS struct fcvm_destinations list = { 0 };
	int r = fcvm_destinations_parse(texts, &list, err);

	for (size_t i = 0; i < list.count; i++) {
		const struct fcvm_destination *allowed = &list.items[i];

		if (*allowed->name)
			continue;
		fcvm_buffer_printf(rules, "ct original %s daddr %s", family_of(&allowed->network),
				   fcvm_address_format(&allowed->network).text);
		if (allowed->ports.first > 0)
			fcvm_buffer_printf(rules, " " TCP_OR_UDP " ct original proto-dst %u-%u",
					   allowed->ports.first, allowed->ports.last);
		fcvm_buffer_append_text(rules, " goto allow\n");
	}
	return r;
}

static void write_report(const struct firewall *firewall, const char *verdict,
			 struct fcvm_buffer *rules)
{
	if (firewall->has_reports)
		fcvm_buffer_printf(rules,
				   "ct state new limit rate 100/second burst 1000 packets "
				   "log prefix \"%s\" group %d\n",
				   verdict, REPORTS_GROUP);
}

/* The two chains that depend on the list. */
static int write_list(struct firewall *firewall, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list on_host = { 0 };
	struct fcvm_buffer *rules = &firewall->commands;

	fcvm_buffer_append_text(rules, "chain allow {\n");
	write_report(firewall, EGRESS_ALLOWED, rules);
	fcvm_buffer_printf(rules, "ct mark set %u accept\n}\n", ++firewall->list_version);
	fcvm_buffer_printf(rules, "chain limits {\nct mark %u accept\n", firewall->list_version);
	if (request_has_gateway())
		fcvm_buffer_append_text(rules, "ip daddr " FCVM_STAND_INS_IPV4 " goto refuse\n"
					       "ip6 daddr " FCVM_STAND_INS_IPV6 " goto refuse\n");
	request_list_host_destinations(&on_host);
	int r = write_allowed(&on_host, rules, err);

	if (request.denies_host)
		fcvm_buffer_append_text(rules, "ct direction original jump host\n");
	if (r == 0)
		r = write_allowed(&request.destinations, rules, err);
	fcvm_buffer_printf(rules, "goto %s\n}\n", request.limits_egress ? "refuse" : "allow");
	return r;
}

/*
 * A connection is judged by its first packet, and again after each new list. It is refused so that
 * its sender does not wait. A guest that only receives gets one more packet, whose acknowledgement
 * is then refused.
 */
static int write_limits(struct firewall *firewall, struct fcvm_error *err)
{
	struct fcvm_buffer *rules = &firewall->commands;

	fcvm_buffer_append_text(rules, "chain refuse {\n"
				       "meta l4proto tcp ct direction reply ct mark != " DOOMED
				       " ct mark set " DOOMED " accept\n");
	write_report(firewall, EGRESS_REFUSED, rules);
	fcvm_buffer_append_text(rules, "meta l4proto tcp reject with tcp reset\n"
				       "reject with icmpx admin-prohibited\n}\n");
	if (request.denies_host)
		write_host_chain(rules);
	fcvm_buffer_append_text(
		rules, "chain guests { type filter hook forward priority 1\n"
		       "ct mark != 0 goto limits\n"
		       "ct state established,related accept\n"
		       /* Anyone can send to its UDP sockets, and the guest could then answer. */
		       "iifname " SLIRP_DEVICE " drop\n"
		       "iifname " TAP_DEVICE " oifname != " MEMBER_DEVICE " goto limits\n}\n"
		       /* What the name server passes on for it. */
		       "chain queries { type filter hook output priority 1\n"
		       "tcp flags & rst == rst accept\n"
		       "oifname { " SLIRP_DEVICE ", " VETH_DEVICE " } " TCP_OR_UDP
		       " ct direction original goto limits\n}\n");
	return write_list(firewall, err);
}

static void write_stand_ins(struct fcvm_buffer *rules)
{
	fcvm_buffer_printf(rules,
			   "chain names { type nat hook prerouting priority -100\n"
			   "iifname " TAP_DEVICE " ip daddr " FCVM_STAND_INS_IPV4
			   " meta l4proto tcp dnat ip to " FCVM_ROUTER_IPV4 ":%d\n"
			   "iifname " TAP_DEVICE " ip6 daddr " FCVM_STAND_INS_IPV6
			   " meta l4proto tcp dnat ip6 to [" FCVM_ROUTER_IPV6 "]:%d\n}\n",
			   GATEWAY_PORT, GATEWAY_PORT);
}

/* All guests have one address, so each goes by that of its veth device outside. */
static void write_translations(const struct lease *lease, const struct ports *ports,
			       struct fcvm_buffer *rules)
{
	const char *separator = "iifname " VETH_DEVICE " tcp dport {";

	fcvm_buffer_printf(rules,
			   "chain leaving { type nat hook postrouting priority 100\n"
			   "oifname " VETH_DEVICE " snat ip to %s\n}\n"
			   "chain arriving { type nat hook prerouting priority -100\n",
			   fcvm_address_format(&lease->peer).text);
	for (size_t i = 0; i < ports->count; i++) {
		if (bridge_translates(&ports->items[i])) {
			fcvm_buffer_printf(rules, "%s %u", separator, ports->items[i].guest);
			separator = ",";
		}
	}
	if (*separator == ',')
		fcvm_buffer_append_text(rules, " } dnat ip to " FCVM_GUEST_IPV4 "\n");
	fcvm_buffer_append_text(rules, "}\n");
}

/*
 * After a fork or a suspension, a member's connections are first seen in the middle. They may then
 * be silent for as long as any other, which is five days.
 */
static int track_leniently(struct fcvm_error *err)
{
	static const char *const settings[][2] = {
		{ "netfilter/nf_conntrack_tcp_be_liberal", "1" },
		{ "netfilter/nf_conntrack_tcp_timeout_unacknowledged", "432000" },
	};

	return namespace_set_all(settings, FCVM_COUNT(settings), err);
}

int firewall_raise(struct firewall *firewall, const struct lease *lease, const struct ports *ports,
		   struct fcvm_error *err)
{
	bool has_limits = request.denies_host || request.limits_egress || request_has_gateway();
	struct fcvm_buffer *rules = &firewall->commands;

	if (!has_limits && request.mode != MODE_BRIDGED && !request_joins_hub())
		return 0;
	/* What is not tracked is not translated, and would leave with the source that it claims. */
	fcvm_buffer_append_text(rules, "table " TABLE " {\n"
				       "chain tracked { type filter hook forward priority 0\n"
				       "iifname " MEMBER_DEVICE " accept\n"
				       "oifname " MEMBER_DEVICE " accept\n"
				       "ct state invalid,untracked drop\n}\n");
	if (request.mode == MODE_BRIDGED)
		write_translations(lease, ports, rules);
	if (request_has_gateway())
		write_stand_ins(rules);
	int r = has_limits ? write_limits(firewall, err) : 0;

	fcvm_buffer_append_text(rules, "}\n");
	if (r == 0 && firewall->host)
		r = routes_read(firewall->host, deny_if_local, firewall, err);
	if (r == 0)
		r = nft_open(&firewall->nft, err) ?: nft_apply(firewall->nft, rules, err);
	return r == 0 && request_joins_hub() ? track_leniently(err) : r;
}

int firewall_renew_list(struct firewall *firewall, struct fcvm_error *err)
{
	fcvm_buffer_append_text(&firewall->commands, "flush chain " TABLE " limits\n"
						     "flush chain " TABLE " allow\n"
						     "table " TABLE " {\n");
	int r = write_list(firewall, err);

	fcvm_buffer_append_text(&firewall->commands, "}\n");
	return r ?: nft_apply(firewall->nft, &firewall->commands, err);
}

int firewall_translate_member(struct firewall *firewall, const char *address,
			      struct fcvm_error *err)
{
	fcvm_buffer_printf(&firewall->commands,
			   "table " TABLE " {\n"
			   "chain to_members { type nat hook postrouting priority 100\n"
			   "oifname " MEMBER_DEVICE " ip saddr " FCVM_GUEST_IPV4
			   " snat ip to %s\n}\n"
			   "chain from_members { type nat hook prerouting priority -100\n"
			   "iifname " MEMBER_DEVICE " dnat ip to " FCVM_GUEST_IPV4 "\n}\n}\n",
			   address);
	return nft_apply(firewall->nft, &firewall->commands, err);
}

int firewall_update(struct firewall *firewall, struct fcvm_error *err)
{
	return routes_read_news(firewall->host, deny_if_local, firewall, err)
		       ?: nft_apply(firewall->nft, &firewall->commands, err);
}
