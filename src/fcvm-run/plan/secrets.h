/*
 * What the guest's processes get in place of the VM's secrets: a placeholder for each, and the
 * authority by which fcvm-egress answers for their hosts. No value ever reaches the runner.
 */
#pragma once

#include "core/process.h"
#include "text/json.h"

/* Each takes the "network" of the VM's config. */
bool secrets_exist(const cJSON *network);

/* Fails if `given`, the user's own variables, would put a value into the guest. */
int secrets_check_variables(const cJSON *network, const struct fcvm_list *given,
			    struct fcvm_error *err);

int secrets_give(const cJSON *network, struct fcvm_process *process, struct fcvm_error *err);

/* The same for the fields of an exec's START, which it appends to `out`. */
int secrets_give_to_exec(const cJSON *network, struct fcvm_bytes start, struct fcvm_buffer *out,
			 struct fcvm_error *err);

/* Appends ",HOST" for each host, as no_proxy has them. */
void secrets_list_hosts(const cJSON *network, struct fcvm_buffer *out);
