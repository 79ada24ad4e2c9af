#include "resolver.h"

#include <string.h>
#include <sys/wait.h>

#include "confine/confine.h"
#include "control/keeper.h"
#include "core/io.h"
#include "namespace.h"
#include "ports.h"
#include "queries.h"
#include "rules.h"

/* Any that the kernel has no use for. In it, every address is the router's own. */
#define TABLE 101

static int divert(const struct router *router, sa_family_t family, struct fcvm_error *err)
{
	struct device loopback = device_loopback(router->socket, err);
	struct rule rule = { RULE_QUERIES,
			     TABLE,
			     .device = TAP_DEVICE,
			     .to.family = family,
			     .protocol = IPPROTO_UDP,
			     .ports = { NS_DEFAULTPORT, NS_DEFAULTPORT } };

	device_add_local_route(&loopback, family == AF_INET ? "0.0.0.0/0" : "::/0", TABLE);
	int r = rule_add(router->socket, &rule);

	rule.protocol = IPPROTO_TCP;
	return loopback.result
		       ?: netlink_check(r ?: rule_add(router->socket, &rule), "add",
					"the VM's routing rules", err);
}

static int turn_on(int fd, int level, int option)
{
	return setsockopt(fd, level, option, &(int){ 1 }, sizeof(int));
}

/* It answers under any address, and only to the guest. */
static int listen_for_queries(sa_family_t family, int type, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const union socket_address any = socket_address_of(
		&(struct fcvm_address){ family, .v6 = IN6ADDR_ANY_INIT }, NS_DEFAULTPORT);

	int r = family == AF_INET ? turn_on(fd, IPPROTO_IP, IP_TRANSPARENT) |
					    turn_on(fd, IPPROTO_IP, IP_PKTINFO)
				  : turn_on(fd, IPPROTO_IPV6, IPV6_TRANSPARENT) |
					    turn_on(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO) |
					    turn_on(fd, IPPROTO_IPV6, IPV6_V6ONLY);
	if (fd < 0 || r < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, TAP_DEVICE, sizeof(TAP_DEVICE)) < 0 ||
	    bind(fd, &any.any, sizeof(any)) < 0 ||
	    (type == SOCK_STREAM && listen(fd, SOMAXCONN) < 0))
		return fcvm_fail_errno(err, "listen for the guest's DNS queries");
	return fcvm_take_fd(&fd);
}

static int open_family(const struct router *router, sa_family_t family,
		       struct query_sockets *sockets, struct fcvm_error *err)
{
	sockets->datagrams = listen_for_queries(family, SOCK_DGRAM, err);
	sockets->streams = listen_for_queries(family, SOCK_STREAM, err);
	return sockets->datagrams < 0 || sockets->streams < 0 ? -EIO : divert(router, family, err);
}

static void close_sockets(struct query_sockets (*sockets)[QUERY_FAMILIES])
{
	for (size_t i = 0; i < QUERY_FAMILIES; i++) {
		fcvm_close(&(*sockets)[i].datagrams);
		fcvm_close(&(*sockets)[i].streams);
	}
}

static _Noreturn void run(const struct dns_sources *sources, const struct query_sockets *sockets,
			  uint64_t capabilities, int keeper)
{
	const int kept[] = { keeper,
			     sources->network ? sources->network->fd : -1,
			     sources->gateway,
			     sockets[0].datagrams,
			     sockets[0].streams,
			     sockets[1].datagrams,
			     sockets[1].streams };
	struct fcvm_error err;

	fcvm_close_strays(kept, FCVM_COUNT(kept));
	struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_NOBODY);

	if (sources->network)
		fcvm_view_add(&view, sources->network->fd, "", FCVM_MAY_READ);
	int r = fcvm_confine(&view, &fcvm_filter_resolver, capabilities, &err);

	fcvm_view_close(&view);
	if (r < 0 || queries_serve(sources, sockets, keeper, &err) < 0)
		fcvm_keeper_say(keeper, "", err.message);
	_exit(EXIT_SUCCESS);
}

/* A member may be a name server itself. */
static int spare_members(const struct fcvm_netdir *network, const struct router *router,
			 struct fcvm_error *err)
{
	const struct rule rule = { RULE_MEMBERS, RT_TABLE_MAIN, .device = TAP_DEVICE,
				   .to = network->subnet };

	return netlink_check(rule_add(router->socket, &rule), "add", "the VM's routing rules", err);
}

int resolver_start(struct resolver *resolver, struct dns_sources sources,
		   const struct router *router, uint64_t capabilities, struct fcvm_error *err)
{
	FCVM_CLEANUP(close_sockets)
	struct query_sockets sockets[QUERY_FAMILIES] = { { -1, -1 }, { -1, -1 } };

	int r = sources.network ? spare_members(sources.network, router, err) : 0;
	if (r == 0)
		r = open_family(router, AF_INET, &sockets[0], err);
	if (r == 0 && router->has_ipv6)
		r = open_family(router, AF_INET6, &sockets[1], err);
	if (r < 0)
		return r;
	FCVM_AUTO_CLOSE int theirs = fcvm_open_socket_pair(SOCK_STREAM, &resolver->fd);

	resolver->pid = theirs < 0 ? -1 : fork();
	if (resolver->pid == 0)
		run(&sources, sockets, capabilities, theirs);
	return resolver->pid < 0 ? fcvm_fail_errno(err, "start the VM's name server") : 0;
}

int resolver_lost(const struct resolver *resolver, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *why = NULL;

	if (fcvm_keeper_hear(resolver->fd, 0, &why) < 0)
		return fcvm_fail(err, -EPIPE,
				 "fcvm-net, which was the VM's name server, was killed");
	return fcvm_fail(err, -EPIPE, "the VM's name server failed: %.200s", why);
}

void resolver_stop(struct resolver *resolver)
{
	fcvm_close(&resolver->fd);
	if (resolver->pid > 0)
		waitpid(resolver->pid, NULL, 0);
}
