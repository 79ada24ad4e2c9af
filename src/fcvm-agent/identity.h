/* What makes this VM itself and not its source: its clock, entropy, network and names. */
#pragma once

#include "core/error.h"
#include "core/frame.h"

int identity_prepare(struct fcvm_error *err);

/* These take the fields of an IDENTITY frame, and of a THAW frame. */
int identity_assume(struct fcvm_bytes fields, bool has_workload, struct fcvm_error *err);
int identity_set_clock(struct fcvm_bytes fields, struct fcvm_error *err);
