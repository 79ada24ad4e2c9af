#include "nfs.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "core/addresses.h"
#include "store/guest.h"

#define NFS_PORT 2049

struct server {
	char address[INET6_ADDRSTRLEN];
	const char *path;
	bool is_ipv6, is_host;
};

/* False unless it is ADDRESS:/PATH. The host's loopback becomes the address that stands for it. */
static bool parse_server(const char *source, struct server *server)
{
	const char *end = strstr(source, ":/");
	int brackets = source[0] == '[' && end[-1] == ']';
	struct in6_addr bytes;

	*server = (struct server){ .path = end + 1 };
	snprintf(server->address, sizeof(server->address), "%.*s",
		 (int)(end - source) - 2 * brackets, source + brackets);
	server->is_ipv6 = strchr(server->address, ':');
	if (inet_pton(server->is_ipv6 ? AF_INET6 : AF_INET, server->address, &bytes) != 1)
		return false;
	server->is_host =
		server->is_ipv6 ? IN6_IS_ADDR_LOOPBACK(&bytes) : bytes.s6_addr[0] == IN_LOOPBACKNET;
	if (server->is_host)
		snprintf(server->address, sizeof(server->address), "%s",
			 server->is_ipv6 ? FCVM_HOST_IPV6 : FCVM_HOST_IPV4);
	return true;
}

int nfs_check(struct plan *plan, const struct fcvm_mount *mount, struct fcvm_error *err)
{
	struct server server;

	if (!parse_server(mount->source, &server))
		return fcvm_fail(err, -EINVAL, "%.200s does not start with an address",
				 mount->source);
	if (plan->network.keeper < 0)
		return fcvm_fail(err, -ENETDOWN, "NFS needs a network, and this VM has none");
	if (server.is_host && !plan->network.reaches_host)
		return fcvm_fail(err, -ENETUNREACH,
				 "its server is on the host, which this VM may not reach");
	plan->machine.has_nfs = true;
	return fcvm_guest_check_driver(&plan->kernel.guest, "nfs", "NFS", "nfsv4", err);
}

void nfs_fill_order(const struct fcvm_mount *mount, struct fcvm_mount_order *order)
{
	struct server server;

	parse_server(mount->source, &server);
	order->kind = FCVM_ORDER_NFS;
	snprintf(order->source, sizeof(order->source), server.is_ipv6 ? "[%s]:%s" : "%s:%s",
		 server.address, server.path);
	snprintf(order->options, sizeof(order->options), "addr=%s,port=%d,proto=%s,clientaddr=%s",
		 server.address, (int)mount->port ?: NFS_PORT, server.is_ipv6 ? "tcp6" : "tcp",
		 server.is_ipv6 ? FCVM_GUEST_IPV6 : FCVM_GUEST_IPV4);
}
