/* Proxies' URLs, as a guest needs them. */
#pragma once

#include "text/address.h"

struct fcvm_proxy {
	char *url;		     /* with the guest's address for the host's loopback */
	struct fcvm_address address; /* as in `url`; of no family if that has a name */
	uint16_t port;		     /* 0 if that has a bad one */
	bool is_on_host;
};

/* Fails for a proxy that no guest can reach. */
int fcvm_proxy_parse(const char *url, struct fcvm_proxy *ret, struct fcvm_error *err);
void fcvm_proxy_free(struct fcvm_proxy *proxy);

/* A user name alone counts, since it may be a token. */
bool fcvm_proxy_has_password(const char *url);
