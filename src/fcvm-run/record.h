/* The VM's place in the store: its directory, the lock on that, and its record. */
#pragma once

#include <limits.h>

#include "core/clock.h"
#include "plan/plan.h"
#include "store/vmdir.h"

enum health {
	HEALTH_UNKNOWN,
	HEALTH_STARTING,
	HEALTH_HEALTHY,
	HEALTH_UNHEALTHY,
};

struct record {
	struct fcvm_stage dir;
	char id[FCVM_VM_ID_LENGTH + 1];
	char name[FCVM_MAX_NAME_LENGTH + 1];
	char hostname[HOST_NAME_MAX + 1];
	cJSON *json, *config; /* the second is a member of the first */
	bool is_transient;

	enum health health;	    /* as last saved */
	int64_t health_deadline_ms; /* until then, a change is not saved */
};

#define RECORD_INIT                                                                                \
	{                                                                                          \
		.dir.fd = -1, .health_deadline_ms = FCVM_NEVER                                     \
	}

/* Makes the directory, which nobody sees yet. Until record_keep(), the VM leaves nothing behind. */
int record_create(struct record *record, const struct plan *plan, struct fcvm_error *err);

/* Makes the VM appear, as "starting". */
int record_publish(struct record *record, struct fcvm_error *err);
void record_keep(struct record *record);

/* `exit_code` is that of the check that made it unhealthy, or 0. */
int record_note_running(struct record *record, enum health health, int exit_code,
			struct fcvm_error *err);

/* For every turn of the loop. It saves at a bounded rate, so a guest cannot keep the disk busy. */
void record_note_health(struct record *record, enum health health, int exit_code);

void record_note_warning(struct record *record, const char *warning);

/* This saves nothing. `console` may be empty. */
void record_note_end(struct record *record, const struct fcvm_exit *exit, const char *reason,
		     const struct fcvm_list *console);

/* Saves the record, or removes a transient VM, and so ends its life. */
void record_release(struct record *record);
void record_free(struct record *record);
