#include "text/proxy.h"

#include <stdio.h>
#include <string.h>

#include "core/addresses.h"
#include "text/parse.h"

/* `rest` is what follows the host's name. */
static uint16_t port_of(const char *url, const char *rest)
{
	struct fcvm_error ignored;
	int64_t port = 0;

	if (*rest != ':')
		return strncasecmp(url, "socks", 5) == 0    ? 1080
		       : strncasecmp(url, "https:", 6) == 0 ? 443
							    : 80;
	FCVM_AUTO_FREE char *digits = strndup(rest + 1, strcspn(rest + 1, "/"));

	fcvm_parse_number(digits ?: "", 1, UINT16_MAX, &port, &ignored);
	return (uint16_t)port;
}

int fcvm_proxy_parse(const char *url, struct fcvm_proxy *ret, struct fcvm_error *err)
{
	const char *authority = strstr(url, "://") ? strstr(url, "://") + 3 : url;
	const char *at = strrchr(authority, '@'), *host = at ? at + 1 : authority;
	size_t length =
		*host == '[' && strchr(host, ']') ? strcspn(host, "]") + 1 : strcspn(host, ":/");
	FCVM_AUTO_FREE char *name = strndup(host, length);
	struct fcvm_proxy proxy = { .port = port_of(url, host + length) };
	int r = 0;

	if (!name)
		return fcvm_fail_memory(err);
	if (fcvm_address_parse(strcasecmp(name, "localhost") == 0 ? "127.0.0.1" : name,
			       &proxy.address, err) == 0)
		r = fcvm_address_for_guest(&proxy.address, err);
	if (r < 0)
		return r;
	proxy.is_on_host = r > 0;
	const char *stand_in =
		proxy.address.family == AF_INET ? FCVM_HOST_IPV4 : "[" FCVM_HOST_IPV6 "]";

	if (asprintf(&proxy.url, "%.*s%s%s", (int)(host - url), url,
		     proxy.is_on_host ? stand_in : name, host + length) < 0)
		return fcvm_fail_memory(err);
	*ret = proxy;
	return 0;
}

void fcvm_proxy_free(struct fcvm_proxy *proxy)
{
	free(FCVM_TAKE(proxy->url));
}

/* Anywhere, since people leave a slash in a password as it is. */
bool fcvm_proxy_has_password(const char *url)
{
	return strchr(url, '@') != NULL;
}
