/* The part of an image that a registry has already, on which a push builds. */
#pragma once

#include "origin.h"
#include "registry.h"

struct foundation {
	char id[FCVM_DIGEST_LENGTH + 1]; /* of the image with just those files, or empty if none */
	int disk;			 /* that image's */
	struct origin origin;		 /* whose layers are all checked, and in the repository */
};

#define FOUNDATION_INIT                                                                            \
	{                                                                                          \
		.disk = -1                                                                         \
	}

/*
 * Finds the nearest of `image` and its ancestors whose layers the repository has, or can mount from
 * another of its registry. Finding none is no failure.
 */
int foundation_find(const struct fcvm_store *store, const struct fcvm_image *image,
		    struct registry *registry, CURL *curl, struct foundation *foundation,
		    struct fcvm_error *err);
void foundation_free(struct foundation *foundation);
