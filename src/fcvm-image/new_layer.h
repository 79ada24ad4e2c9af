/* A layer that is made from an image's disk, with gzip. The same files give the same bytes. */
#pragma once

#include "manifest.h"
#include "store/store.h"

#define NEW_LAYER_TYPE OCI_LAYER_TYPE "+gzip"

struct new_layer {
	int fd; /* a file of the store that has no name */
	struct descriptor descriptor;
	struct digest diff_id;
};

/* It has what differs from `base_disk`, or all files if that is negative. */
int new_layer_make(const struct fcvm_store *store, int base_disk, int disk, struct new_layer *layer,
		   struct fcvm_error *err);
void new_layer_close(struct new_layer *layer);
