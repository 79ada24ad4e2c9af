#include "text/address.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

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
		network.prefix_length = (uint8_t)length;
	for (unsigned bit = network.prefix_length; bit < bit_count(&network); bit++)
		network.v6.s6_addr[bit / 8] &= (uint8_t) ~(0x80U >> (bit % 8));
	*ret = network;
	return 0;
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
