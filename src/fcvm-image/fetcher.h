/* Downloads an image's layers on several threads, lowest first, while the caller applies them. */
#pragma once

#include "manifest.h"
#include "registry.h"
#include "store/store.h"

struct fetcher;

/* `layers` is a manifest's array, wanted from `first` on. Progress goes to standard error if
 * `shows_progress`. */
int fetcher_start(const struct fcvm_store *store, struct registry *registry, const cJSON *layers,
		  size_t first, bool shows_progress, struct fetcher **ret_fetcher,
		  struct fcvm_error *err);

/* Waits for a layer, whose digest has then been checked. Fails as soon as any layer has. */
int fetcher_take(struct fetcher *fetcher, size_t index, struct blob *blob, struct fcvm_error *err);

/* Cancels what is under way. If the connection failed, the store keeps what came. Takes NULL. */
void fetcher_free(struct fetcher *fetcher);
