/* The ports that --publish-all publishes. */
#pragma once

#include "core/error.h"
#include "core/list.h"

/* Appends, each as PORT/PROTOCOL, those of `exposed` and of the image that `mappings` lack. */
int exposed_list_unpublished(const struct fcvm_list *exposed, const char *image_or_null,
			     const struct fcvm_list *mappings, struct fcvm_list *ports,
			     struct fcvm_error *err);
