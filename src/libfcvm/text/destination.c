#include "text/destination.h"

#include <ctype.h>
#include <string.h>

#include "core/addresses.h"
#include "text/parse.h"

#define MAX_LABEL_LENGTH 63

const char *const fcvm_guarded_networks[] = {
	FCVM_HOST_IPV4_ALIASES,
	FCVM_HOST_IPV6_ALIASES,
	"169.254.0.0/16",
	"100.100.100.200", /* Alibaba Cloud's metadata */
	"fd00:ec2::/64",   /* Amazon's */
	"fd20:ce::254",	   /* Google's */
	NULL,
};

bool fcvm_network_is_guarded(const struct fcvm_address *network)
{
	for (const char *const *text = fcvm_guarded_networks; *text; text++) {
		struct fcvm_address whole = fcvm_network_of(*text);

		if (fcvm_network_contains(&whole, network))
			return true;
	}
	return false;
}

bool fcvm_normalize_host(const char *text, size_t length, char ret[FCVM_MAX_HOST_LENGTH + 1])
{
	size_t label = 0;

	length -= length > 0 && text[length - 1] == '.';
	if (length == 0 || length > FCVM_MAX_HOST_LENGTH)
		return false;
	for (size_t i = 0; i < length; i++) {
		unsigned char c = (unsigned char)text[i];

		if (c == '.' && i > label)
			label = i + 1;
		else if (i - label == MAX_LABEL_LENGTH ||
			 !((isascii(c) && isalnum(c)) || c == '-' || c == '_'))
			return false;
		ret[i] = (char)tolower(c);
	}
	ret[length] = '\0';
	return isalpha((unsigned char)ret[label]);
}

int fcvm_port_range_parse(const char *text, struct fcvm_port_range *ret, struct fcvm_error *err)
{
	const char *dash = strrchr(text, '-');
	FCVM_AUTO_FREE char *first_text = strndup(text, dash ? (size_t)(dash - text) : SIZE_MAX);
	int64_t first = 0, last = 0;

	if (!first_text)
		return fcvm_fail_memory(err);
	int r = fcvm_parse_number(first_text, 1, UINT16_MAX, &first, err)
			?: fcvm_parse_number(dash ? dash + 1 : text, first, UINT16_MAX, &last, err);

	*ret = (struct fcvm_port_range){ (uint16_t)first, (uint16_t)last };
	return r;
}

static bool parse_name(const char *text, char *ret_name)
{
	const char *domain = fcvm_after_prefix(text, "*.");
	char normal[FCVM_MAX_HOST_LENGTH + 1] = "*";

	if (strlen(text) > FCVM_MAX_HOST_LENGTH ||
	    (strcmp(text, "*") != 0 &&
	     !fcvm_normalize_host(domain ?: text, strlen(domain ?: text), normal)))
		return false;
	stpcpy(stpcpy(ret_name, domain ? "*." : ""), normal);
	return true;
}

static int parse_place(char *text, struct fcvm_destination *destination, struct fcvm_error *err)
{
	size_t length = strlen(text);

	if (parse_name(text, destination->name))
		return 0;
	for (size_t i = 0; i < length; i++)
		if (!isascii(text[i]))
			return fcvm_fail(err, -EINVAL,
					 "\"%.200s\" is not ASCII; give its xn-- form", text);
	if (length == 0 || (!strchr(text, ':') && strspn(text, "0123456789./") < length))
		return fcvm_fail(err, -EINVAL,
				 "\"%.200s\" is not an address, a network, HOST or *.DOMAIN", text);
	if (text[0] == '[' && text[length - 1] == ']' && strchr(text, '/')) {
		text[length - 1] = '\0';
		text++;
	}
	return fcvm_network_parse(text, &destination->network, err);
}

int fcvm_destination_parse(const char *text, struct fcvm_destination *ret, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *place = strdup(text);

	*ret = (struct fcvm_destination){ 0 };
	if (!place)
		return fcvm_fail_memory(err);
	if (strstr(text, "://"))
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is a URL; give its HOST[:PORT]", text);
	/* Among the colons of IPv6, only one after a bracket or a length starts the ports. */
	const char *address_end = strpbrk(place, "]/");
	char *colon = strrchr(place, ':');

	if (!colon || (address_end ? colon < address_end : colon != strchr(place, ':')))
		return parse_place(place, ret, err);
	*colon = '\0';
	return parse_place(place, ret, err) ?: fcvm_port_range_parse(colon + 1, &ret->ports, err);
}

static int add_item(const char *text, struct fcvm_list *texts, struct fcvm_error *err)
{
	struct fcvm_destination destination;

	if (texts->count >= FCVM_MAX_DESTINATIONS)
		return fcvm_fail(err, -E2BIG, "a VM can have %d destinations at most",
				 FCVM_MAX_DESTINATIONS);
	if (strcmp(text, "none") == 0 || strcmp(text, "all") == 0)
		return fcvm_fail(err, -EINVAL, "\"%s\" is a whole list, and no item of one", text);
	int r = fcvm_destination_parse(text, &destination, err);
	if (r < 0)
		return r;
	if (destination.ports.first > FCVM_LAST_GUARDED_PORT &&
	    fcvm_network_is_guarded(&destination.network))
		return fcvm_fail(
			err, -ERANGE, "port %u of %s cannot be opened alone; use a lower one",
			destination.ports.first, fcvm_address_format(&destination.network).text);
	fcvm_list_add(texts, text);
	return texts->failed ? fcvm_fail_memory(err) : 0;
}

int fcvm_destinations_split(const char *value, struct fcvm_list *texts, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *copy = strdup(strcmp(value, "all") == 0 ? "0.0.0.0/0,::/0" : value);
	int r = copy ? 0 : fcvm_fail_memory(err);

	if (strcmp(value, "none") == 0)
		return 0;
	for (char *rest = copy, *item; r == 0 && (item = strsep(&rest, ","));)
		r = add_item(item + strspn(item, " "), texts, err);
	return r;
}

int fcvm_destinations_parse(const struct fcvm_list *texts, struct fcvm_destinations *ret,
			    struct fcvm_error *err)
{
	FCVM_AUTO_FREE struct fcvm_destination *items = calloc(texts->count + 1, sizeof(*items));
	int r = items && !texts->failed ? 0 : fcvm_fail_memory(err);

	for (size_t i = 0; i < texts->count && r == 0; i++)
		r = fcvm_destination_parse(texts->items[i], &items[i], err);
	if (r == 0)
		*ret = (struct fcvm_destinations){ FCVM_TAKE(items), texts->count };
	return r;
}

void fcvm_destinations_free(struct fcvm_destinations *destinations)
{
	free(destinations->items);
	*destinations = (struct fcvm_destinations){ 0 };
}

bool fcvm_destination_has_port(const struct fcvm_destination *destination, unsigned port)
{
	return destination->ports.first == 0 ||
	       (port >= destination->ports.first && port <= destination->ports.last);
}

bool fcvm_destination_has_name(const struct fcvm_destination *destination, const char *name)
{
	const char *suffix = fcvm_after_prefix(destination->name, "*");

	if (!suffix)
		return *name && strcmp(destination->name, name) == 0;
	return strlen(name) > strlen(suffix) &&
	       strcmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}
