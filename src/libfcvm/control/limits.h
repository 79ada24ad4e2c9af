/* How long anyone waits for a guest or a runner. fcvm(7) lists the limits. */
#pragma once

#include "core/error.h"

struct fcvm_limits {
	int64_t answer_ms; /* for a guest to say anything */
	int64_t freeze_ms; /* for it to come to rest for a save, and to come back after */
	int64_t runner_ms; /* for a runner to take a request */
	int64_t flush_ms;  /* for a guest that is being ended to write out its mounts */
	int64_t fetch_ms;  /* for a registry to send anything of a snapshot that is arriving */
};

/* From FCVM_ANSWER_TIMEOUT and FCVM_FETCH_TIMEOUT. Even if those are bad, it gives the defaults. */
int fcvm_limits_read(struct fcvm_limits *ret, struct fcvm_error *err);
