/* The store's JSON files. Each is an object whose "format" member is its version. */
#pragma once

#include "core/error.h"
#include "text/json.h"

cJSON *fcvm_record_new(int format);

/*
 * Fails with -ENOENT, -EBADMSG if it is damaged, or -ENOTSUP if it is newer than `newest_format`.
 */
int fcvm_record_load(int dirfd, const char *name, int newest_format, cJSON **ret_record,
		     struct fcvm_error *err);

/* Replaces the file atomically. One process at a time may save a given file. */
int fcvm_record_save(int dirfd, const char *name, const cJSON *record, bool durable,
		     struct fcvm_error *err);
