#include "keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>

#include "cli/process.h"
#include "confine/confine.h"
#include "control/keeper.h"
#include "core/clock.h"
#include "core/io.h"
#include "network.h"
#include "request.h"
#include "text/parse.h"
#include "unreachable.h"

#define REQUEST_LIMIT_MS 10000

struct keeper {
	int fd;
	struct network network;
	bool is_up, is_dismissed;
};

/* Whoever started the VM may be waiting for its streams to close, and may press Ctrl-C. */
static void leave_caller(int kept)
{
	fcvm_close_strays((int[]){ kept, request.named.fd, request.secrets.values }, 3);
	cli_close_streams();
	cli_allow_many_files();
	setsid();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
}

static int announce(const struct keeper *keeper, struct fcvm_error *err)
{
	fcvm_keeper_say(keeper->fd, "", FCVM_KEEPER_OK);
	if (request.mode == MODE_NONE)
		return 0;
	FCVM_AUTO_JSON cJSON *description = network_describe(&keeper->network);
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(description);

	if (!text)
		return fcvm_fail_memory(err);
	if (fcvm_keeper_say(keeper->fd, "", text) == -EAGAIN)
		return fcvm_fail(err, -ETIMEDOUT, "the network's description was not read in time");
	/* The directory that it started in must stay free to unmount. */
	return chdir("/") < 0 ? fcvm_fail_errno(err, "leave the working directory") : 0;
}

/* It needs no more files. Under root, slirp4netns is another user. */
static int confine(struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_OTHERS);

	return fcvm_confine(&view, &fcvm_filter_keeper, FCVM_CAP(NET_ADMIN) | FCVM_CAP(KILL), err);
}

/* A runner that takes no answer is as good as gone. */
static int answer(struct keeper *keeper, const char *text)
{
	keeper->is_dismissed = fcvm_keeper_say(keeper->fd, "", text) == -EAGAIN;
	return 0;
}

/* A runner that has been taken over by its guest must not be able to open more. */
static int check_not_up(const struct keeper *keeper, struct fcvm_error *err)
{
	return keeper->is_up
		       ? fcvm_fail(err, -EPERM, "fcvm-net opens nothing once the network is up")
		       : 0;
}

static int take_files(struct keeper *keeper, struct fcvm_error *err)
{
	struct fcvm_passed_fds files = { 0 };

	if (fcvm_keeper_take(keeper->fd, 2, &files) < 0)
		return fcvm_fail(err, -EPROTO, "fcvm-net was sent no log and no socket");
	return network_take_files(&keeper->network, &files, err);
}

/* A confined runner can make no such socket, so these can only be a pool's. */
static int take_ports(struct keeper *keeper, const char *text, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *guests = cJSON_Parse(text);
	struct fcvm_passed_fds sockets = { 0 };

	if (keeper->network.ports.count > 0 ||
	    fcvm_keeper_take(keeper->fd, (size_t)cJSON_GetArraySize(guests), &sockets) < 0)
		return fcvm_fail(err, -EPROTO, "fcvm-net cannot take those ports");
	return ports_adopt(&keeper->network.ports, guests, &sockets, err);
}

static int update(struct keeper *keeper, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *limits = cJSON_CreateObject();

	int r = network_update(&keeper->network, err);
	if (r < 0)
		return r;
	if (request.limits_egress)
		fcvm_json_set_strings(limits, "list", &request.destinations);
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(fcvm_json_get(limits, "list"));

	return text || !request.limits_egress ? answer(keeper, text ?: "null")
					      : fcvm_fail_memory(err);
}

