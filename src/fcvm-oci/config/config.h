/*
 * A bundle's config.json, as the guest is to have it. Reading it touches nothing of the host, and
 * refuses by name whatever a VM cannot give.
 */
#pragma once

#include <sys/types.h>

#include "config/mounts.h"
#include "config/process.h"
#include "config/resources.h"

#define CRI_ANNOTATION "io.kubernetes.cri."

/* The namespaces that containers may have in common. */
enum namespace_kind {
	NAMESPACE_NETWORK,
	NAMESPACE_PID,
	NAMESPACE_IPC,
	NAMESPACE_UTS,
	NAMESPACE_KINDS,
};

/* Its strings are those of `json`. */
struct config {
	cJSON *json;
	struct process process;
	struct resources resources;
	const char *hostname, *cgroup_path;
	const char *namespaces[NAMESPACE_KINDS]; /* the path of each, or "" for a new one */
	struct mount *mounts;			 /* the first is the root */
	size_t mount_count;
	struct fcvm_list masked_paths, read_only_paths;
	const cJSON *seccomp, *hooks, *annotations;
};

/* Takes `json`, and fills in a zeroed `config`, which the caller frees even on failure. */
int config_read(cJSON *json, struct config *config, struct fcvm_error *err);
void config_free(struct config *config);

/* To containerd's CRI, each is a "sandbox" or a "container". */
bool config_has_cri_type(const struct config *config, const char *type);

static inline bool config_adopts(const struct config *config)
{
	return config->process.order.flags & FCVM_PROCESS_ADOPTS;
}

/* Slow enough to be worth doing while the VM starts. */
int config_compile_seccomp(struct config *config, struct fcvm_error *err);

/*
 * Gives the container the guest's own device with this number, if that does the same. Returns its
 * path there, or NULL.
 */
const char *config_allow_device(struct config *config, dev_t number);

/* Appends the fields of its START but those of its namespaces. Its mounts must have their shares.
 */
int config_encode(const struct config *config, const char *id, struct fcvm_buffer *out,
		  struct fcvm_error *err);

#define AUTO_CONFIG FCVM_CLEANUP(config_free)
