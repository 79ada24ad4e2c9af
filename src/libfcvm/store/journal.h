/* The journal of what has happened to VMs, which `fcvm events` reads. */
#pragma once

#include "store/store.h"
#include "text/json.h"

/* Opens the directory of the journal of events, and makes it if need be. */
int fcvm_journal_open(const struct fcvm_store *store);

/*
 * Adds an event to the journal, with one further attribute unless `key` is NULL. A VM's life does
 * not depend on that, so a failure is ignored.
 */
void fcvm_journal_add(const struct fcvm_store *store, const cJSON *record, const char *action,
		      const char *key, const char *value);

/* The same for the end of a run, as the record has it. */
void fcvm_journal_add_end(const struct fcvm_store *store, const cJSON *record);
