/* What each of inotify's events means for the client. The caller keeps threads apart. */
#pragma once

#include "core/base.h"

enum events_need {
	EVENTS_NEED_RECHECK = 1 << 0, /* a directory may have left the volume, with its watches */
	EVENTS_WERE_LOST = 1 << 1,
};

/* Reads all that there are, and gathers notices. Returns what else is to be done. */
unsigned events_read(void);

/* Takes the long leases from the files that were opened since the last call, and still are. */
void events_look_at_open_files(void);
bool events_have_open_files(void);
