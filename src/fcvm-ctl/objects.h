/* The records of a store's named objects, for the listings of volumes and networks. */
#pragma once

#include "store/store.h"
#include "text/json.h"

/* The caller frees the record. */
typedef int object_describer(const struct fcvm_store *store, const char *name, cJSON **ret_record,
			     struct fcvm_error *err);

/*
 * Appends the record of each of `operands`, or if there are none, of each object in `directory`.
 * Only one that was asked for by name can fail the listing.
 */
int describe_objects(const struct fcvm_store *store, const char *directory, char **operands,
		     object_describer *describe, cJSON *records, struct fcvm_error *err);
