#include "network.h"

#include <fcntl.h>
#include <limits.h>

#include "control/keeper.h"
#include "core/addresses.h"
#include "core/frame.h"
#include "core/io.h"
#include "core/variables.h"
#include "options.h"
#include "plan.h"
#include "text/env.h"
#include "text/parse.h"
#include "text/proxy.h"

int network_find_keeper(void)
{
	struct fcvm_error ignored;
	int64_t fd = -1;

	fcvm_parse_number(fcvm_getenv(FCVM_KEEPER_VARIABLE) ?: "", 3, INT_MAX, &fd, &ignored);
	return fcntl((int)fd, F_SETFD, FD_CLOEXEC) == 0 ? (int)fd : -1;
}

/* What was given replaces what a clone's source had. Either ends up in `config` and `given`. */
static void settle(cJSON *config, const char *key, struct fcvm_list *given)
{
	if (given->count == 0)
		fcvm_json_strings(config, key, given);
	fcvm_json_set_strings(config, key, given);
}

static void put_resolver(struct network *network)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer hosts_own = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	if (network->keeper >= 0)
		fcvm_read_file(AT_FDCWD, "/etc/resolv.conf", FCVM_MIB, &hosts_own);
	fcvm_resolver_compose(&options.resolver, fcvm_buffer_text(&hosts_own) ?: "", &text);
	fcvm_put_bytes(&network->identity, FCVM_FIELD_RESOLVER, text.data, text.length);
}

static int put_hosts(struct network *network, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	int r = 0;

	for (size_t i = 0; i < options.extra_hosts.count && r == 0; i++)
		r = fcvm_hosts_add_entry(options.extra_hosts.items[i], &text, err);
	if (network->reaches_host)
		fcvm_buffer_append_text(&text, FCVM_HOST_IPV4
					"\thost.containers.internal host.docker.internal\n");
	fcvm_put_bytes(&network->identity, FCVM_FIELD_HOSTS, text.data, text.length);
	return r;
}

int network_join(struct network *network, cJSON *config, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *description = NULL;
	const cJSON *member;

	if (network->keeper < 0)
		description = fcvm_keeper_describe_none();
	else if (fcvm_keeper_read_description(network->keeper, &description, err) < 0)
		return -EIO;
	cJSON_ArrayForEach(member, description)
		fcvm_json_set(config, member->string, cJSON_Duplicate(member, true));
	settle(config, "dns", &options.resolver.servers);
	settle(config, "dns_search", &options.resolver.search);
	settle(config, "dns_options", &options.resolver.options);
	settle(config, "extra_hosts", &options.extra_hosts);

	const cJSON *details = fcvm_json_get(config, "network");

	network->has_ports = cJSON_GetArraySize(fcvm_json_get(config, "port_mappings")) > 0;
	network->reaches_host = fcvm_json_flag(details, "host_access");
	fcvm_put_number(&network->identity, FCVM_FIELD_MTU,
			(uint64_t)fcvm_json_number(details, "mtu"));
	put_resolver(network);
	int r = put_hosts(network, err);

	return network->identity.failed ? fcvm_fail_memory(err) : r;
}

int network_pass_proxies(struct plan *plan, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list given = { 0 };

	if (plan->network.keeper < 0 || options.proxies == PROXIES_NONE)
		return 0;
	fcvm_env_merge(&given, &options.process.env_from_files);
	fcvm_env_merge(&given, &options.process.env);
	fcvm_proxy_pass_on(&given, plan->network.reaches_host, &plan->process.env);
	return given.failed ? fcvm_fail_memory(err) : 0;
}

bool network_has_had_client(struct network *network)
{
	return network->has_ports;
}

int network_raise(struct network *network)
{
	if (network->keeper < 0)
		return 0;
	fcvm_keeper_say(network->keeper, "", FCVM_KEEPER_UP);
	return fcvm_keeper_await(network->keeper, &network->failure);
}

const struct fcvm_error *network_failure(struct network *network)
{
	if (!network->failure.message[0] &&
	    fcvm_keeper_await(network->keeper, &network->failure) == 0)
		fcvm_error_set(&network->failure, "fcvm-net broke the protocol");
	return &network->failure;
}

void network_open_ports(const struct network *network)
{
	if (network->has_ports)
		fcvm_keeper_say(network->keeper, "", FCVM_KEEPER_OPEN);
}

void network_linger(const struct network *network)
{
	if (network->keeper >= 0)
		fcvm_keeper_say(network->keeper, "", FCVM_KEEPER_LINGER);
}

void network_leave(struct network *network)
{
	/* Before it was described, there is no telling whether it has ports. */
	fcvm_keeper_dismiss(&network->keeper, network->has_ports || network->identity.length == 0);
	fcvm_buffer_free(&network->identity);
}
