/* Removing what a prune has chosen, perhaps long after the choice, while the store is in use. */
#pragma once

#include "store/fate.h"

struct fcvm_prune {
	const struct fcvm_store *store;
	const struct fcvm_prune_order *order;

	/* `result` is 0, -EBUSY for one that has been used since and stays, or a failure in `err`.
	 */
	void (*report)(const struct fcvm_object *object, int result, const struct fcvm_error *err);

	int64_t freed_bytes;
	bool has_failed; /* for some object */
};

/* Removes no object but those whose fate is to go, and goes on after one has failed. */
int fcvm_prune_carry_out(struct fcvm_prune *prune, struct fcvm_inventory *chosen,
			 struct fcvm_error *err);
