/* The VM's place in the store: its directory, its lock and its record. */
#pragma once

#include "core/process.h"
#include "plan.h"
#include "store/vmdir.h"

struct home {
	struct fcvm_stage dir;
	char id[FCVM_VM_ID_LENGTH + 1];
	char name[FCVM_MAX_NAME_LENGTH + 1];
	cJSON *record;
	int listener;
	bool is_transient;
};

#define HOME_INIT                                                                                  \
	{                                                                                          \
		.dir.fd = -1, .listener = -1                                                       \
	}

/* Makes the VM appear, as "starting". Until home_keep(), it leaves nothing behind. */
int home_create(const struct fcvm_store *store, const struct plan *plan, struct home *home,
		struct fcvm_error *err);
void home_keep(struct home *home);

cJSON *home_config(const struct home *home);
int home_save(const struct home *home, struct fcvm_error *err);

void home_note_end(struct home *home, const struct fcvm_exit *exit, const char *reason);

/* Saves the record, or removes a transient VM, and so ends its life. The caller frees `record`. */
void home_close(struct home *home);
