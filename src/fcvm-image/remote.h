/* A name in a registry, with all the places that may serve it and the logins for those. */
#pragma once

#include "manifest.h"
#include "registry.h"
#include "text/option.h"

/* Rows for a command's table, which fill in a struct registry_options. */
/* clang-format off */
#define REGISTRY_OPTIONS(options) \
	{ "authfile", "FILE", "take logins from this file alone", fcvm_as_text, \
	  &(options)->auth_file.path }, \
	{ "cert-dir", "DIR", "trust the certificates in this directory", fcvm_as_text, \
	  &(options)->certificate_directory }, \
	{ "insecure", NULL, "accept any certificate, and plain HTTP", fcvm_as_flag, \
	  &(options)->is_insecure }, \
	{ "tls-verify", NULL, "with =false, the same", fcvm_as_negation, &(options)->is_insecure }
/* clang-format on */

/* All zeros is a closed one. */
struct remote {
	struct fcvm_reference reference;	 /* as the user named it, wherever it comes from */
	struct registry registries[MAX_SOURCES]; /* in the order in which to try them */
	size_t count;
	struct fcvm_error blocked; /* why a source was left out, or empty */
};

/*
 * `name` may start with docker://. This reads settings and runs credential helpers, so it comes
 * before confinement, and makes no request. A push has one registry, and never a mirror.
 * The remote must be closed even if this fails.
 */
int remote_open(struct remote *remote, const char *name, struct registry_options *options,
		bool pushes, struct fcvm_error *err);
void remote_close(struct remote *remote);

/* Calls `attempt` for each registry until one succeeds, or the fault is this machine's. */
int remote_try(struct remote *remote,
	       int (*attempt)(void *context, struct registry *registry, struct fcvm_error *err),
	       void *context, struct fcvm_error *err);

/*
 * Fetches one of the "manifests" or "blobs", and checks its digest. With none `expected`, it asks
 * for the reference's digest, or for its tag and checks what the registry claims.
 */
int registry_fetch_document(struct registry *registry, CURL *curl, const char *kind,
			    struct digest expected, struct fcvm_buffer *text,
			    struct fcvm_error *err);

#define AUTO_REMOTE FCVM_CLEANUP(remote_close)
