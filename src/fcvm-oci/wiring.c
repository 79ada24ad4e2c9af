#include "wiring.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include <netlink/route/link.h>

#include "core/addresses.h"
#include "core/io.h"
#include "fcvm-net/namespace.h"
#include "fcvm-net/nft.h"
#include "fcvm-net/rules.h"
#include "survey.h"

/* The packets that are for the guest have this mark, and this table routes them. */
#define MARK 0xfc
#define TABLE 252

/*
 * To the guest, the namespace is these two. The first is where Docker has its name server, and is
 * the source of what is sent to the loopback here, as by `kubectl port-forward`. The second is the
 * source of the rest, such as what rootless Podman relays, which must not pass for local.
 */
#define LOCAL_END "127.0.0.11"
#define FOREIGN_END "169.254.2.1"

#define DNS_PORT 53

static void free_socket(struct nl_sock **socket)
{
	nl_socket_free(*socket);
}

int wiring_check(struct fcvm_error *err)
{
	struct nft_ctx *nft = NULL;
	int r = nft_open(&nft, err);

	nft_close(nft);
	return r;
}

int wiring_add_tap(struct fcvm_error *err)
{
	return namespace_add_tap(POD_TAP, err);
}

int wiring_take_tap(int pidfd, struct fcvm_error *err)
{
	FCVM_CLEANUP(free_socket) struct nl_sock *here = NULL, *there = NULL;
	FCVM_AUTO_CLOSE int own = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);

	int r = netlink_open(&here, err);
	if (r < 0)
		return r;
	if (own < 0 || setns(pidfd, CLONE_NEWNET) < 0)
		return fcvm_fail_errno(err, "enter its network namespace");
	r = netlink_open(&there, err);
	/* All that follows would happen in a namespace that is about to go. */
	if (setns(own, CLONE_NEWNET) < 0)
		abort();
	/* One may be left of an earlier VM. */
	device_remove(here, POD_TAP);
	return r ?: device_move(there, TAP_DEVICE, own, POD_TAP, err);
}

/* The guest's packets have this namespace's own addresses for a source. */
static int set_kernel_up(bool has_ipv6, struct fcvm_error *err)
{
	static const char *const settings[][2] = {
		{ "ipv4/ip_forward", "1" },
		{ "ipv4/conf/all/rp_filter", "0" },
		{ "ipv4/conf/" POD_TAP "/rp_filter", "0" },
		{ "ipv4/conf/" POD_TAP "/accept_local", "1" },
		{ "ipv4/conf/" POD_TAP "/route_localnet", "1" },
	};

	return namespace_set_all(settings, FCVM_COUNT(settings), err)
		       ?: has_ipv6 ? namespace_set("ipv6/conf/all/forwarding", "1", err)
				   : 0;
}

/* Both ends have one MAC and ask for no neighbour, and so each takes whatever the other sends. */
static int raise_tap(struct nl_sock *socket, const struct survey *survey, struct fcvm_error *err)
{
	struct device tap = device_raise(socket, POD_TAP, survey->mtu, FCVM_GUEST_MAC, err);

	device_stop_asking(&tap);
	device_add_address(&tap, FOREIGN_END "/32");
	device_add_route_to_table(&tap, "0.0.0.0/0", TABLE);
	if (survey->has_ipv6)
		device_add_route_to_table(&tap, "::/0", TABLE);
	return tap.result ?: device_raise(socket, LOOPBACK_DEVICE, 0, NULL, err).result;
}

/* The mark must be looked at before the namespace's own addresses, so their rule moves behind it.
 */
static int set_rules(struct nl_sock *socket, uint8_t family, bool are_wanted,
		     struct fcvm_error *err)
{
	const struct rule usual = { RULE_KERNELS, RT_TABLE_LOCAL, .to.family = family };
	const struct rule moved = { RULE_OWN_ADDRESSES, RT_TABLE_LOCAL, .to.family = family };
	const struct rule marked = { RULE_MARKED, TABLE, .to.family = family, .mark = MARK };

