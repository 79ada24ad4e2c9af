/* The caller's options, each "name" or "name=value". */
#pragma once

#include "core/error.h"

/* The value, which is empty if there is none; or NULL if the option has another name. */
const char *fcvm_option_value(const char *option, const char *name);

/* `names` ends with NULL. */
bool fcvm_option_is_among(const char *option, const char *const *names);

int fcvm_option_refuse(const char *option, struct fcvm_error *err);
