#include "scope.h"

#include <ifaddrs.h>
#include <string.h>

#include "text/destination.h"

static bool lies_in(const struct fcvm_address *address, const char *network)
{
	struct fcvm_address parsed = fcvm_network_of(network);

	return fcvm_network_contains(&parsed, address);
}

static void unwrap(struct fcvm_address *address)
{
	static const struct {
		const char *network;
		size_t offset;
	} wrappers[] = {
		{ "::ffff:0:0/96", 12 }, /* mapped */
		{ "64:ff9b::/96", 12 },	 /* NAT64 */
		{ "2002::/16", 2 },	 /* 6to4 */
	};
	struct fcvm_address inner = { AF_INET, .prefix_length = 32 };

	for (size_t i = 0; i < FCVM_COUNT(wrappers); i++) {
		if (lies_in(address, wrappers[i].network)) {
			memcpy(&inner.v4, &address->v6.s6_addr[wrappers[i].offset],
			       sizeof(inner.v4));
			*address = inner;
		}
	}
}

/* True if in doubt. */
static bool is_hosts_own(const struct fcvm_address *address)
{
	struct ifaddrs *devices;
	bool is_own = false;

	if (getifaddrs(&devices) < 0)
		return true;
	for (const struct ifaddrs *device = devices; device && !is_own; device = device->ifa_next) {
		struct fcvm_address own = fcvm_address_of_socket(device->ifa_addr);

		is_own = fcvm_network_contains(&own, address);
	}
	freeifaddrs(devices);
	return is_own;
}

enum scope scope_of(struct fcvm_address *address)
{
	/* The first that holds it counts. */
	static const struct {
		const char *network;
		enum scope scope;
	} blocks[] = {
		{ "0.0.0.0/8", SCOPE_NONE },
		{ "10.0.0.0/8", SCOPE_PRIVATE },
		{ "100.64.0.0/10", SCOPE_PRIVATE },
		{ "172.16.0.0/12", SCOPE_PRIVATE },
		{ "192.0.0.0/24", SCOPE_PRIVATE },
		{ "192.168.0.0/16", SCOPE_PRIVATE },
		{ "198.18.0.0/15", SCOPE_PRIVATE },
		{ "224.0.0.0/4", SCOPE_NONE },
		{ "240.0.0.0/4", SCOPE_PRIVATE },
		{ "168.63.129.16", SCOPE_PRIVATE /* Azure's */ },
		{ "0.0.0.0/0", SCOPE_PUBLIC },
		{ "2000::/3", SCOPE_PUBLIC },
		{ "::/64", SCOPE_NONE },
		{ "fe80::/10", SCOPE_NONE },
		{ "ff00::/8", SCOPE_NONE },
		{ "::/0", SCOPE_PRIVATE },
	};
	size_t i = 0;

	unwrap(address);
	if (fcvm_address_is_loopback(address))
		return SCOPE_LOOPBACK;
	if (fcvm_network_is_guarded(address))
		return SCOPE_GUARDED;
	while (i < FCVM_COUNT(blocks) && !lies_in(address, blocks[i].network))
		i++;
	if (i == FCVM_COUNT(blocks) || blocks[i].scope == SCOPE_NONE)
		return SCOPE_NONE;
	return is_hosts_own(address) ? SCOPE_HOST : blocks[i].scope;
}
