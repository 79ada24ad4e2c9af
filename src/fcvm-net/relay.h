/*
 * Carries published ports' traffic. The ports' sockets were made in the host's namespace, and
 * those to the guest are made in the VM's, so nothing passes through slirp4netns.
 *
 * There may be tens of thousands of sockets, so it has an epoll set of its own.
 */
#pragma once

#include <sys/queue.h>

#include "ports.h"

struct relay;

/* The first member of whatever is in the epoll set. */
struct watcher {
	void (*act)(struct relay *relay, struct watcher *watcher);
};

struct entrance {
	struct watcher watcher;
	const struct port *port;
};

struct relay {
	int epoll; /* readable when there is work */
	struct entrance *entrances;
	LIST_HEAD(, stream) streams;
	TAILQ_HEAD(flows, flow) flows; /* the most recently used first */
	size_t flow_count;
	bool has_had_client, is_ending;
	uint8_t *buffer;
};

#define RELAY_BUFFER_SIZE (128 * FCVM_KIB)

/* relay.c */
int relay_open(struct relay *relay, const struct ports *ports, struct fcvm_error *err);

/* A loop handler, whose object is the relay. */
void relay_work(void *object, short events);

/* Passes on what the guest sent before its end, and closes the connections. */
void relay_finish(struct relay *relay);

int relay_watch(const struct relay *relay, int operation, int fd, uint32_t events,
		struct watcher *watcher);

/* A socket that is connected to the guest's end of `port`, or is on its way there. */
int relay_connect(struct relay *relay, const struct port *port);

/* streams.c: TCP. */
void streams_accept(struct relay *relay, struct watcher *entrance);
void streams_flush(struct relay *relay);

/* flows.c: UDP. */
void flows_receive(struct relay *relay, struct watcher *entrance);

/* Forgets idle flows, and returns when it is next due. */
int64_t flows_expire(struct relay *relay);
