/* Labels, which users write as KEY[=VALUE] and records keep as an object. */
#pragma once

#include "text/json.h"

/* Adds each of `given` to the object, or replaces it there. */
void fcvm_labels_add(cJSON *labels, const struct fcvm_list *given);

/* True if the object has that key and, if `wanted` has a value, that value. */
bool fcvm_labels_have(const cJSON *labels, const char *wanted);
