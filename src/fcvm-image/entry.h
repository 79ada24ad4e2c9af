/* One file, as libarchive reads it, into a tree and its disk. */
#pragma once

#include <archive_entry.h>

#include "layer.h"

/*
 * `reader` is what the archive expands from, or NULL. Fails with -ENODATA if the archive cannot
 * give the contents.
 */
int entry_add(struct layer_target *target, struct archive *archive,
	      const struct blob_reader *reader, const char *path, struct archive_entry *entry,
	      struct fcvm_error *err);
