#include "ports.h"

#include <fcntl.h>

#define MAX_PLACES 3

/* libnftables uses select(2), so low numbers must stay free for it. */
#define LOWEST_FD 32

/* The port that the kernel picks for the first address may be taken on another. */
#define MAX_PICKS 64

struct places {
	struct fcvm_address items[MAX_PLACES];
	size_t count;
};

union socket_address socket_address_of(const struct fcvm_address *address, uint16_t port)
{
	union socket_address result = { .v6 = { 0 } };

	if (address->family == AF_INET)
		result.v4 = (struct sockaddr_in){ AF_INET, htons(port), address->v4 };
	else
		result.v6 = (struct sockaddr_in6){ AF_INET6, htons(port), 0, address->v6 };
	return result;
}

static int turn_on(int fd, int level, int name)
{
	return setsockopt(fd, level, name, &(int){ 1 }, sizeof(int)) < 0 ? fcvm_errno() : 0;
}

static int set_options(int fd, const struct port *port, bool is_own)
{
	bool is_ipv6 = port->address.family == AF_INET6;
	int r = is_ipv6 ? turn_on(fd, IPPROTO_IPV6, IPV6_V6ONLY) : 0;

	if (r == 0 && is_own)
		r = turn_on(fd, IPPROTO_IP, IP_FREEBIND);
	/* With UDP, SO_REUSEADDR would let two VMs share the port. */
	if (port->type == SOCK_STREAM)
		return r ?: turn_on(fd, SOL_SOCKET, SO_REUSEADDR);
	/* A reply must come from the address that was asked. */
	return r
		       ?: (is_ipv6 ? turn_on(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO)
				   : turn_on(fd, IPPROTO_IP, IP_PKTINFO));
}

/* Fills in `fd`, and `host` if that is 0. */
static int open_port(struct port *port, bool is_own)
{
	union socket_address address = socket_address_of(&port->address, port->host);
	socklen_t size = sizeof(address);
	FCVM_AUTO_CLOSE int fd =
		socket(port->address.family, port->type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 || set_options(fd, port, is_own) < 0 || bind(fd, &address.any, size) < 0 ||
	    (port->type == SOCK_STREAM && listen(fd, SOMAXCONN) < 0) ||
	    getsockname(fd, &address.any, &size) < 0)
		return fcvm_errno();
	port->host = ntohs(address.v4.sin_port);
	port->fd = fcntl(fd, F_DUPFD_CLOEXEC, LOWEST_FD);
	return port->fd < 0 ? fcvm_errno() : 0;
}

static int explain(int code, const struct port *port, struct fcvm_error *err)
{
	struct fcvm_address_text where =
		fcvm_format_endpoint(fcvm_address_format(&port->address).text, port->host);
	const char *protocol = protocol_name(port->type);

	if (code == -EADDRINUSE)
		return fcvm_fail(err, code,
				 "port %u/%s is taken, at %s; choose another, or publish on the "
				 "VM's own address with -p vm:%u:%u/%s",
				 port->host, protocol, where.text, port->host, port->guest,
				 protocol);
	if (code == -EACCES)
		return fcvm_fail(err, code,
				 "only root may listen on %s; choose a higher port, or run `sudo "
				 "sysctl net.ipv4.ip_unprivileged_port_start=%u`",
				 where.text, port->host);
	return fcvm_fail_code(err, code, "listen on %s/%s", where.text, protocol);
}

static struct places places_of(const struct mapping *mapping, const struct fcvm_address *own)
{
	const struct fcvm_address v4 = { AF_INET, .v4 = { htonl(INADDR_LOOPBACK) }, 32 };
	const struct fcvm_address v6 = { AF_INET6, .v6 = IN6ADDR_LOOPBACK_INIT, 128 };

	if (mapping->place == MAPPING_USUAL)
		return (struct places){ { v4, v6, *own }, 3 };
	return (struct places){ { mapping->place == MAPPING_OWN ? *own : mapping->address }, 1 };
}