static int serve_request(struct keeper *keeper, struct fcvm_error *err)
{
	struct network *network = &keeper->network;
	FCVM_AUTO_FREE char *line = NULL;

	keeper->is_dismissed =
		fcvm_keeper_hear(keeper->fd, fcvm_now_ms() + REQUEST_LIMIT_MS, &line) != 0;
	if (keeper->is_dismissed)
		return 0;
	const char *server = fcvm_after_prefix(line, FCVM_KEEPER_ALLOW);
	const char *address = fcvm_after_prefix(line, FCVM_KEEPER_MEMBER);
	const char *guests = fcvm_after_prefix(line, FCVM_KEEPER_PORTS);
	bool rests = strcmp(line, FCVM_KEEPER_REST) == 0;
	bool cuts = strcmp(line, FCVM_KEEPER_CUT) == 0;

	if (server)
		return check_not_up(keeper, err) ?: network_allow(network, server, err);
	if (address)
		return check_not_up(keeper, err) ?: network_admit(network, address, err);
	if (hub_is_connected(&network->hub) && (cuts || strcmp(line, FCVM_KEEPER_MEND) == 0))
		return hub_cut_off(&request.named, &network->router, cuts, err)
			       ?: answer(keeper, FCVM_KEEPER_OK);
	if (request_has_gateway() && strcmp(line, FCVM_KEEPER_FILES) == 0)
		return check_not_up(keeper, err) ?: take_files(keeper, err);
	if (guests)
		return take_ports(keeper, guests, err);
	if (rests || strcmp(line, FCVM_KEEPER_WAKE) == 0) {
		slirp_set_resting(&network->slirp, rests);
		return 0;
	}
	if (strcmp(line, FCVM_KEEPER_UPDATE) == 0)
		return update(keeper, err);
	if (strcmp(line, FCVM_KEEPER_CLIENTS) == 0)
		return answer(keeper, network_may_have_had_client(network) ? FCVM_KEEPER_SOME
									   : FCVM_KEEPER_NONE);
	if (strcmp(line, FCVM_KEEPER_LINGER) == 0) {
		network->lingers = true;
		return 0;
	}
	if (strcmp(line, FCVM_KEEPER_OPEN) == 0)
		return relay_open(&network->relay, &network->ports, err);
	if (strcmp(line, FCVM_KEEPER_UP) != 0)
		return fcvm_fail(err, -EPROTO, "fcvm-net does not know the request \"%.100s\"",
				 line);
	keeper->is_up = true;
	return router_connect_guest(&network->router, err) ?: answer(keeper, FCVM_KEEPER_OK);
}

static int take_turn(struct keeper *keeper, struct fcvm_loop *loop, struct fcvm_error *err)
{
	struct network *network = &keeper->network;
	struct fcvm_child *slirp = &network->slirp.process, *gateway = &network->gateway.process;
	bool has_request = false, has_news = false, has_lost_slirp = false,
	     has_lost_resolver = false, has_lost_gateway = false;

	fcvm_loop_watch(loop, &keeper->fd, POLLIN, fcvm_loop_set_flag, &has_request);
	fcvm_loop_watch(loop, &network->firewall.news, POLLIN, fcvm_loop_set_flag, &has_news);
	fcvm_loop_watch(loop, &slirp->pidfd, POLLIN, fcvm_loop_set_flag, &has_lost_slirp);
	fcvm_loop_watch(loop, &slirp->messages.fd, POLLIN, fcvm_tail_read, &slirp->messages);
	fcvm_loop_watch(loop, &network->relay.epoll, POLLIN, relay_work, &network->relay);
	fcvm_loop_watch(loop, &network->unreachable, POLLIN, unreachable_pass_on,
			&network->unreachable);
	hub_watch(&network->hub, loop);
	fcvm_loop_watch(loop, &gateway->pidfd, POLLIN, fcvm_loop_set_flag, &has_lost_gateway);
	fcvm_loop_watch(loop, &gateway->messages.fd, POLLIN, fcvm_tail_read, &gateway->messages);
	fcvm_loop_watch(loop, &network->proposals.listener, POLLIN, proposals_hear,
			&network->proposals);
	fcvm_loop_watch(loop, &network->resolver.fd, POLLIN, fcvm_loop_set_flag,
			&has_lost_resolver);
	int r = fcvm_loop_turn(loop, flows_expire(&network->relay));

	if (r < 0)
		return fcvm_fail_code(err, r, "wait for the network's events");
	if (has_lost_slirp)
		return slirp_lost(&network->slirp, err);
	if (has_lost_gateway)
		return gateway_lost(&network->gateway, err);
	if (has_lost_resolver)
		return resolver_lost(&network->resolver, err);
	if (has_news)
		r = firewall_update(&network->firewall, err);
	return r == 0 && has_request ? serve_request(keeper, err) : r;
}

_Noreturn void keeper_run(int fd)
{
	struct keeper keeper = { fd, NETWORK_INIT };
	struct fcvm_loop loop = { 0 };
	struct fcvm_error err;

	leave_caller(fd);
	int r = network_create(&keeper.network, &err) ?: announce(&keeper, &err);

	if (r == 0)
		r = network_complete(&keeper.network, &err) ?: confine(&err);
	while (r == 0 && !keeper.is_dismissed)
		r = take_turn(&keeper, &loop, &err);
	network_withdraw(&keeper.network);
	if (r < 0)
		fcvm_keeper_say(fd, FCVM_KEEPER_ERROR, err.message);
	shutdown(fd, SHUT_WR);
	network_destroy(&keeper.network);
	/* The namespace is entered through this process, and the reason is heard only after that.
	 */
	if (r < 0)
		fcvm_wait_fd(fd, POLLRDHUP, fcvm_now_ms() + FCVM_KEEPER_LIMIT_S * 1000L);
	_exit(-r);
}
