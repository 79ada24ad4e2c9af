/* Docker's --filter. */
#pragma once

#include "store/store.h"
#include "text/json.h"

struct filters {
	struct fcvm_list given;	    /* each is KEY=VALUE */
	struct fcvm_list image_ids; /* for each, the image that it names, or "" */
};

/* Checks them, and looks their images up. */
int filters_prepare(struct filters *filters, const struct fcvm_store *store,
		    struct fcvm_error *err);

/* Whether a VM's record passes one filter of each key, and every label. */
bool filters_pass(const struct filters *filters, const cJSON *record);
