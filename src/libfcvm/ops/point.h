/* A fork point: a VM's runner makes it on request, and it is held until its forks have started. */
#pragma once

#include "control/control.h"
#include "store/snapshot.h"

#define FCVM_MAX_FORKS 1000

struct fcvm_point {
	struct fcvm_control control;
	struct fcvm_stage stage;
	int hold; /* the end of a pipe, whose closing tells a memory server that all have joined */
	struct fcvm_snapshot snapshot;
	bool holds_vm; /* if set before the request, the VM stays frozen and cut off from its peers
			*/
};

#define FCVM_POINT_INIT                                                                            \
	{                                                                                          \
		FCVM_CONTROL_INIT, FCVM_STAGE_INIT, -1, FCVM_SNAPSHOT_INIT                         \
	}

int fcvm_point_request(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		       const struct fcvm_mounts *redirected, struct fcvm_point *point,
		       struct fcvm_error *err);

/* Waits for the runner's answer, and opens `snapshot`. */
int fcvm_point_receive(struct fcvm_point *point, struct fcvm_error *err);

/* For one that `holds_vm`. Fails if the VM has not been held all along. */
int fcvm_point_release_vm(struct fcvm_point *point, struct fcvm_error *err);

void fcvm_point_close(struct fcvm_point *point);
