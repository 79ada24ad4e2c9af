/* What --secret says: a variable whose value stays outside the guest, and where it may be sent. */
#pragma once

#include "core/buffer.h"
#include "text/destination.h"

#define FCVM_MAX_SECRETS 32
#define FCVM_MAX_SECRET_HOSTS 32
#define FCVM_MAX_SECRET_NAME_LENGTH 128

/* A shorter value would be found, and hidden, in replies that have it by chance. */
#define FCVM_MIN_SECRET_SIZE 8
#define FCVM_MAX_SECRET_SIZE 8192

struct fcvm_secret {
	char name[FCVM_MAX_SECRET_NAME_LENGTH + 1];
	char placeholder[FCVM_MAX_SECRET_NAME_LENGTH + 32]; /* the guest's value of it */
	struct fcvm_destinations hosts;			    /* names, each with ports */
};

/* NAME@HOST[:PORTS][,HOST[:PORTS]...] */
int fcvm_secret_parse(const char *text, struct fcvm_secret *ret, struct fcvm_error *err);
void fcvm_secret_free(struct fcvm_secret *secret);

/* The item of `texts` that is NAME@... or NAME=..., or NULL. The last one counts. */
const char *fcvm_secret_find(const struct fcvm_list *texts, const char *name);

/* Fails unless each of `files` is NAME=FILE for one of the secrets `specs`. */
int fcvm_secret_check_files(const struct fcvm_list *specs, const struct fcvm_list *files,
			    struct fcvm_error *err);

/* From the file that one of `files` names, or else from the environment. */
int fcvm_secret_read(const char *name, const struct fcvm_list *files, struct fcvm_buffer *value,
		     struct fcvm_error *err);

/*
 * Appends to `files` another NAME=FILE with the same contents, which this process and those that it
 * starts can read any number of times. `file` itself may be a pipe, or one of our descriptors.
 */
int fcvm_secret_hold_file(const char *file, struct fcvm_list *files, struct fcvm_error *err);

#define FCVM_AUTO_SECRET FCVM_CLEANUP(fcvm_secret_free)
