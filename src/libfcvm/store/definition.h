/*
 * What it takes to boot a VM again, besides its record's "config". It has the workload's variables,
 * so it is apart from the record, which is printed. A VM's directory has one, and so has a
 * snapshot.
 *
 * It has the shape of an image's record, whose "oci" has the VM's own command, variables, user and
 * working directory. fcvm-store(5) has the rest.
 */
#pragma once

#include "store/image.h"

#define FCVM_DEFINITION "definition.json"
#define FCVM_DEFINITION_FORMAT 1

/*
 * Opens the VM or snapshot in `dirfd`, which has `config`, as an image. fcvm 0.2 wrote no
 * definition. One is then pieced together, and `ret_warning` says what it lacks.
 */
int fcvm_definition_open(const struct fcvm_store *store, int dirfd, const cJSON *config,
			 struct fcvm_image *image, struct fcvm_error *ret_warning,
			 struct fcvm_error *err);

/*
 * Puts what the VM's options said of its health check into an image's `defaults`, which keep the
 * rest. They have no place for a URL.
 */
void fcvm_definition_merge_health_check(const cJSON *config, cJSON *defaults);
