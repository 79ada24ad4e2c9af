/* What a layer must hold to turn one image's files into another's. */
#pragma once

#include "core/error.h"
#include "core/list.h"

/* All zeros is an empty one. */
struct differences {
	void *files; /* those of the newer image, as a tsearch(3) tree */
};

/* Compares contents, types, modes, owners, attributes, hard links, and times in whole seconds. */
int differences_find(int old_disk, int new_disk, struct differences *differences,
		     struct fcvm_error *err);
void differences_free(struct differences *differences);

/*
 * Takes a path as overlay_walk() gives it. Returns NULL if the layer can do without that file, and
 * otherwise the names that are gone from it, of which only a directory has any.
 */
const struct fcvm_list *differences_at(const struct differences *differences, const char *path);
