#include "mapping.h"

#include <string.h>

/* Ends `text` at its last `separator`, and returns what followed, or NULL. */
static char *cut_last(char *text, char separator)
{
	char *found = strrchr(text, separator);

	if (found)
		*found++ = '\0';
	return found;
}

static int parse_place(const char *text, struct mapping *mapping, struct fcvm_error *err)
{
	if (!*text || strcmp(text, "localhost") == 0)
		return 0;
	mapping->place = strcmp(text, "vm") == 0 ? MAPPING_OWN : MAPPING_GIVEN;
	return mapping->place == MAPPING_OWN ? 0 : fcvm_address_parse(text, &mapping->address, err);
}

static int parse_protocol(const char *name, int *ret_type, struct fcvm_error *err)
{
	if (strcasecmp(name, "tcp") != 0 && strcasecmp(name, "udp") != 0)
		return fcvm_fail(err, -EINVAL, "the protocol must be tcp or udp");
	*ret_type = strcasecmp(name, "tcp") == 0 ? SOCK_STREAM : SOCK_DGRAM;
	return 0;
}

static int parse_mapping(char *text, struct mapping *mapping, struct fcvm_error *err)
{
	const char *protocol = cut_last(text, '/') ?: "tcp";
	char *guest = cut_last(text, ':');
	char *host = guest ? cut_last(text, ':') : NULL;
	const char *place = host ? text : "";

	if (parse_protocol(protocol, &mapping->type, err) < 0)
		return -EINVAL;
	if (guest && !host)
		host = text;

	int r = fcvm_port_range_parse(guest ?: text, &mapping->guest, err)
			?: parse_place(place, mapping, err);
	if (r < 0 || !host || !*host || strcmp(host, "0") == 0)
		return r;
	r = fcvm_port_range_parse(host, &mapping->host, err);
	if (r == 0 && port_range_length(mapping->guest) > 1 &&
	    port_range_length(mapping->guest) != port_range_length(mapping->host))
		return fcvm_fail(err, -EINVAL, "the two ranges differ in length");
	return r;
}

int mapping_parse(const char *text, struct mapping *ret, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *copy = strdup(text);
	struct mapping mapping = { MAPPING_USUAL };

	int r = copy ? parse_mapping(copy, &mapping, err) : fcvm_fail_memory(err);
	if (r < 0)
		return fcvm_fail_within(err, r, "\"%.200s\" is not [[ADDRESS:]HOST:]GUEST[/udp]",
					text);
	*ret = mapping;
	return 0;
}

int destination_parse_server(const char *text, struct fcvm_destination *ret, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *copy = strdup(text);

	*ret = (struct fcvm_destination){ 0 };
	if (!copy)
		return fcvm_fail_memory(err);
	const char *protocol = cut_last(copy, '/');
	char *port = cut_last(copy, ':');

	if (!protocol || !port || parse_protocol(protocol, &ret->type, err) < 0 ||
	    fcvm_port_range_parse(port, &ret->ports, err) < 0 ||
	    fcvm_address_parse(copy, &ret->network, err) < 0)
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is not ADDRESS:PORT/PROTOCOL", text);
	return 0;
}
