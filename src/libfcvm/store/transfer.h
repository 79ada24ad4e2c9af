/* A snapshot as one stream, for another store. fcvm-store(5) has its format. */
#pragma once

#include "store/snapshot.h"

int fcvm_snapshot_export(struct fcvm_snapshot *snapshot, const char *tag, int out,
			 struct fcvm_error *err);

/* If `tag` is NULL, it keeps the one that it had. The caller frees `*ret_tag`. */
int fcvm_snapshot_import(const struct fcvm_store *store, int in, const char *tag, char **ret_tag,
			 struct fcvm_error *err);
