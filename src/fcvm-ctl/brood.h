/* Starting the forks of one point: all of them, or none. */
#pragma once

#include "store/store.h"
#include "text/json.h"

/* Executes `command` with the point's directory as descriptor 3, and `ready` as 4. */
void brood_execute(char **command, int point_fd, int ready);

/*
 * Appends the records of `count` new VMs to `children`. If one does not start, removes the others,
 * and returns a negative errno or, having passed its error on, its exit status.
 */
int brood_start(const struct fcvm_store *store, char **command, int point_fd, size_t count,
		cJSON *children, struct fcvm_error *err);
