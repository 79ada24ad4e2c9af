/* The host's sockets for published ports. */
#pragma once

#include "core/buffer.h"
#include "core/list.h"
#include "core/passing.h"
#include "mapping.h"
#include "text/json.h"

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct port {
	int fd;
	int type;
	struct fcvm_address address;
	uint16_t host, guest;
	bool is_alias; /* the port before it is the same one, on another address */
};

struct ports {
	struct port *items;
	size_t count;
	const cJSON *earlier; /* what the next port was in the VM's last run, or NULL */
};

/*
 * Binds all that `mappings` ask for. Where they leave a choice, the ports in the "port_mappings"
 * `earlier` come first, unless that is NULL. `own` is the VM's address, which need not exist yet.
 */
int ports_bind(struct ports *ports, const struct fcvm_list *mappings, const cJSON *earlier,
	       const struct fcvm_address *own, struct fcvm_error *err);

/* For a member of a pool: takes sockets that are bound already, and the guest's port for each. */
int ports_adopt(struct ports *ports, const cJSON *guests, const struct fcvm_passed_fds *sockets,
		struct fcvm_error *err);

/* As the "port_mappings" of a VM's config. */
cJSON *ports_describe(const struct ports *ports);
void ports_close(struct ports *ports);

union socket_address socket_address_of(const struct fcvm_address *address, uint16_t port);
