/* The VM's host name, and the container's /etc/hostname, hosts and resolv.conf. */
#pragma once

#include "core/error.h"
#include "core/frame.h"

/* Holds the files that are mounted over the container's. */
#define NAMES_DIR "/run"

int names_create_files(struct fcvm_error *err);

/* Takes the fields of an IDENTITY frame. */
int names_assume(struct fcvm_bytes fields, struct fcvm_error *err);

/* For when the domain name may have changed. The host's full name goes into /etc/hosts. */
int names_note_domain(struct fcvm_error *err);
