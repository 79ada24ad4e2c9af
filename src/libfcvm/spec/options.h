/* The table of a VM's options, and all that follows from it. options.def has the rows. */
#pragma once

#include "spec/row.h"
#include "spec/spec.h"
#include "text/option.h"

/* It ends with a row that has no name. */
extern const struct fcvm_spec_option fcvm_spec_options[];

/* Each of these chooses the rows that one program takes. */
typedef bool fcvm_spec_filter(const struct fcvm_spec_option *row);
fcvm_spec_filter fcvm_is_for_runner, fcvm_is_for_network, fcvm_is_for_exec, fcvm_is_for_claim;

/* Those of the first two. */
fcvm_spec_filter fcvm_is_for_start;

/* The row for the `word` "NAME" or "NAME=VALUE", or NULL. */
const struct fcvm_spec_option *fcvm_spec_find(const char *word, fcvm_spec_filter *filter);

/* The row as an option that sets its member of `spec`. */
struct fcvm_option fcvm_spec_bind(struct fcvm_spec *spec, const struct fcvm_spec_option *row);

/* Parses `value`, which must last as long as `spec`. It is NULL for a switch that stands alone. */
int fcvm_spec_set(struct fcvm_spec *spec, const struct fcvm_spec_option *row, const char *value,
		  struct fcvm_error *err);

/* A row that was given though none of `verbs` takes it, or NULL. */
const struct fcvm_spec_option *fcvm_spec_find_misplaced(const struct fcvm_spec *spec,
							unsigned verbs);

/* Sets the members of a record's "config" that rows have a key for. */
void fcvm_spec_record(const struct fcvm_spec *spec, cJSON *config);

/* The same, but only those that the workload can notice. */
void fcvm_spec_record_visible(const struct fcvm_spec *spec, cJSON *config);

/* The reverse, for a clone or another start: what was not given is as `config` has it. */
int fcvm_spec_inherit(struct fcvm_spec *spec, const cJSON *config, bool is_same_vm,
		      struct fcvm_error *err);

/* It closes no descriptor. */
void fcvm_spec_free(struct fcvm_spec *spec);

#define FCVM_AUTO_SPEC FCVM_CLEANUP(fcvm_spec_free)
