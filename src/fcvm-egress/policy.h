/* The VM's list of destinations, which any thread may ask and the keeper may replace. */
#pragma once

#include "text/destination.h"

/* `json` follows EGRESS_POLICY. */
int policy_set(const char *json, struct fcvm_error *err);

/* A `port` of 0 asks whether any is allowed. */
bool policy_allows_name(const char *name, unsigned port);

/* True only for a name that the list has, and so not for every name where there is no limit. */
bool policy_lists_name(const char *name);

/* Whether the guest could connect there by address. */
bool policy_allows_address(const struct fcvm_address *address, unsigned port);

/* Why an allowed name may not lead to this address of the host's network, or NULL if it may. */
const char *policy_find_obstacle(const struct fcvm_address *address, unsigned port);

/* Finds a listed name, with no wildcard, for which `matches` holds. */
bool policy_find_name(bool (*matches)(const char *name, const struct fcvm_address *address),
		      const struct fcvm_address *address, char ret[FCVM_MAX_HOST_LENGTH + 1]);
