/* The guest's network card. */
#pragma once

#include "core/error.h"

/* Brings up the loopback interface. */
int network_prepare(struct fcvm_error *err);

/* Connects the card, or with an `mtu` of 0 disconnects it. Does nothing if that is its state. */
int network_set(unsigned mtu, bool has_workload, struct fcvm_error *err);
bool network_is_up(void);
