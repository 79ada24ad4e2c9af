/* What the Docker daemon's daemon.json says of registries. */
#pragma once

#include <limits.h>

#include "core/error.h"
#include "core/list.h"

struct hub_mirror {
	char host[256];	     /* with any port */
	char base_path[256]; /* what comes before /v2/ */
	bool uses_http;
};

/* All zeros says nothing. */
struct daemon_json {
	char file[PATH_MAX];
	struct hub_mirror *mirrors;
	size_t mirror_count;
	struct fcvm_list insecure_hosts, insecure_networks;
};

/* Reads rootless Docker's file, or else the system's. `daemon` must be freed even if this fails. */
int daemon_json_read(struct daemon_json *daemon, struct fcvm_error *err);
void daemon_json_free(struct daemon_json *daemon);

/* `registry` is HOST[:PORT]. It is resolved if the file lists networks. */
bool daemon_json_is_insecure(const struct daemon_json *daemon, const char *registry);
