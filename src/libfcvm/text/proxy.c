#include "text/proxy.h"

#include <string.h>

#include "core/addresses.h"
#include "core/buffer.h"
#include "core/variables.h"
#include "text/address.h"
#include "text/env.h"

static const char *const variables[] = {
	"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "ftp_proxy",
	"FTP_PROXY",  "all_proxy",  "ALL_PROXY",   "no_proxy",	  "NO_PROXY",
};

static const char *stand_in_for(const char *host, size_t length)
{
	FCVM_AUTO_FREE char *name = strndup(host, length);
	struct fcvm_address address;
	struct fcvm_error ignored;

	if (name && strcasecmp(name, "localhost") == 0)
		return FCVM_HOST_IPV4;
	if (!name || fcvm_address_parse(name, &address, &ignored) < 0 ||
	    !(fcvm_address_is_loopback(&address) || fcvm_address_is_wildcard(&address)))
		return NULL;
	return address.family == AF_INET ? FCVM_HOST_IPV4 : "[" FCVM_HOST_IPV6 "]";
}

bool fcvm_proxy_rewrite(const char *url, struct fcvm_list *out)
{
	const char *authority = strstr(url, "://") ? strstr(url, "://") + 3 : url;
	const char *at = memrchr(authority, '@', strcspn(authority, "/"));
	const char *host = at ? at + 1 : authority;
	size_t length =
		*host == '[' && strchr(host, ']') ? strcspn(host, "]") + 1 : strcspn(host, ":/");
	const char *stand_in = stand_in_for(host, length);

	if (stand_in)
		fcvm_list_printf(out, "%.*s%s%s", (int)(host - url), url, stand_in, host + length);
	return stand_in != NULL;
}

void fcvm_proxy_pass_on(const struct fcvm_list *given, bool reaches_host, struct fcvm_list *env)
{
	FCVM_AUTO_LIST struct fcvm_list assignments = { 0 };

	for (size_t i = 0; i < FCVM_COUNT(variables); i++) {
		const char *name = variables[i], *value = fcvm_getenv(name);
		FCVM_AUTO_LIST struct fcvm_list rewritten = { 0 };

		if (!value || strcmp(fcvm_env_get(given, name) ?: value, value) != 0)
			continue;
		if (strcasecmp(name, "no_proxy") == 0 || !fcvm_proxy_rewrite(value, &rewritten))
			fcvm_list_printf(&assignments, "%s=%s", name, value);
		else if (reaches_host && rewritten.count > 0)
			fcvm_list_printf(&assignments, "%s=%s", name, rewritten.items[0]);
	}
	fcvm_env_merge(env, &assignments);
}
