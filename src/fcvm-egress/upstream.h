/* Reaching a name's real server from the host, directly or through the host's proxy. */
#pragma once

#include "core/buffer.h"
#include "core/list.h"
#include "text/address.h"

#define UPSTREAM_MAX_ADDRESSES 16

struct upstream {
	/* Where the name may have led. There are none if only a proxy could resolve it. */
	struct fcvm_address addresses[UPSTREAM_MAX_ADDRESSES];
	size_t address_count;

	char way[64]; /* for the log */

	/* If the other end is a proxy that takes plain requests, and not a tunnel. */
	bool is_proxy;
	struct fcvm_buffer login; /* a header for that, or nothing */
	struct fcvm_list echoes;  /* the forms of its password */
};

/* Returns a socket that does not block. Fails with -EACCES if the name leads where it may not. */
int upstream_connect(struct upstream *upstream, const char *name, unsigned port,
		     struct fcvm_error *err);

/* Fails with -EACCES unless the policy still allows all its addresses. */
int upstream_check(const struct upstream *upstream, unsigned port, struct fcvm_error *err);
void upstream_free(struct upstream *upstream);
