/* Reading a namespace's routes, of every table. */
#pragma once

#include "device.h"
#include "text/address.h"

struct route {
	struct fcvm_address destination;
	bool is_local; /* it leads to the machine itself */
	int device;    /* 0 if it has none */
	unsigned mtu;  /* 0 unless the route has its own */
};

typedef void route_visitor(const struct route *route, void *object);

int routes_read(struct nl_sock *socket, route_visitor *visit, void *object, struct fcvm_error *err);

/* From now on the socket hears of new routes, and is good for nothing else. */
int routes_subscribe(struct nl_sock *socket, struct fcvm_error *err);

/* For when such a socket is readable. If news was lost, visits all routes again. */
int routes_read_news(struct nl_sock *socket, route_visitor *visit, void *object,
		     struct fcvm_error *err);
