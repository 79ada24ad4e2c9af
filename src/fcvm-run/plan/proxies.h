/* The caller's proxy variables, and which of them the guest gets. */
#pragma once

#include "core/process.h"
#include "network.h"

/* Lays them over the environment of `process`, and opens the proxies' ports. */
int proxies_pass_on(const struct fcvm_spec *spec, struct network *network,
		    struct fcvm_process *process, struct fcvm_error *err);
