/*
 * Reading JSON whose members must have the right types. After a failure the rest is read as if it
 * were missing, so the caller reads it all and looks at `result` once.
 */
#pragma once

#include "core/error.h"
#include "text/json.h"

#define MAX_CONFIG_SIZE (8 * FCVM_MIB)

struct reader {
	struct fcvm_error *err;
	int result;
};

/* Parses a JSON object. `name` is its file's. */
int reader_parse(const char *text, const char *name, cJSON **ret_json, struct fcvm_error *err);

/* The same for a file, or for standard input if that is "-". */
int reader_load(int dirfd, const char *path, cJSON **ret_json, struct fcvm_error *err);

/* A member that is missing or null gives NULL, "", false or `fallback`. */
const cJSON *read_object(struct reader *reader, const cJSON *parent, const char *key);
const cJSON *read_objects(struct reader *reader, const cJSON *parent, const char *key);
const char *read_text(struct reader *reader, const cJSON *parent, const char *key);
bool read_flag(struct reader *reader, const cJSON *parent, const char *key);
void read_texts(struct reader *reader, const cJSON *parent, const char *key,
		struct fcvm_list *texts);

/* A number above INT64_MAX is the usual way to say "no limit", and reads as -1. */
int64_t read_number(struct reader *reader, const cJSON *parent, const char *key, int64_t min,
		    int64_t max, int64_t fallback);

/* These note a failure, unless there is one already. The second's is in `failure`. */
void reader_fail(struct reader *reader, const char *format, ...) FCVM_PRINTF(2, 3);
void reader_check(struct reader *reader, int result, const struct fcvm_error *failure);

/* Refuses each of `keys`, which end with NULL, that asks for anything. */
void reader_refuse(struct reader *reader, const cJSON *parent, const char *const *keys,
		   const char *reason);
