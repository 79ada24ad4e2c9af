/* --boot-profile: what the host, the VMM and the guest did during a start, and when. */
#pragma once

#include "core/error.h"
#include "core/frame.h"

/* Until this is called, the others do nothing. */
int timeline_open(const char *path, struct fcvm_error *err);
bool timeline_is_open(void);

/* Ends the host's last step, and begins the next. */
void timeline_step(const char *name);

/* The same for the VMM. NULL begins none. */
void timeline_vmm_step(const char *name);

/* Takes the fields of a TIMELINE frame. */
void timeline_add_guests(struct fcvm_bytes fields);

/* Writes the chart, and closes its file. */
int timeline_close(const char *title, struct fcvm_error *err);
