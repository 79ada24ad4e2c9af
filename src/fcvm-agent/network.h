/* The guest's network card. */
#pragma once

#include "core/error.h"

#define NETWORK_CARD "eth0"

/* Brings up the loopback interface. */
int network_prepare(struct fcvm_error *err);

/* Connects the card, or with an `mtu` of 0 disconnects it. Does nothing if that is its state. */
int network_set(unsigned mtu, bool has_workload, struct fcvm_error *err);
bool network_is_up(void);

/* For a pod: brings it up with no address. It asks for no neighbour, as the host routes all. */
int network_raise_card(unsigned mtu);
