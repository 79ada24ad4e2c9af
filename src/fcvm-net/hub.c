#include "hub.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>

#include "control/keeper.h"
#include "control/socket.h"
#include "core/clock.h"
#include "core/io.h"
#include "namespace.h"
#include "text/format.h"

#define HUB_MAC "02:fc:00:00:00:05"
#define MEMBER_MAC "02:fc:00:00:00:06"
#define NOBODYS_MAC "02:fc:00:00:00:07"
#define DEVICE_NAME_DIGITS 14

/* Less than the runner waits for the keeper, so that the cause is named. */
#define ANSWER_LIMIT_MS (FCVM_KEEPER_LIMIT_S * 1000L / 2)

/* The door's keeper may be stopped or busy, and any other can answer in its place. */
#define DOOR_LIMIT_MS 100

static struct fcvm_address_text own_address(const struct fcvm_netdir *network)
{
	struct fcvm_address address = fcvm_netdir_address(network, 1);

	return fcvm_address_format(&address);
}

static int configure(const struct hub *hub, const struct fcvm_netdir *network,
		     struct fcvm_error *err)
{
	static const char *const settings[][2] = {
		{ "ipv4/ip_forward", "1" },
		/* No member can send under another's address. */
		{ "ipv4/conf/all/rp_filter", "1" },
		{ "ipv4/conf/default/rp_filter", "1" },
		/* A member that calls itself is sent back the way it came. */
		{ "ipv4/conf/all/send_redirects", "0" },
		{ "ipv4/conf/default/send_redirects", "0" },
		{ "ipv4/icmp_ratemask", "0" },
	};
	struct device loopback = device_raise(hub->socket, LOOPBACK_DEVICE, 0, NULL, err);
	struct fcvm_error ignored;

	device_add_address(&loopback, own_address(network).text);
	device_add_dead_end(&loopback, fcvm_address_format(&network->subnet).text);
	/* The kernel may have none. */
	namespace_set("ipv6/conf/default/disable_ipv6", "1", &ignored);
	return loopback.result ?: namespace_set_all(settings, FCVM_COUNT(settings), err);
}

static int create(struct hub *hub, const struct fcvm_netdir *network, struct fcvm_error *err)
{
	int r = namespace_create(err) ?: netlink_open(&hub->socket, err);
	if (r == 0)
		r = configure(hub, network, err);
	if (r < 0)
		return r;
	hub->user_namespace = open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC);
	hub->net_namespace = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	if (hub->user_namespace < 0 || hub->net_namespace < 0)
		return fcvm_fail_errno(err, "open its namespaces");
	unlinkat(network->fd, FCVM_NETDIR_HUB_SOCKET, 0);
	hub->listener = fcvm_socket_listen(network->fd, FCVM_NETDIR_HUB_SOCKET);
	return hub->listener < 0 ? fcvm_fail_code(err, hub->listener, "make its socket") : 0;
}

/* Fails with -ECONNRESET if the call was never accepted, and with -EPERM if it was in vain. */
static int receive(struct hub *hub, int fd, int64_t limit_ms)
{
	FCVM_CLEANUP(fcvm_passed_fds_close) struct fcvm_passed_fds passed = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer input = { 0 };

	if (fcvm_wait_fd(fd, POLLIN, fcvm_now_ms() + limit_ms) < 0)
		return -ETIMEDOUT;
	ssize_t count = fcvm_socket_receive(fd, &input, &passed);

	if (count <= 0 || passed.count != 3)
		return count == -ECONNRESET ? -ECONNRESET : -EPERM;
	hub->listener = passed.fds[0];
	hub->user_namespace = passed.fds[1];
	hub->net_namespace = passed.fds[2];
	passed.count = 0;
	return 0;
}

static void send_fds(int fd, const struct fcvm_passed_fds *passed)
{
	fcvm_socket_send(fd, &(struct fcvm_buffer){ (uint8_t[]){ 0 }, 1 }, passed);
}

static bool fetch_at_door(struct hub *hub, const struct fcvm_netdir *network)
{
	FCVM_AUTO_CLOSE int fd = fcvm_socket_connect(network->fd, FCVM_NETDIR_DOOR_SOCKET);

	return fd >= 0 && receive(hub, fd, DOOR_LIMIT_MS) == 0;
}

/* If this fails, the next newcomer tries again. */
static void give_door(const struct fcvm_netdir *network, int keeper)
{
	unlinkat(network->fd, FCVM_NETDIR_DOOR_SOCKET, 0);
	FCVM_AUTO_CLOSE int door = fcvm_socket_listen(network->fd, FCVM_NETDIR_DOOR_SOCKET);

	if (door >= 0)
		send_fds(keeper, &(struct fcvm_passed_fds){ { door }, 1 });
}

