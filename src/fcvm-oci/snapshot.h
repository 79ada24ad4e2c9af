/*
 * The snapshot that a warm pod's VM is a clone of. Loading one trusts its author, so it must be
 * where the administrator allows.
 */
#pragma once

#include "config/config.h"
#include "container.h"
#include "control/memory_client.h"
#include "text/reference.h"

#define SNAPSHOT_ANNOTATION "fcvm.snapshot"

static inline bool snapshot_is_asked_for(const struct config *config)
{
	return fcvm_json_get(config->annotations, SNAPSHOT_ANNOTATION);
}

/* Fails for a fault in the administrator's list. */
int snapshot_check_setting(struct fcvm_error *err);

/* Reads the annotation, and fails unless the list has what it names. */
int snapshot_choose(const struct config *config, struct fcvm_reference *ret,
		    struct fcvm_error *err);

/*
 * Pulls as much as a clone needs to start, and notes it in the record. What fetches the rest and
 * what serves its memory are for all pods of the host, so this process must not have entered
 * anything of the container yet. `memory` keeps that server until the VM has joined it.
 */
int snapshot_fetch(struct container *container, const struct config *config,
		   struct fcvm_memory_client *memory, struct fcvm_error *err);

/* Its "reference", "tag", "image", "on_restore", "memory_mib" and "cpus"; or NULL. */
static inline const cJSON *snapshot_of(const struct container *container)
{
	return fcvm_json_get(container->record, "snapshot");
}
