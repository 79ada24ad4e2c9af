/*
 * A layer that holds some pages, packed together and perhaps compressed, and says which pages are
 * zeros. fcvm-store(5) has its format.
 */
#pragma once

#include "layer/table.h"

/* Memory is cut into windows, and each has at most one chunk. */
#define FCVM_WINDOW_PAGES 32
#define FCVM_WINDOW_SIZE (FCVM_WINDOW_PAGES * FCVM_PAGE_SIZE)

/* Fails with -EBADMSG if it is damaged, and with -ENOTSUP if it is of a later format. */
int fcvm_table_add_pack(struct fcvm_table *table, int dirfd, const char *path,
			struct fcvm_error *err);

/* Writes all pages that are not absent to the empty file `fd`. */
int fcvm_table_write_pack(struct fcvm_table *table, int fd, bool compresses);

/* For table.c: copies out pages of one compressed chunk. With no `out`, only has them ready. */
int fcvm_pack_expand(struct fcvm_table *table, uint64_t page, size_t count, uint8_t *out);
