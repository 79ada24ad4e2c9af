/* The --filter of a prune. Each one that is added can only narrow what goes. */
#pragma once

#include "core/error.h"
#include "text/json.h"

/* All zeros lets everything pass. */
struct fcvm_prune_filter {
	bool has_until;
	int64_t until_ns;
	struct fcvm_list required_labels, sparing_labels;
};

/* Takes until=TIME, label=KEY[=VALUE] or label!=KEY[=VALUE]. */
int fcvm_prune_filter_add(struct fcvm_prune_filter *filter, const char *text,
			  struct fcvm_error *err);

/* `time` is RFC 3339. One that cannot be read is not before any other. */
bool fcvm_prune_filter_passes(const struct fcvm_prune_filter *filter, const char *time,
			      const cJSON *labels);
