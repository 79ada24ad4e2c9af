#include "gateway.h"

#include <string.h>

#include "child/program.h"
#include "control/keeper.h"
#include "core/addresses.h"
#include "core/clock.h"
#include "core/io.h"
#include "namespace.h"
#include "ports.h"
#include "request.h"

#define PROGRAM "fcvm-egress"

/* Less than the runner waits for the keeper, so that the cause is named. */
#define ANSWER_LIMIT_MS 60000

int gateway_lost(struct gateway *gateway, struct fcvm_error *err)
{
	fcvm_child_await_end(&gateway->process);
	fcvm_child_describe_end(&gateway->process, PROGRAM, fcvm_child_kill(&gateway->process),
				err);
	return -EPIPE;
}

static int ask(struct gateway *gateway, const char *order, char **ret_line, struct fcvm_error *err)
{
	int r = fcvm_keeper_say(gateway->orders, "", order)
			?: fcvm_keeper_hear(gateway->orders, fcvm_now_ms() + ANSWER_LIMIT_MS,
					    ret_line);

	if (r == -ETIMEDOUT)
		return fcvm_fail(err, r, PROGRAM " did not answer within %d seconds",
				 ANSWER_LIMIT_MS / 1000);
	return r != 0 ? gateway_lost(gateway, err) : 0;
}

int gateway_send_policy(struct gateway *gateway, bool waits, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *policy = cJSON_CreateObject();
	FCVM_AUTO_LIST struct fcvm_list on_host = { 0 };
	FCVM_AUTO_FREE char *answer = NULL;

	request_list_host_destinations(&on_host);
	fcvm_json_set_flag(policy, "open", !request.limits_egress);
	fcvm_json_set_flag(policy, "no_host_access", request.denies_host);
	fcvm_json_set_strings(policy, "allow_egress", &request.destinations);
	fcvm_json_set_strings(policy, "on_host", &on_host);
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(policy);

	if (!text)
		return fcvm_fail_memory(err);
	if (fcvm_keeper_say(gateway->orders, EGRESS_POLICY, text) < 0)
		return gateway_lost(gateway, err);
	return waits ? ask(gateway, EGRESS_SYNC, &answer, err) : 0;
}

int gateway_start(struct gateway *gateway, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *program = fcvm_find_companion(PROGRAM);
	FCVM_AUTO_CLOSE int values = fcvm_take_fd(&request.secrets.values);
	FCVM_AUTO_CLOSE int questions = fcvm_open_socket_pair(SOCK_SEQPACKET, &gateway->questions);
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	int ends[2];

	if (!program || questions < 0)
		return fcvm_fail_errno(err, "start " PROGRAM);
	int r = fcvm_keeper_pair(ends, err);
	if (r < 0)
		return r;
	FCVM_AUTO_CLOSE int orders = ends[1];
	const struct fcvm_child_plan plan = { &argv, (const int[]){ orders, questions, values },
					      values >= 0 ? 3 : 2 };

	gateway->orders = ends[0];
	fcvm_list_add(&argv, program);
	fcvm_list_printf(&argv, "--keeper-fd=%d", orders);
	fcvm_list_printf(&argv, "--questions-fd=%d", questions);
	if (values >= 0)
		fcvm_list_printf(&argv, "--secrets-fd=%d", values);
	return fcvm_child_start(&gateway->process, &plan, err);
}

int gateway_certify(struct gateway *gateway, struct fcvm_error *err)
{
	struct secrets *secrets = &request.secrets;
	FCVM_AUTO_FREE char *line = NULL;

	if (secrets->specs.count == 0 || secrets->certificate)
		return 0;
	int r = ask(gateway, EGRESS_CERTIFICATE, &line, err);
	FCVM_AUTO_JSON cJSON *string = r == 0 ? cJSON_Parse(line) : NULL;

	if (cJSON_GetStringValue(string))
		secrets->certificate = strdup(cJSON_GetStringValue(string));
	return r < 0 || secrets->certificate ? r : fcvm_fail_memory(err);
}

int gateway_give(struct gateway *gateway, const char *order, int fd, struct fcvm_error *err)
{
	return fcvm_keeper_give(gateway->orders, order, &(struct fcvm_passed_fds){ { fd }, 1 }) < 0
		       ? gateway_lost(gateway, err)
		       : 0;
}

/* The router gets that address only later. Other members of a network cannot call. */
static int listen_at(struct gateway *gateway, const char *text, struct fcvm_error *err)
{
	const struct fcvm_address address = fcvm_network_of(text);
	const union socket_address own = socket_address_of(&address, GATEWAY_PORT);
	FCVM_AUTO_CLOSE int fd =
		socket(address.family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 || setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &(int){ 1 }, sizeof(int)) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, TAP_DEVICE, sizeof(TAP_DEVICE)) < 0 ||
	    bind(fd, &own.any, sizeof(own)) < 0 || listen(fd, SOMAXCONN) < 0)
		return fcvm_fail_errno(err, "listen for the guest's connections to names");
	return gateway_give(gateway, EGRESS_LISTENER, fd, err);
}

int gateway_listen(struct gateway *gateway, const struct router *router, struct fcvm_error *err)
{
	int r = gateway_send_policy(gateway, false, err)
			?: listen_at(gateway, FCVM_ROUTER_IPV4, err);

	return r == 0 && router->has_ipv6 ? listen_at(gateway, FCVM_ROUTER_IPV6, err) : r;
}

void gateway_stop(struct gateway *gateway, bool lingers)
{
	if (lingers)
		fcvm_keeper_say(gateway->orders, "", EGRESS_LINGER);
	fcvm_close(&gateway->orders);
	if (gateway->process.pidfd >= 0)
		fcvm_wait_fd(gateway->process.pidfd, POLLIN, fcvm_now_ms() + EGRESS_LINGER_MS);
	fcvm_child_close(&gateway->process);
}
