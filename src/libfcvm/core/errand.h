/*
 * What a relay cannot do itself, because the kernel would wait for the relay while it does it. A
 * helper, be it a thread or a process, gets errands over a socket and runs one at a time.
 */
#pragma once

#include "core/error.h"
#include "core/fusepipe.h"
#include "core/loop.h"

enum fcvm_errand_kind {
	FCVM_ERRAND_REFRESH,
	FCVM_ERRAND_PRUNE,
	FCVM_ERRAND_RESIZE,
	FCVM_ERRAND_OWNERS, /* this and higher ones are for the helper's owner to define */
};

struct fcvm_errand {
	int kind;
	int device, mount; /* the helper has these descriptors under the same numbers */
	struct fcvm_fuse_refresh refresh;
	struct fcvm_fuse_resized resized;
};

struct fcvm_errands {
	int fd; /* a SOCK_SEQPACKET socket; closed once the helper has gone */
	struct fcvm_buffer queue;
	bool is_busy, has_reported;
	struct fcvm_error report; /* the helper's last; empty for a success */
};

/* Returns the helper's end. */
int fcvm_errands_open(struct fcvm_errands *errands);
void fcvm_errands_add(struct fcvm_errands *errands, struct fcvm_errand errand);
void fcvm_errands_watch(struct fcvm_errands *errands, struct fcvm_loop *loop);
bool fcvm_errands_are_done(const struct fcvm_errands *errands);

/* Even a remount that changes nothing writes dirty pages, and drops names that are not in use. */
int fcvm_remount(int mount, bool makes_read_only);

/* The helper's half. It reports each errand's end, with a `failure` or NULL. */
bool fcvm_errand_await(int fd, struct fcvm_errand *ret_errand);
void fcvm_errand_run(const struct fcvm_errand *errand);
void fcvm_errand_report(int fd, const struct fcvm_error *failure);
