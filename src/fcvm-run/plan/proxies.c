#include "proxies.h"

#include <string.h>

#include "cli/report.h"
#include "core/variables.h"
#include "secrets.h"
#include "text/env.h"
#include "text/parse.h"
#include "text/proxy.h"

static const char *const variables[] = {
	"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "ftp_proxy",
	"FTP_PROXY",  "all_proxy",  "ALL_PROXY",   "no_proxy",	  "NO_PROXY",
};

static void pass_proxy(struct network *network, const char *name, const char *url,
		       struct fcvm_list *assignments)
{
	FCVM_CLEANUP(fcvm_proxy_free) struct fcvm_proxy proxy = { 0 };
	struct fcvm_error why;

	if (fcvm_proxy_parse(url, &proxy, &why) < 0) {
		cli_report("the guest does not get %s: %s", name, why.message);
		return;
	}
	if (proxy.is_on_host && !network_may_reach_host(network, proxy.port))
		return;
	if (proxy.address.family != AF_UNSPEC && proxy.port > 0)
		network_allow(network, &proxy.address, proxy.port, "tcp");
	fcvm_list_printf(assignments, "%s=%s", name, proxy.url);
}

static const char *given_value(const struct fcvm_spec *spec, const char *name)
{
	return fcvm_env_get(&spec->process.env, name)
		       ?: fcvm_env_get(&spec->process.env_from_files, name);
}

void proxies_inherit(const struct fcvm_spec *spec, const cJSON *definition,
		     struct fcvm_list *assignments)
{
	FCVM_AUTO_LIST struct fcvm_list earlier = { 0 };

	fcvm_json_strings(definition, "proxies", &earlier);
	for (size_t i = 0; i < FCVM_COUNT(variables); i++) {
		const char *value = fcvm_env_get(&earlier, variables[i]);

		if (value && !given_value(spec, variables[i]))
			fcvm_list_printf(assignments, "%s=%s", variables[i], value);
	}
	assignments->failed |= earlier.failed;
}

void proxies_choose(const struct fcvm_spec *spec, struct network *network, bool has_command,
		    struct fcvm_list *assignments)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer withheld = { 0 };

	if (network->keeper < 0 || spec->network.proxies == FCVM_PROXIES_NONE)
		return;
	for (size_t i = 0; i < FCVM_COUNT(variables); i++) {
		const char *name = variables[i], *value = fcvm_getenv(name);
		const char *given = given_value(spec, name);

		/* `-e NAME` gives the caller's value, and so asks for the password too. */
		if (!value || (given && strcmp(given, value) != 0))
			continue;
		if (strcasecmp(name, "no_proxy") == 0)
			fcvm_list_printf(assignments, "%s=%s", name, value);
		else if (given || spec->network.proxies == FCVM_PROXIES_ALL ||
			 !fcvm_proxy_has_password(value))
			pass_proxy(network, name, value, assignments);
		else
			fcvm_buffer_printf(&withheld, "%s%s", withheld.length ? ", " : "", name);
	}
	/* A clone that is given no command starts nothing that could have had them. */
	if (withheld.length > 0 && has_command)
		cli_report("the guest does not get %s, which would give it a password; "
			   "--http-proxy=true passes that on",
			   fcvm_buffer_text(&withheld) ?: "a proxy variable");
}

void proxies_exempt_secrets(const struct network *network, struct fcvm_list *env)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer hosts = { 0 };
	FCVM_AUTO_LIST struct fcvm_list assignments = { 0 };
	const char *lower = fcvm_env_get(env, "no_proxy"), *upper = fcvm_env_get(env, "NO_PROXY");
	bool has_proxy = false;

	for (size_t i = 0; i < FCVM_COUNT(variables); i++)
		has_proxy = has_proxy || fcvm_env_get(env, variables[i]);
	if (!has_proxy || !secrets_exist(network->details))
		return;
	fcvm_buffer_append_text(&hosts, lower ?: upper ?: "");
	secrets_list_hosts(network->details, &hosts);
	const char *text = fcvm_buffer_text(&hosts) ?: "";

	if (fcvm_after_prefix(text, "*,"))
		return;
	fcvm_list_printf(&assignments, "no_proxy=%s", text + (*text == ','));
	fcvm_list_printf(&assignments, "NO_PROXY=%s", text + (*text == ','));
	fcvm_env_merge(env, &assignments);
}
