/*
 * The server of one family of forks: a VM that can be protected, and all that descends from it by
 * way of protection. They have one pool of pages, so a table names a page wherever it came from.
 *
 * Each runner is a member, with a thread for its requests and, if its VM is forkable, one for the
 * faults. Each fork point has a thread while it is on offer and while its pages are being saved.
 * The main thread only waits until there are none.
 */
#pragma once

#include "hot_pages.h"
#include "memory/pool.h"
#include "source.h"

struct family {
	struct source *root; /* the first VM's snapshot */
	struct fcvm_pool pool;
	atomic_size_t threads;

	/*
	 * Forks touch much the same pages as they wake. The first set is for those that are served
	 * through userfaultfd, and the second for those that map a file.
	 */
	struct working_set working_set;
	struct hot_pages reads;
	pthread_mutex_t reads_lock;
};

extern struct family family;

/* Takes `runner`, the connection of the first VM. */
int family_run(struct source *root, int runner, struct fcvm_error *err);

/* Starts a thread that nobody waits for. It must end with family_end_thread(). */
int family_start_thread(const char *name, void *(*run)(void *object), void *object);
void family_end_thread(void);
