/* Choosing what a prune removes. */
#pragma once

#include "store/inventory.h"
#include "text/prune_filter.h"

struct fcvm_prune_order {
	bool vms;
	bool vms_with_volumes; /* also those that hold an anonymous volume, or a copy of a named one
				*/
	bool volumes;	       /* which are only marked as FCVM_FATE_IS_NAMED, without the next */
	bool named_volumes;
	bool images, tagged_images;
	bool cache;    /* an image's entries go with it in any case */
	bool networks; /* those that no VM is in, once the VMs have gone */
	struct fcvm_prune_filter filter;
};

/* Sets each object's fate. An image is free to go if all VMs that need it do. */
void fcvm_fates_decide(struct fcvm_inventory *inventory, const struct fcvm_prune_order *order);
