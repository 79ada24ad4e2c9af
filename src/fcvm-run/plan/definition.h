/* Making a VM's definition, and booting by one. store/definition.h says what that is. */
#pragma once

#include "vmm/machine.h"
#include "workload.h"

/* For when `workload` has all but its proxies. The caller frees it. */
cJSON *definition_make(const struct fcvm_spec *spec, const struct origin *origin,
		       const struct workload *workload);

/* For a boot that has a source: completes `spec` to ask for the machine that the source had. */
int definition_apply(const struct origin *origin, struct fcvm_machine_spec *spec,
		     struct fcvm_machine *ret_earlier, struct fcvm_error *err);

/* Gives a new VM's directory `definition` or, if that is NULL, its source's. */
int definition_store(const cJSON *definition, const struct origin *origin, int dirfd,
		     struct fcvm_error *err);
