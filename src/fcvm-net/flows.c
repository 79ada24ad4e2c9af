/* UDP to published ports. Each client gets its own socket to the guest, for its own replies. */
#include <string.h>
#include <sys/epoll.h>

#include "core/clock.h"
#include "relay.h"

#define MAX_FLOWS 4096
#define IDLE_LIMIT_MS 120000

struct origin {
	const struct port *port;
	union socket_address client;
	_Alignas(struct cmsghdr) char asked[CMSG_SPACE(sizeof(struct in6_pktinfo))];
	size_t asked_length;
};

struct flow {
	struct watcher watcher;
	TAILQ_ENTRY(flow) siblings;
	struct origin origin;
	int fd;
	int64_t used_ms;
};

static void close_flow(struct relay *relay, struct flow *flow)
{
	TAILQ_REMOVE(&relay->flows, flow, siblings);
	relay->flow_count--;
	fcvm_close(&flow->fd);
	free(flow);
}

static void note_use(struct relay *relay, struct flow *flow)
{
	TAILQ_REMOVE(&relay->flows, flow, siblings);
	TAILQ_INSERT_HEAD(&relay->flows, flow, siblings);
	flow->used_ms = fcvm_now_ms();
}

static struct msghdr message_with(struct origin *origin, struct iovec *data)
{
	return (struct msghdr){
		.msg_name = &origin->client,
		.msg_namelen = sizeof(origin->client),
		.msg_iov = data,
		.msg_iovlen = 1,
		.msg_control = origin->asked,
		.msg_controllen = origin->asked_length,
	};
}

static void pass_reply(struct relay *relay, struct watcher *watcher)
{
	struct flow *flow = (struct flow *)watcher;
	ssize_t count = recv(flow->fd, relay->buffer, RELAY_BUFFER_SIZE, 0);
	struct iovec data = { relay->buffer, (size_t)count };
	struct msghdr message = message_with(&flow->origin, &data);

	if (count >= 0 && sendmsg(flow->origin.port->fd, &message, 0) >= 0)
		note_use(relay, flow);
}

static bool is_same(const struct origin *a, const struct origin *b)
{
	return a->port == b->port && a->client.v6.sin6_port == b->client.v6.sin6_port &&
	       memcmp(&a->client.v6, &b->client.v6, sizeof(a->client.v6)) == 0 &&
	       memcmp(a->asked, b->asked, sizeof(a->asked)) == 0;
}

static struct flow *flow_from(struct relay *relay, const struct origin *origin)
{
	struct flow *flow;

	for (flow = TAILQ_FIRST(&relay->flows); flow; flow = TAILQ_NEXT(flow, siblings))
		if (is_same(&flow->origin, origin))
			return flow;
	if (relay->flow_count == MAX_FLOWS)
		close_flow(relay, TAILQ_LAST(&relay->flows, flows));
	flow = malloc(sizeof(*flow));
	if (!flow)
		return NULL;
	*flow = (struct flow){ { pass_reply },
			       .origin = *origin,
			       relay_connect(relay, origin->port) };
	TAILQ_INSERT_HEAD(&relay->flows, flow, siblings);
	relay->flow_count++;
	if (relay_watch(relay, EPOLL_CTL_ADD, flow->fd, EPOLLIN, &flow->watcher) == 0)
		return flow;
	close_flow(relay, flow);
	return NULL;
}

/* A reply keeps the address that was asked, and leaves the choice of a device to the routes. */
static void forget_device(struct cmsghdr *header)
{
	if (header && header->cmsg_level == IPPROTO_IP)
		((struct in_pktinfo *)CMSG_DATA(header))->ipi_ifindex = 0;
	else if (header)
		((struct in6_pktinfo *)CMSG_DATA(header))->ipi6_ifindex = 0;
}

void flows_receive(struct relay *relay, struct watcher *entrance)
{
	struct origin origin = {
		((struct entrance *)entrance)->port,
		{ .v6 = { 0 } },
		.asked_length = sizeof(origin.asked),
	};
	struct iovec room = { relay->buffer, RELAY_BUFFER_SIZE };
	struct msghdr message = message_with(&origin, &room);
	ssize_t count = recvmsg(origin.port->fd, &message, 0);

	if (count < 0)
		return;
	origin.asked_length = message.msg_controllen;
	forget_device(CMSG_FIRSTHDR(&message));
	struct flow *flow = flow_from(relay, &origin);

	if (flow) {
		send(flow->fd, relay->buffer, (size_t)count, 0);
		note_use(relay, flow);
	}
}

int64_t flows_expire(struct relay *relay)
{
	while (relay->flow_count > 0) {
		struct flow *oldest = TAILQ_LAST(&relay->flows, flows);

		if (fcvm_now_ms() < oldest->used_ms + IDLE_LIMIT_MS)
			return oldest->used_ms + IDLE_LIMIT_MS;
		close_flow(relay, oldest);
	}
	return FCVM_NEVER;
}
