/* Images from what `docker save`, `podman save` and skopeo write. */
#pragma once

#include "digest.h"
#include "store/image.h"

struct load {
	const struct fcvm_store *store;

	/*
	 * If set, only one image is loaded, without its names: the one so called, or for "" the
	 * only one.
	 */
	const char *only;

	/* Told of each image. */
	void (*loaded)(const struct digest *id, const struct fcvm_list *names);
};

/* `path` is an archive, an OCI layout directory, or "-". */
int load_images(const struct load *load, const char *path, struct fcvm_error *err);
