/* --boot-profile: what the host, the VMM and the guest did during a start, and when. */
#pragma once

#include "chart.h"
#include "core/error.h"
#include "core/frame.h"

struct timeline {
	int fd;
	int64_t origin_us;
	struct fcvm_buffer spans;
	struct span hosts_step, vmms_step; /* those that are under way */
};

#define TIMELINE_INIT                                                                              \
	{                                                                                          \
		.fd = -1                                                                           \
	}

/* Until this is called, the others do nothing. */
int timeline_open(struct timeline *timeline, const char *path, struct fcvm_error *err);

static inline bool timeline_is_open(const struct timeline *timeline)
{
	return timeline->fd >= 0;
}

/* Ends the host's last step, and begins the next. */
void timeline_step(struct timeline *timeline, const char *name);

/* The same for the VMM. NULL begins none. */
void timeline_vmm_step(struct timeline *timeline, const char *name);

/* Takes the fields of a TIMELINE frame. */
void timeline_add_guests(struct timeline *timeline, struct fcvm_bytes fields);

/* Writes the chart, and closes its file. */
int timeline_close(struct timeline *timeline, const char *title, struct fcvm_error *err);
