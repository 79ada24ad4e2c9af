/* A fork point: a memory that never changes, and lasts while it has users. */
#pragma once

#include "shared.h"

struct point {
	struct source source;
	atomic_size_t users;		 /* falls only under the lock */
	struct working_set *working_set; /* of its forks that use userfaultfd */

	pthread_mutex_t lock;
	pthread_cond_t released;
	struct shared shared; /* under the lock; started for the first who asks */
};

/* The caller is the one user of each of these. The first has no table yet. */
int point_new(struct point **ret_point, struct fcvm_error *err);
int point_of_root(struct point **ret_point, struct fcvm_error *err);

/* Takes NULL too. The last user waits until no VMM has the point mapped. */
void point_release(struct point *point);

/* Returns when the caller is its only user, or fails at the deadline. */
int point_await_desertion(struct point *point, int64_t deadline_ms);

/* If earlier forks have shared their points, gets this one ready while its own are starting. */
void point_anticipate(struct point *point);

/* Returns a path descriptor of its memory as a file, which stays the point's. */
int point_share(struct point *point, struct fcvm_error *err);

/* Writes a pack of its pages that are not the root's. */
int point_write_layer(struct point *point, int fd, struct fcvm_error *err);
