/* The name server's work: answering the guest's queries, or carrying them to a real server. */
#pragma once

#include "dns.h"

#define QUERY_FAMILIES 2

/* Negative for a family that the VM lacks. */
struct query_sockets {
	int datagrams, streams;
};

/* Returns when `leash` closes. `sources` must last until the process ends. */
int queries_serve(const struct dns_sources *sources,
		  const struct query_sockets sockets[QUERY_FAMILIES], int leash,
		  struct fcvm_error *err);
