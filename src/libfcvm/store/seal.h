/*
 * What a snapshot's record says of its files: their lengths, checksums and times.
 *
 * Reading them all would take longer than starting a clone. But whatever writes to a file changes
 * its time, so only a file with another time is read, and if it is whole its time is put back.
 */
#pragma once

#include <sys/stat.h>

#include "store/snapshot.h"

enum fcvm_check {
	FCVM_CHECK_LENGTHS,
	FCVM_CHECK_TOUCHED,
	FCVM_CHECK_TOUCHED_DISKS, /* the same, but for the memory and the VMM's state */
	FCVM_CHECK_ALL,
};

/* Fails with -EBADMSG for damage, and with nothing else for that. */
int fcvm_seal_check(const struct fcvm_snapshot *snapshot, enum fcvm_check check,
		    struct fcvm_error *err);

/* Adds to the record what it does not yet say of each file. */
int fcvm_seal_add(struct fcvm_snapshot *snapshot, struct fcvm_error *err);

/* Empty if the record has none for the file. */
const char *fcvm_seal_sum(const cJSON *record, const char *name);

bool fcvm_seal_is_untouched(const cJSON *record, const char *name, const struct stat *status);

/* For a file that is known to have the record's sum: it counts as untouched again. */
void fcvm_seal_restore_time(const struct fcvm_snapshot *snapshot, const char *name);

/* For a file that is known to have this sum now. */
void fcvm_seal_set(cJSON *record, const char *name, const char *sum, const struct stat *status);

/* Copies what one record says of a file to another, for a hard link to that file. */
void fcvm_seal_inherit(const cJSON *from, const char *name, cJSON *to);
