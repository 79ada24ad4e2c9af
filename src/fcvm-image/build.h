/* From a configuration and layers, wherever they come from, to an image in the store. */
#pragma once

#include "blob.h"
#include "store/image.h"

struct layer_source {
	size_t count;
	/* Called for each layer in turn, lowest first. */
	int (*open)(void *context, size_t layer, struct blob *blob, struct fcvm_error *err);
	void *context;
	bool are_remote; /* so the lowest are left out if an image of the store has just those */
};

/* An image that the store has already only gains `names`, and its layers are not opened. */
int build_image(const struct fcvm_store *store, const struct fcvm_buffer *config_text,
		const struct layer_source *layers, const struct fcvm_list *names,
		struct digest *ret_id, struct fcvm_error *err);

/* The same for one tar of a whole root, whose configuration gets `members`, such as "config".
 * `parent_id` is the image that the root was made from, or NULL. */
int build_image_from_root(const struct fcvm_store *store, const struct blob *root,
			  const cJSON *members, const char *parent_id,
			  const struct fcvm_list *names, struct digest *ret_id,
			  struct fcvm_error *err);
