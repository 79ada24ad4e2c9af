/*
 * The host's inotify watches, one for each node that the client may cache for long. A file has its
 * own, since its directory's would miss what is done through another link.
 */
#pragma once

#include <sys/inotify.h>

#include "file.h"

#define OF_CONTENTS (IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE)
#define OF_ENTRIES (IN_CREATE | IN_DELETE | IN_MOVE)

/* Before the process is confined. */
void watches_prepare(void);

/* Makes the instance, if the user can spare one. Without it, no watch is to be had. */
void watches_open(void);

/* Readable when there are events; or -1. */
int watches_fd(void);

/* Returns its number, or 0 if there is none to spare or it might miss changes. */
int watches_add(const struct file *file, uint64_t node);
void watches_remove(int number);

/* 0 for one that has been removed. */
uint64_t watches_node(int number);