	/* What is missing to remove was left so by an earlier VM, or never made. */
	rule_remove(socket, &marked);
	rule_remove(socket, &moved);
	rule_remove(socket, &usual);
	return netlink_check(are_wanted ? rule_add(socket, &moved) ?: rule_add(socket, &marked)
					: rule_add(socket, &usual),
			     "set", "the routing rules", err);
}

/* Docker's server has ports of its own, and its rules lead there only from within the namespace. */
static void lead_to_name_server(const char *protocol, struct fcvm_buffer *commands)
{
	unsigned port = survey_find_port(protocol, LOCAL_END);

	if (port > 0)
		fcvm_buffer_printf(commands,
				   "iifname " POD_TAP " ip daddr " LOCAL_END
				   " %s dport %d dnat ip to " LOCAL_END ":%u\n",
				   protocol, DNS_PORT, port);
}

/*
 * Only the answers to this namespace's own connections stay here, such as those to Docker's name
 * server, and what finds its neighbours.
 */
static void spell_firewall(struct fcvm_buffer *commands)
{
	fcvm_buffer_printf(commands,
			   "table inet fcvm {\n"
			   "chain inbound { type filter hook prerouting priority mangle\n"
			   "	iifname { " LOOPBACK_DEVICE ", " POD_TAP " } return\n"
			   "	ct mark %1$d return\n"
			   "	icmpv6 type { nd-router-advert, nd-neighbor-solicit, "
			   "nd-neighbor-advert } return\n"
			   "	fib daddr type local meta mark set %1$d\n"
			   "}\n"
			   "chain own { type route hook output priority mangle\n"
			   "	ip daddr { " LOCAL_END ", " FOREIGN_END " } return\n"
			   "	fib daddr type local meta mark set %1$d return\n"
			   "	ct state new ct mark set %1$d\n"
			   "}\n",
			   MARK);
	fcvm_buffer_append_text(
		commands,
		"chain sources { type nat hook postrouting priority srcnat\n"
		"	oifname " POD_TAP " ip saddr 127.0.0.0/8 snat ip to " LOCAL_END "\n"
		"	oifname " POD_TAP " fib saddr type local snat ip to " FOREIGN_END "\n"
		"}\n"
		"chain names { type nat hook prerouting priority dstnat\n");
	lead_to_name_server("udp", commands);
	lead_to_name_server("tcp", commands);
	fcvm_buffer_append_text(commands, "}\n}\n");
}

static int set_firewall(bool is_wanted, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer commands = { 0 };
	struct nft_ctx *nft = NULL;

	fcvm_buffer_append_text(&commands, "table inet fcvm\ndelete table inet fcvm\n");
	if (is_wanted)
		spell_firewall(&commands);
	int r = nft_open(&nft, err) ?: nft_apply(nft, &commands, err);

	nft_close(nft);
	return r;
}

int wiring_connect(struct fcvm_buffer *fields, struct fcvm_error *err)
{
	FCVM_CLEANUP(free_socket) struct nl_sock *socket = NULL;
	struct survey survey = { 0 };

	int r = netlink_open(&socket, err) ?: survey_make(socket, POD_TAP, &survey, fields, err);
	if (r < 0 || survey.mtu == 0)
		return r;
	survey_add_route(LOCAL_END, RT_TABLE_LOCAL, "127.0.0.1", fields);
	survey_add_route(FOREIGN_END, RT_TABLE_MAIN, "0.0.0.0", fields);

	r = set_kernel_up(survey.has_ipv6, err) ?: raise_tap(socket, &survey, err);
	if (r == 0 && survey.has_ipv6)
		r = set_rules(socket, AF_INET6, true, err);
	return r ?: set_rules(socket, AF_INET, true, err) ?: set_firewall(true, err);
}

int wiring_disconnect(struct fcvm_error *err)
{
	FCVM_CLEANUP(free_socket) struct nl_sock *socket = NULL;
	struct fcvm_error ignored;

	int r = netlink_open(&socket, err);
	if (r < 0)
		return r;
	device_remove(socket, POD_TAP);
	/* The kernel may have no IPv6. */
	set_rules(socket, AF_INET6, false, &ignored);
	return set_rules(socket, AF_INET, false, err) ?: set_firewall(false, err);
}