/* Opens one port at each of its places, or at none. */
static int open_everywhere(struct ports *ports, const struct mapping *mapping,
			   const struct fcvm_address *own, struct port port, struct fcvm_error *err)
{
	struct places places = places_of(mapping, own);
	size_t count_before = ports->count;

	for (size_t i = 0; i < places.count; i++) {
		port.address = places.items[i];
		port.is_alias = i > 0;
		int r = open_port(&port, mapping->place != MAPPING_GIVEN && i == places.count - 1);

		if (r == 0)
			ports->items[ports->count++] = port;
		/* The host may have no IPv6. */
		if (r == 0 || (port.is_alias && (r == -EAFNOSUPPORT || r == -EADDRNOTAVAIL)))
			continue;
		while (ports->count > count_before)
			close(ports->items[--ports->count].fd);
		return explain(r, &port, err);
	}
	return 0;
}

static int publish(struct ports *ports, const struct mapping *mapping,
		   const struct fcvm_address *own, unsigned offset, struct fcvm_error *err)
{
	bool is_any = mapping->host.first == 0, is_range = port_range_length(mapping->guest) > 1;
	unsigned choices = is_any ? MAX_PICKS : is_range ? 1 : port_range_length(mapping->host);
	struct port port = { .type = mapping->type,
			     .guest = (uint16_t)(mapping->guest.first + offset) };
	int r = -EADDRINUSE;

	if (ports->earlier) {
		port.host = (uint16_t)fcvm_json_number(ports->earlier, "host_port");
		ports->earlier = ports->earlier->next;
		r = open_everywhere(ports, mapping, own, port, err);
	}
	for (unsigned i = 0; i < choices && r == -EADDRINUSE; i++) {
		port.host = is_any ? 0 : (uint16_t)(mapping->host.first + offset + i);
		r = open_everywhere(ports, mapping, own, port, err);
	}
	return r;
}

static int bind_mapping(struct ports *ports, const char *text, const struct fcvm_address *own,
			struct fcvm_error *err)
{
	struct mapping mapping;

	int r = mapping_parse(text, &mapping, err);
	if (r != 0)
		return r;
	size_t length = port_range_length(mapping.guest);
	struct port *grown =
		reallocarray(ports->items, ports->count + MAX_PLACES * length, sizeof(*grown));

	if (!grown)
		return fcvm_fail_memory(err);
	ports->items = grown;
	for (unsigned offset = 0; offset < length && r == 0; offset++)
		r = publish(ports, &mapping, own, offset, err);
	return r;
}

int ports_bind(struct ports *ports, const struct fcvm_list *mappings, const cJSON *earlier,
	       const struct fcvm_address *own, struct fcvm_error *err)
{
	int r = 0;

	ports->earlier = cJSON_GetArrayItem(earlier, 0);
	for (size_t i = 0; i < mappings->count && r == 0; i++)
		r = bind_mapping(ports, mappings->items[i], own, err);
	return r;
}

int ports_adopt(struct ports *ports, const cJSON *guests, const struct fcvm_passed_fds *sockets,
		struct fcvm_error *err)
{
	ports->items = calloc(sockets->count, sizeof(*ports->items));
	if (!ports->items)
		return fcvm_fail_memory(err);
	for (; ports->count < sockets->count; ports->count++) {
		struct port *port = &ports->items[ports->count];

		port->fd = sockets->fds[ports->count];
		port->guest = (uint16_t)cJSON_GetNumberValue(
			cJSON_GetArrayItem(guests, (int)ports->count));
		if (getsockopt(port->fd, SOL_SOCKET, SO_TYPE, &port->type,
			       &(socklen_t){ sizeof(port->type) }) < 0)
			return fcvm_fail_errno(err, "take a published port over");
	}
	return 0;
}

static cJSON *describe_port(const struct port *port)
{
	cJSON *mapping = cJSON_CreateObject();

	fcvm_json_set_text(mapping, "host_ip", fcvm_address_format(&port->address).text);
	fcvm_json_set_number(mapping, "host_port", port->host);
	fcvm_json_set_number(mapping, "guest_port", port->guest);
	fcvm_json_set_text(mapping, "proto", protocol_name(port->type));
	return mapping;
}

cJSON *ports_describe(const struct ports *ports)
{
	cJSON *mappings = cJSON_CreateArray();

	for (size_t i = 0; i < ports->count; i++)
		if (!ports->items[i].is_alias)
			fcvm_json_append(mappings, describe_port(&ports->items[i]));
	return mappings;
}

void ports_close(struct ports *ports)
{
	for (size_t i = 0; i < ports->count; i++)
		fcvm_close(&ports->items[i].fd);
}
