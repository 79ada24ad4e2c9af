/* Environment variables as users give them. A bare NAME takes its value, if it has one, from the
 * environment `callers`. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"
#include "core/list.h"

/* One of fcvm's own settings, for which empty means unset. */
const char *fcvm_getenv(const char *name);

/* True if it is set, and not to 0, false or no. */
bool fcvm_getenv_flag(const char *name);

int fcvm_env_parse_one(const char *text, char *const *callers, struct fcvm_list *env,
		       struct fcvm_error *err);

/* Splits at commas if every piece is NAME=value. Otherwise the commas are part of one value. */
int fcvm_env_parse_list(const char *text, char *const *callers, struct fcvm_list *env,
			struct fcvm_error *err);

/* Docker's --env-file: no quoting and no expansion. Changes `contents`. */
int fcvm_env_parse_file(struct fcvm_buffer *contents, char *const *callers, struct fcvm_list *env,
			struct fcvm_error *err);

/* The same for its --label-file, in which a bare name has an empty value. */
int fcvm_env_parse_labels(struct fcvm_buffer *contents, struct fcvm_list *labels,
			  struct fcvm_error *err);
