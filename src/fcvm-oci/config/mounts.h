/* The "mounts" of config.json. */
#pragma once

#include "config/reader.h"
#include "core/pod.h"

#define CGROUPS "/sys/fs/cgroup"

struct mount {
	struct fcvm_pod_mount order;
	const char *host_path; /* for a bind mount, whose kind is yet to be found out */
	bool is_recursive, is_read_only_throughout;
	bool is_left_to_host; /* to keep read-only */
};

void mount_read(struct reader *reader, const cJSON *json, struct mount *mount);

/* Leaves the place to the mount that an adopted workload has there. */
void mount_keep(struct mount *mount, bool takes_options);

/* "rprivate" and the like as flags of mount(2), or 0. */
uint64_t mount_propagation(const char *name);

/* Appends the names of the options that are understood. */
void mount_list_options(struct fcvm_list *names);
