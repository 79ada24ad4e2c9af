/* The caller's proxy settings, as a guest needs them. */
#pragma once

#include "core/list.h"

/*
 * Lays the caller's proxy variables over `env`, but for those to which `given` has another value.
 * A proxy on the host's loopback gets the address by which the guest knows that, or is left out
 * unless the guest `reaches_host`.
 */
void fcvm_proxy_pass_on(const struct fcvm_list *given, bool reaches_host, struct fcvm_list *env);

/* Appends a proxy's URL with that address in it. False, and nothing, if it is not on loopback. */
bool fcvm_proxy_rewrite(const char *url, struct fcvm_list *out);
