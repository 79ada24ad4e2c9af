#include "lease.h"

#include <stdio.h>
#include <string.h>
#include <sys/un.h>

#include "core/buffer.h"
#include "text/env.h"

#define USUAL_POOL "172.30.0.0/16"
#define POOL_VARIABLE "FCVM_BRIDGE_SUBNET"
#define SUBNET_SIZE 4

/* A wider route is a way out, such as a VPN's 128.0.0.0/1, and not a subnet. */
#define WIDEST_SUBNET 8

struct span {
	uint32_t first, last;
};

static struct fcvm_address ipv4(uint32_t number)
{
	return (struct fcvm_address){ AF_INET, .v4 = { htonl(number) }, .prefix_length = 32 };
}

/* Returns 1 if the address is now ours, and 0 if it is another's. */
static int claim(struct lease *lease, uint32_t number, struct fcvm_error *err)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };

	lease->address = ipv4(number);
	int length = snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "fcvm/address/%s",
			      fcvm_address_format(&lease->address).text);

	if (lease->fd < 0)
		lease->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (lease->fd >= 0 && bind(lease->fd, (struct sockaddr *)&name,
				   (socklen_t)(sizeof(name.sun_family) + 1 + (size_t)length)) == 0)
		return 1;
	return errno == EADDRINUSE ? 0 : fcvm_fail_errno(err, "claim an address for the VM");
}

/* Debian's name for the machine itself, and where Docker and systemd have their resolvers. */
static bool is_spoken_for(uint32_t number)
{
	uint32_t low = number & 0xffff, last = number & 0xff;

	return last == 0 || last == 255 || low >> 8 == 1 || low == 11 || low == 53 || low == 54;
}

int lease_loopback_address(struct lease *lease, struct fcvm_error *err)
{
	uint32_t earlier = ntohl(lease->earlier.v4.s_addr);
	int r = earlier >> 24 == IN_LOOPBACKNET ? claim(lease, earlier, err) : 0;

	for (uint32_t number = INADDR_LOOPBACK + 1; r == 0 && (number & 0xffff); number++)
		r = is_spoken_for(number) ? 0 : claim(lease, number, err);
	return r == 0 ? fcvm_fail(err, -EADDRINUSE, "all of 127.0.0.0/16 is taken") : MIN(r, 0);
}

static struct span span_of(const struct fcvm_address *network)
{
	uint32_t first = ntohl(network->v4.s_addr);

	return (struct span){ first, first | (uint32_t)(0xffffffffULL >> network->prefix_length) };
}

static void note_use(const struct route *route, void *used)
{
	if (route->destination.family == AF_INET &&
	    route->destination.prefix_length >= WIDEST_SUBNET) {
		struct span span = span_of(&route->destination);

		fcvm_buffer_append(used, &span, sizeof(span));
	}
}

/* The end of a span that the subnet at `first` overlaps, or 0. */
static uint32_t used_until(const struct fcvm_buffer *used, uint32_t first)
{
	const struct span *spans = (const void *)used->data;

	for (size_t i = 0; i < used->length / sizeof(*spans); i++)
		if (spans[i].first < first + SUBNET_SIZE && spans[i].last >= first)
			return spans[i].last;
	return 0;
}

static int read_pool(const char *text, struct span *ret_pool, struct fcvm_error *err)
{
	struct fcvm_address network;

	if (fcvm_network_parse(text, &network, err) < 0 || network.family != AF_INET ||
	    network.prefix_length < WIDEST_SUBNET || network.prefix_length > 30)
		return fcvm_fail(err, -EINVAL,
				 POOL_VARIABLE ": \"%.200s\" is not an IPv4 network from /8 to /30",
				 text);
	*ret_pool = span_of(&network);
	return 0;
}

static int claim_subnet(struct lease *lease, uint32_t first, struct fcvm_error *err)
{
	int r = claim(lease, first + 1, err);

	lease->peer = ipv4(first + 2);
	snprintf(lease->device, sizeof(lease->device), VETH_PREFIX "%08x", first + 1);
	/* The kernel takes a while to remove the last holder's device. */
	if (r > 0 && if_nametoindex(lease->device) != 0) {
		fcvm_close(&lease->fd);
		return 0;
	}
	return r;
}

int lease_subnet(struct lease *lease, struct nl_sock *host, struct fcvm_error *err)
{
	const char *text = fcvm_getenv(POOL_VARIABLE) ?: USUAL_POOL;
	FCVM_AUTO_BUFFER struct fcvm_buffer used = { 0 };
	struct span pool = { 0 };

	int r = read_pool(text, &pool, err) ?: routes_read(host, note_use, &used, err);
	if (used.failed)
		return fcvm_fail_memory(err);
	uint32_t earlier = ntohl(lease->earlier.v4.s_addr) / SUBNET_SIZE * SUBNET_SIZE;

	if (r == 0 && earlier >= pool.first && earlier < pool.last && !used_until(&used, earlier))
		r = claim_subnet(lease, earlier, err);
	for (uint64_t first = pool.first; r == 0 && first < pool.last; first += SUBNET_SIZE) {
		uint32_t last_used = used_until(&used, (uint32_t)first);

		if (last_used)
			first = last_used - last_used % SUBNET_SIZE;
		else
			r = claim_subnet(lease, (uint32_t)first, err);
	}
	if (r == 0)
		return fcvm_fail(err, -EADDRINUSE,
				 "all of %s is in use; set " POOL_VARIABLE " to a free network",
				 text);
	return MIN(r, 0);
}
