#include "text/address.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "core/addresses.h"
#include "text/parse.h"

static uint8_t bit_count(const struct fcvm_address *address)
{
	return address->family == AF_INET ? 32 : 128;
}

static bool parse_bytes(const char *text, size_t length, struct fcvm_address *ret)
{
	bool has_brackets = length >= 2 && text[0] == '[' && text[length - 1] == ']';
	struct fcvm_address address = { .v6 = IN6ADDR_ANY_INIT };
	char bare[INET6_ADDRSTRLEN] = "";

	length -= has_brackets ? 2 : 0;
	if (length >= sizeof(bare))
		return false;
	memcpy(bare, text + has_brackets, length);
	address.family = has_brackets || strchr(bare, ':') ? AF_INET6 : AF_INET;
	address.prefix_length = bit_count(&address);
	if (inet_pton(address.family, bare, &address.v6) != 1)
		return false;
	*ret = address;
	return true;
}

int fcvm_address_parse(const char *text, struct fcvm_address *ret, struct fcvm_error *err)
{
	if (!parse_bytes(text, strlen(text), ret))
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is not an IP address", text);
	return 0;
}

static void shorten(struct fcvm_address *network, uint8_t prefix_length)
{
	network->prefix_length = prefix_length;
	for (unsigned bit = prefix_length; bit < bit_count(network); bit++)
		network->v6.s6_addr[bit / 8] &= (uint8_t) ~(0x80U >> (bit % 8));
}

int fcvm_network_parse(const char *text, struct fcvm_address *ret, struct fcvm_error *err)
{
	const char *slash = strchrnul(text, '/');
	struct fcvm_address network;
	int64_t length = -1;

	if (!parse_bytes(text, (size_t)(slash - text), &network) ||
	    (*slash && fcvm_parse_number(slash + 1, 0, bit_count(&network), &length, err) < 0))
		return fcvm_fail(
			err, -EINVAL,
			"\"%.200s\" is not an IP address, or a network such as 10.1.0.0/16", text);
	if (length >= 0)
		shorten(&network, (uint8_t)length);
	*ret = network;
	return 0;
}

struct fcvm_address fcvm_network_of(const char *text)
{
	struct fcvm_address network = { 0 };
	struct fcvm_error ignored;

	fcvm_network_parse(text, &network, &ignored);
	return network;
}

struct fcvm_address_text fcvm_address_format(const struct fcvm_address *address)
{
	struct fcvm_address_text formatted = { "" };

	inet_ntop(address->family, &address->v6, formatted.text, INET6_ADDRSTRLEN);
	if (address->prefix_length < bit_count(address))
		snprintf(strchr(formatted.text, '\0'), 8, "/%u", address->prefix_length);
	return formatted;
}

struct fcvm_address_text fcvm_format_endpoint(const char *address, unsigned port)
{
	struct fcvm_address_text formatted;

	snprintf(formatted.text, sizeof(formatted.text), strchr(address, ':') ? "[%s]:%u" : "%s:%u",
		 address, port);
	return formatted;
}

struct fcvm_address fcvm_address_of_socket(const struct sockaddr *address)
{
	const struct sockaddr_in6 *v6 = (const void *)address;
	const struct sockaddr_in *v4 = (const void *)address;

	if (address && address->sa_family == AF_INET)
		return (struct fcvm_address){ AF_INET, .v4 = v4->sin_addr, 32 };
	if (address && address->sa_family == AF_INET6)
		return (struct fcvm_address){ AF_INET6, .v6 = v6->sin6_addr, 128 };
	return (struct fcvm_address){ AF_UNSPEC };
}

bool fcvm_network_contains(const struct fcvm_address *network, const struct fcvm_address *part)
{
	struct fcvm_address start = *part;

	if (part->family != network->family || part->prefix_length < network->prefix_length)
		return false;
	shorten(&start, network->prefix_length);
	return memcmp(&start.v6, &network->v6, bit_count(network) / 8) == 0;
}

bool fcvm_address_is_loopback(const struct fcvm_address *address)
{
	return address->family == AF_INET ? ntohl(address->v4.s_addr) >> 24 == IN_LOOPBACKNET
					  : IN6_IS_ADDR_LOOPBACK(&address->v6);
}

bool fcvm_address_is_wildcard(const struct fcvm_address *address)
{
	return address->family == AF_INET ? address->v4.s_addr == INADDR_ANY
					  : IN6_IS_ADDR_UNSPECIFIED(&address->v6);
}

int fcvm_address_for_guest(struct fcvm_address *address, struct fcvm_error *err)
{
	bool is_ipv4 = address->family == AF_INET, is_loopback = fcvm_address_is_loopback(address);

	if (!is_loopback && !fcvm_address_is_wildcard(address))
		return 0;
	if (is_ipv4 && is_loopback && address->v4.s_addr != htonl(INADDR_LOOPBACK))
		return fcvm_fail(err, -EADDRNOTAVAIL,
				 "of the host's loopback a guest can reach 127.0.0.1 and ::1, and "
				 "not %s",
				 fcvm_address_format(address).text);
	return fcvm_address_parse(is_ipv4 ? FCVM_HOST_IPV4 : FCVM_HOST_IPV6, address, err) ?: 1;
}
