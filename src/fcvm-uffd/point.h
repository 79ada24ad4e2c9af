/* A fork point: a memory that never changes, and lasts while it has users. */
#pragma once

#include "shared.h"

struct point {
	struct source source;
	atomic_size_t users;
	struct working_set *working_set; /* of the VMs that are adopted from it */

	pthread_mutex_t lock;
	struct shared shared; /* under the lock; started for the first who asks */
};

/* The caller is the one user of each of these. The first has no table yet. */
int point_new(struct point **ret_point, struct fcvm_error *err);
int point_of_root(struct point **ret_point, struct fcvm_error *err);

/* Takes NULL too. The last user waits until no VMM has the point mapped. */
void point_release(struct point *point);

/* Returns a path descriptor of its memory as a file, which stays the point's. */
int point_share(struct point *point, struct fcvm_error *err);

/* Writes a pack of its pages that are not the root's. */
int point_write_layer(struct point *point, int fd, struct fcvm_error *err);
