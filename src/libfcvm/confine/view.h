/*
 * The files that a process may still use once it is confined, as a Landlock ruleset. Where the
 * kernel has none, or one that forbids all moves between directories (before 5.19), it is empty and
 * forbids nothing.
 */
#pragma once

#include <linux/landlock.h>

#include "core/error.h"

/* Later than Debian 12's header. */
#ifndef LANDLOCK_ACCESS_FS_TRUNCATE
#define LANDLOCK_ACCESS_FS_TRUNCATE (1ULL << 14)
#endif

#define FCVM_MAY(right) LANDLOCK_ACCESS_FS_##right
#define FCVM_MAY_READ (FCVM_MAY(READ_FILE) | FCVM_MAY(READ_DIR))
#define FCVM_MAY_RUN (FCVM_MAY_READ | FCVM_MAY(EXECUTE))
#define FCVM_MAY_WRITE (FCVM_MAY_READ | FCVM_MAY(WRITE_FILE) | FCVM_MAY(TRUNCATE))
#define FCVM_MAY_MANAGE                                                                            \
	(FCVM_MAY_WRITE | FCVM_MAY(MAKE_DIR) | FCVM_MAY(MAKE_FIFO) | FCVM_MAY(MAKE_REG) |          \
	 FCVM_MAY(MAKE_SOCK) | FCVM_MAY(MAKE_SYM) | FCVM_MAY(REFER) | FCVM_MAY(REMOVE_DIR) |       \
	 FCVM_MAY(REMOVE_FILE))
#define FCVM_MAY_MAKE_DEVICES (FCVM_MAY(MAKE_BLOCK) | FCVM_MAY(MAKE_CHAR))

struct fcvm_view {
	int fd;
	uint64_t known_rights;
	int failure; /* the first, which entering the view reports */
};

enum fcvm_reach {
	FCVM_SIGNALS_NOBODY, /* but itself and what it starts; from Linux 6.12 */
	FCVM_SIGNALS_OTHERS,
};

struct fcvm_view fcvm_view_open(enum fcvm_reach reach);

/* An empty `path` means `dirfd` itself. What does not exist is passed over, as is NULL. */
void fcvm_view_add(struct fcvm_view *view, int dirfd, const char *path, uint64_t rights);

/* Libraries, and what it takes to find hosts by name and to check their certificates. */
void fcvm_view_add_system(struct fcvm_view *view);

/* For the calling thread and those that it starts. It must have set no_new_privs. */
int fcvm_view_enter(const struct fcvm_view *view, struct fcvm_error *err);
void fcvm_view_close(struct fcvm_view *view);

#define FCVM_AUTO_VIEW FCVM_CLEANUP(fcvm_view_close)
