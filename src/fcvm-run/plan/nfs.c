#include "nfs.h"

#include <stdio.h>
#include <string.h>

#include "core/addresses.h"
#include "store/guest.h"

#define NFS_PORT 2049

struct server {
	struct fcvm_address address; /* as the guest knows it */
	unsigned port;
	const char *path;
	bool is_host;
};

static int parse_server(const struct fcvm_mount *mount, struct server *server,
			struct fcvm_error *err)
{
	const char *end = strstr(mount->source, ":/");
	struct fcvm_address_text address;

	*server = (struct server){ .port = (unsigned)mount->port ?: NFS_PORT, .path = end + 1 };
	snprintf(address.text, sizeof(address.text), "%.*s", (int)(end - mount->source),
		 mount->source);
	if (fcvm_address_parse(address.text, &server->address, err) < 0)
		return fcvm_fail(err, -EINVAL, "%.200s does not start with an address",
				 mount->source);
	int r = fcvm_address_for_guest(&server->address, err);

	server->is_host = r > 0;
	return MIN(r, 0);
}

int nfs_prepare(const struct fcvm_mount *mount, const struct mount_context *context,
		struct fcvm_error *err)
{
	struct server server;

	/* No snapshot is taken of a VM with such a mount, and a forged one must open no port. */
	if (origin_is_clone(context->origin))
		return fcvm_fail(err, -ENOTSUP, "a clone cannot mount NFS");
	int r = parse_server(mount, &server, err);
	if (r < 0)
		return r;
	if (context->network->keeper < 0)
		return fcvm_fail(err, -ENETDOWN, "NFS needs a network, and this VM has none");
	if (server.is_host && !network_may_reach_host(context->network, server.port))
		return fcvm_fail(err, -ENETUNREACH,
				 "its server is on the host, which this VM may not reach; add "
				 "--host-port %u",
				 server.port);
	network_allow(context->network, &server.address, server.port, "tcp");
	context->machine->has_nfs = true;
	return fcvm_guest_check_driver(context->guest, "nfs", "NFS", "nfsv4", err);
}

void nfs_fill_order(const struct fcvm_mount *mount, struct fcvm_mount_order *order)
{
	struct fcvm_error ignored;
	struct server server;

	parse_server(mount, &server, &ignored);
	struct fcvm_address_text address = fcvm_address_format(&server.address);
	bool is_ipv6 = server.address.family == AF_INET6;

	order->kind = FCVM_ORDER_NFS;
	snprintf(order->source, sizeof(order->source), is_ipv6 ? "[%s]:%s" : "%s:%s", address.text,
		 server.path);
	snprintf(order->options, sizeof(order->options), "addr=%s,port=%u,proto=%s,clientaddr=%s",
		 address.text, server.port, is_ipv6 ? "tcp6" : "tcp",
		 is_ipv6 ? FCVM_GUEST_IPV6 : FCVM_GUEST_IPV4);
}
