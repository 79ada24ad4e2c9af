/* The "resources" of config.json, which is also what an update is given. */
#pragma once

#include "config/reader.h"

#define USUAL_CPU_PERIOD_US 100000

/* What is not given is 0 or empty, and -1 is no limit. */
struct resources {
	int64_t memory_bytes;
	int64_t quota_us, period_us, shares;
	const char *cpus, *nodes; /* of the host */
	bool allows_all_devices;
};

/* `settings` gets them as FILE=VALUE, for the container's cgroup in the guest. */
void resources_read(struct reader *reader, const cJSON *json, struct resources *resources,
		    struct fcvm_list *settings);
