/* What the kernel and the agent did during the start, for the host's --boot-profile. */
#pragma once

#include "core/buffer.h"
#include "core/protocol.h"

int64_t timeline_now(void);

/* Notes something that ends now, and returns the time. */
int64_t timeline_note(enum fcvm_span_kind kind, const char *name, int64_t start_ns);

/* For a clone, whose start the earlier notes are no part of. */
void timeline_forget(void);

/* Carries the notes over an exec, in a file. */
void timeline_save(void);
void timeline_restore(void);

/* Appends the fields of a TIMELINE frame. */
void timeline_report(struct fcvm_buffer *fields);
