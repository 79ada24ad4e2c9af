#pragma once

#include "core/error.h"
#include "text/json.h"

/*
 * Puts each fork's record after its parent's, and gives every record a member "branch": the lines
 * to draw before its name. A fork whose parent is not among them is a root.
 */
int tree_arrange(cJSON *records, struct fcvm_error *err);
