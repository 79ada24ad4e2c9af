#include "relay.h"

#include <poll.h>
#include <sys/epoll.h>

#include "core/addresses.h"
#include "core/clock.h"
#include "core/io.h"

#define EVENTS_PER_TURN 64
#define FINISH_LIMIT_MS 10000

int relay_watch(const struct relay *relay, int operation, int fd, uint32_t events,
		struct watcher *watcher)
{
	struct epoll_event event = { events, { .ptr = watcher } };

	return epoll_ctl(relay->epoll, operation, fd, &event) < 0 ? fcvm_errno() : 0;
}

int relay_connect(struct relay *relay, const struct port *port)
{
	FCVM_AUTO_CLOSE int fd = socket(AF_INET, port->type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct fcvm_address guest = fcvm_network_of(FCVM_GUEST_IPV4);
	union socket_address address = socket_address_of(&guest, port->guest);

	relay->has_had_client = true;
	if (fd < 0 || (connect(fd, &address.any, sizeof(address)) < 0 && errno != EINPROGRESS))
		return fcvm_errno();
	return fcvm_take_fd(&fd);
}

int relay_open(struct relay *relay, const struct ports *ports, struct fcvm_error *err)
{
	if (ports->count == 0 || relay->epoll >= 0)
		return 0;
	TAILQ_INIT(&relay->flows);
	relay->epoll = epoll_create1(EPOLL_CLOEXEC);
	relay->entrances = calloc(ports->count, sizeof(*relay->entrances));
	relay->buffer = malloc(RELAY_BUFFER_SIZE);
	int r = relay->epoll < 0 || !relay->entrances || !relay->buffer ? fcvm_errno() : 0;

	for (size_t i = 0; i < ports->count && r == 0; i++) {
		const struct port *port = &ports->items[i];
		bool is_tcp = port->type == SOCK_STREAM;

		relay->entrances[i] =
			(struct entrance){ { is_tcp ? streams_accept : flows_receive }, port };
		/* By edges, so that running out of descriptors does not make it spin. */
		r = relay_watch(relay, EPOLL_CTL_ADD, port->fd,
				is_tcp ? EPOLLIN | EPOLLET : EPOLLIN, &relay->entrances[i].watcher);
	}
	return r < 0 ? fcvm_fail_code(err, r, "serve the published ports") : 0;
}

/* One event at a time, since acting on one may free what the next is about. */
void relay_work(void *object, short events)
{
	struct relay *relay = object;
	struct epoll_event event;

	(void)events;
	for (int i = 0; i < EVENTS_PER_TURN && epoll_wait(relay->epoll, &event, 1, 0) == 1; i++) {
		struct watcher *watcher = event.data.ptr;

		watcher->act(relay, watcher);
	}
}

void relay_finish(struct relay *relay)
{
	int64_t deadline_ms = fcvm_now_ms() + FINISH_LIMIT_MS;

	relay->is_ending = true;
	streams_flush(relay);
	while (!LIST_EMPTY(&relay->streams) && fcvm_now_ms() < deadline_ms &&
	       fcvm_wait_fd(relay->epoll, POLLIN, deadline_ms) == 0)
		relay_work(relay, POLLIN);
}
