/*
 * Passes slirp4netns's ICMPv6 errors on to the guest. They come from a link-local address, which no
 * router forwards, so a guest whose host has no IPv6 route would wait for minutes.
 */
#pragma once

#include "router.h"

/* Returns a socket that is readable when one has come. */
int unreachable_open(const struct router *router, struct fcvm_error *err);

/* A loop handler, whose object is the address of that socket. */
void unreachable_pass_on(void *object, short events);
