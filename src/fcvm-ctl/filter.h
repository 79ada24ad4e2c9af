/* The keys of --filter for VMs. */
#pragma once

#include "cli/filter.h"

extern const struct cli_filter_key vm_filter_keys[];
