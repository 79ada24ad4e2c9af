/* Capabilities by name, and Docker's rules for adding and dropping them. */
#pragma once

#include "core/error.h"
#include "core/list.h"

/* NET_ADMIN, cap_net_admin or ALL, as a set of bits. */
int fcvm_capability_parse(const char *name, uint64_t *ret_set, struct fcvm_error *err);

/* The name of the lowest in the set, or NULL if it has none that is known. */
const char *fcvm_capability_name(uint64_t set);

/* The usual set, after --cap-add and --cap-drop. */
int fcvm_capabilities_choose(const struct fcvm_list *added, const struct fcvm_list *dropped,
			     uint64_t *ret_set, struct fcvm_error *err);