/* Returns 0 if no member is left to answer. */
static int fetch(struct hub *hub, const struct fcvm_netdir *network, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = fcvm_socket_connect(network->fd, FCVM_NETDIR_HUB_SOCKET);

	if (fd == -ENOENT || fd == -ECONNREFUSED)
		return 0;
	if (fd < 0)
		return fcvm_fail_code(err, fd, "reach its members");
	int r = receive(hub, fd, ANSWER_LIMIT_MS);
	if (r == -ECONNRESET)
		return 0;
	if (r == -ETIMEDOUT)
		return fcvm_fail(err, r, "no member's fcvm-net answers within %ld seconds",
				 ANSWER_LIMIT_MS / 1000);
	if (r < 0)
		return fcvm_fail(err, r,
				 "its members did not let this VM in; are they another user's?");
	give_door(network, fd);
	return 1;
}

static int join(struct hub *hub, struct fcvm_error *err)
{
	if (setns(hub->net_namespace, CLONE_NEWNET) < 0 &&
	    (setns(hub->user_namespace, CLONE_NEWUSER) < 0 ||
	     setns(hub->net_namespace, CLONE_NEWNET) < 0))
		return fcvm_fail_errno(err, "enter its namespace");
	return netlink_open(&hub->socket, err);
}

int hub_enter(struct hub *hub, const struct fcvm_netdir *network, struct fcvm_error *err)
{
	int r = fetch_at_door(hub, network) ? 1 : fetch(hub, network, err);

	/* Of several who find none, only the first may make one. */
	if (r == 0) {
		FCVM_AUTO_CLOSE int lock = fcvm_netdir_lock(network, err);

		if (lock < 0)
			return lock;
		r = fetch(hub, network, err) ?: create(hub, network, err);
	}
	if (r > 0)
		r = join(hub, err);
	return r < 0 ? fcvm_fail_within(err, r, "network %s", network->name) : 0;
}

/* Returns the connection to the newcomer. */
static int hand_over(const struct hub *hub, int listener)
{
	int fd = fcvm_socket_accept(listener, FCVM_PEER_USER, SOCK_NONBLOCK);

	if (fd >= 0)
		send_fds(fd,
			 &(struct fcvm_passed_fds){
				 { hub->listener, hub->user_namespace, hub->net_namespace }, 3 });
	return fd;
}

static void answer_listener(void *object, short events)
{
	struct hub *hub = object;
	int fd = hand_over(hub, hub->listener);

	(void)events;
	if (fd < 0)
		return;
	fcvm_close(&hub->newcomer);
	hub->newcomer = fd;
}

static void answer_door(void *object, short events)
{
	const struct hub *hub = object;
	int fd = hand_over(hub, hub->door);

	(void)events;
	fcvm_close(&fd);
}

static void take_door(void *object, short events)
{
	FCVM_CLEANUP(fcvm_passed_fds_close) struct fcvm_passed_fds passed = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer input = { 0 };
	struct hub *hub = object;

	(void)events;
	if (fcvm_socket_receive(hub->newcomer, &input, &passed) > 0 && passed.count == 1) {
		fcvm_close(&hub->door);
		hub->door = passed.fds[--passed.count];
	}
	fcvm_close(&hub->newcomer);
}

void hub_watch(struct hub *hub, struct fcvm_loop *loop)
{
	fcvm_loop_watch(loop, &hub->door, POLLIN, answer_door, hub);
	fcvm_loop_watch(loop, &hub->newcomer, POLLIN, take_door, hub);
	fcvm_loop_watch(loop, &hub->listener, POLLIN, answer_listener, hub);
}

int hub_connect(struct hub *hub, const struct fcvm_netdir *network, const struct router *router,
		const char *address, struct fcvm_error *err)
{
	const struct fcvm_address_text gateway = own_address(network);

	if (fcvm_random_hex(hub->device, DEVICE_NAME_DIGITS) < 0)
		return fcvm_fail_errno(err, "get random bytes");
	int r = device_add_veth(hub->socket, hub->device, MEMBER_DEVICE, err);
	if (r < 0)
		return r;
	struct device inner =
		device_raise(router->socket, MEMBER_DEVICE, router->mtu, MEMBER_MAC, err);

	device_add_neighbour(&inner, gateway.text, HUB_MAC);
	device_add_route(&inner, fcvm_address_format(&network->subnet).text, gateway.text);
	if (inner.result < 0)
		return inner.result;
	struct device outer = device_raise(hub->socket, hub->device, router->mtu, HUB_MAC, err);

	device_add_neighbour(&outer, address, MEMBER_MAC);
	/* The address's last holder may not be quite gone. */
	device_replace_route(&outer, address);
	return outer.result;
}

/* The packets still pass through the VM's own rules, which so learn of their connections. */
int hub_cut_off(const struct fcvm_netdir *network, const struct router *router, bool is_cut_off,
		struct fcvm_error *err)
{
	struct device inner = device_raise(router->socket, MEMBER_DEVICE, 0, NULL, err);

	device_add_neighbour(&inner, own_address(network).text, is_cut_off ? NOBODYS_MAC : HUB_MAC);
	return inner.result;
}

void hub_withdraw(struct hub *hub)
{
	fcvm_close(&hub->newcomer);
	fcvm_close(&hub->door);
	fcvm_close(&hub->listener);
}

void hub_disconnect(const struct hub *hub)
{
	if (hub_is_connected(hub))
		device_remove(hub->socket, hub->device);
}
