/* Getting a VM's image or snapshot from a registry, as the first step of a start. */
#pragma once

#include "api/host.h"

/* Whether the option is for this step alone. */
bool fcvm_source_takes(const char *option);

/*
 * These pick their own from all the `options` of a start. `*ret_pull` is then a task, which may
 * have failed already, or NULL if the store's image will do.
 */
int fcvm_source_pull_image(const struct fcvm_host *host, const char *image,
			   const char *const *options, struct fcvm_op **ret_pull,
			   struct fcvm_error *err);
int fcvm_source_pull_snapshot(const struct fcvm_host *host, const char *reference,
			      const char *const *options, char ret_tag[FCVM_SNAPSHOT_TAG_SIZE],
			      struct fcvm_op **ret_pull, struct fcvm_error *err);
