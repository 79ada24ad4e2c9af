/* Lists of NAME=value. Setting a name again replaces it in place. */
#pragma once

#include "core/list.h"

void fcvm_env_set(struct fcvm_list *env, const char *assignment);
/* For many at once: fcvm_env_set() would search the whole list for each. */
void fcvm_env_merge(struct fcvm_list *env, const struct fcvm_list *overrides);
void fcvm_env_default(struct fcvm_list *env, const char *name, const char *value);
const char *fcvm_env_get(const struct fcvm_list *env, const char *name);
