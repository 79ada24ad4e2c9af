/* The VM's place in the store: its directory, the lock on that, and its record. */
#pragma once

#include <limits.h>

#include "core/clock.h"
#include "plan/plan.h"
#include "rollback.h"
#include "worker.h"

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
	cJSON *json, *config;	      /* the second is a member of the first */
	bool is_transient, is_doomed; /* after the second, it cannot be kept any more */
	bool is_unsaved;	      /* the VM runs only for its files, and counts as stopped */
	bool has_begun, is_stopped;   /* a run has been published; and a stop has been asked for */
	struct worker syncer;
	struct rollback rollback;

	enum health health;	    /* as last saved */
	int64_t health_deadline_ms; /* until then, a change is not saved */
};

#define RECORD_INIT                                                                                \
	{                                                                                          \
		.dir.fd = -1, .rollback = ROLLBACK_INIT, .health_deadline_ms = FCVM_NEVER          \
	}

/*
 * Makes the directory of a new VM, which nobody sees yet, or takes over that of one that starts
 * again. Until record_keep(), a new VM leaves nothing behind.
 */
int record_open(struct record *record, const struct plan *plan, struct fcvm_error *err);

/* Makes the VM appear, as starting or as created. */
int record_publish(struct record *record, enum fcvm_vm_status status, struct fcvm_error *err);

/* Into a new file, unless `path` is NULL. */
int record_write_id(const struct record *record, const char *path, struct fcvm_error *err);

/* From here on it stays in the store. Its files are written to the disk in the background. */
void record_keep(struct record *record);

/* From here on it goes at its end. */
void record_doom(struct record *record);

/* `exit_code` is that of the check that made it unhealthy, or 0. */
int record_note_running(struct record *record, enum health health, int exit_code,
			struct fcvm_error *err);

/* For every turn of the loop. It saves at a bounded rate, so a guest cannot keep the disk busy. */
void record_note_health(struct record *record, enum health health, int exit_code);

/* For a member of a pool. By its claim, the pool has given its directory any name. */
int record_note_pooled(struct record *record, struct fcvm_error *err);
void record_note_claim(struct record *record, const struct fcvm_spec *spec);

void record_note_pause(struct record *record, bool is_paused);

/* For `fcvm events`: a client has asked for this signal. */
void record_note_signal(struct record *record, int number, bool is_stop);

/* Takes the name that its directory has been given. */
int record_follow_rename(struct record *record, struct fcvm_error *err);

/* Takes `list`, which is where the VM may connect from now on. */
int record_note_destinations(struct record *record, cJSON *list, struct fcvm_error *err);

void record_note_warning(struct record *record, const char *warning);

/* This saves nothing. `console` may be empty. */
void record_note_end(struct record *record, const struct fcvm_exit *exit, const char *reason,
		     const struct fcvm_list *console);

/* Keeps its console for `fcvm logs`. */
void record_keep_console(const struct record *record, const struct fcvm_list *lines);

/* Saves the record, or removes a transient VM, and unlocks it. Fails if it is not all on disk. */
int record_release(struct record *record, struct fcvm_error *err);
void record_free(struct record *record);
