/* What makes this VM itself and not its source: its clock, its entropy and its name. */
#pragma once

#include "core/error.h"
#include "core/frame.h"

/* Holds the files that are mounted over the container's /etc/hostname, hosts and resolv.conf. */
#define IDENTITY_DIR "/run"

int identity_create_files(struct fcvm_error *err);

/* These take the fields of an IDENTITY frame, and of a THAW frame. */
int identity_assume(struct fcvm_bytes fields, struct fcvm_error *err);
int identity_set_clock(struct fcvm_bytes fields, struct fcvm_error *err);
