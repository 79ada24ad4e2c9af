/* Which images of the store another one was built on. */
#pragma once

#include "store/image.h"

/*
 * Appends the ids of the images whose layers are the lowest ones of `config`, or all of them. The
 * one with the most comes first. An image counts only if its record says that each of its layers
 * was held against its diff_id, since anyone can write a configuration that lists another's.
 */
void ancestry_find_bases(const struct fcvm_store *store, const cJSON *config,
			 struct fcvm_list *ids);

/* Appends the ids of `image`, of those that it was committed on, and of the bases of each. */
void ancestry_list(const struct fcvm_store *store, const struct fcvm_image *image,
		   struct fcvm_list *ids);

/* The "ancestors" for the record of an image that is committed on image `id`. */
cJSON *ancestry_describe_child(const struct fcvm_store *store, const char *id);
