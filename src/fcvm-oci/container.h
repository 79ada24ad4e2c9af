/*
 * A container as the runtime knows it between commands: a directory under the root, locked by its
 * stand-in for as long as that lives. Only the stand-in writes the record, and other commands leave
 * marks beside it.
 */
#pragma once

#include "control/control.h"
#include "core/pod.h"

#define OCI_VERSION "1.2.0"

#define CONTAINER_CREATED "created"
#define CONTAINER_STARTED "started"
#define CONTAINER_PAUSED "paused"

enum status {
	STATUS_CREATING,
	STATUS_CREATED,
	STATUS_RUNNING,
	STATUS_PAUSED,
	STATUS_STOPPED,
};

struct container {
	const char *root;
	char id[FCVM_CONTAINER_ID_SIZE];
	int fd;
	cJSON *record;
};

#define CONTAINER_INIT                                                                             \
	{                                                                                          \
		.fd = -1                                                                           \
	}

/* Makes a new one, which is locked until all copies of its descriptor are closed. */
int container_make(const char *root, const char *id, struct container *container,
		   struct fcvm_error *err);
int container_save(const struct container *container, struct fcvm_error *err);

/* Fails with -ENOENT. */
int container_open(const char *root, const char *id, struct container *container,
		   struct fcvm_error *err);
void container_close(struct container *container);
int container_remove(const struct container *container, struct fcvm_error *err);

/* Opens the living one under the same root whose record has `number` at `key`, if there is one. */
bool container_find(const struct container *neighbour, const char *key, int64_t number,
		    struct container *found);

enum status container_status(const struct container *container);
const char *status_name(enum status status);
int container_set_mark(const struct container *container, const char *mark, bool is_set,
		       struct fcvm_error *err);

/* Its state as the specification has it. The caller frees it. */
cJSON *container_describe(const struct container *container, enum status status);

/* Returns a pidfd of its stand-in, or fails with -ESRCH. */
int container_open_stand_in(const struct container *container);

/* Notes the directory of its VM, which is "vm" in the record from then on. */
int container_join(struct container *container, const char *vm_path, struct fcvm_error *err);

/* Connects to that VM's runner. Fails with -ESRCH if there is none. */
int container_connect(const struct container *container, struct fcvm_control *control,
		      struct fcvm_error *err);

/*
 * One request of the guest, with any further `fields`. The fields of the answer are appended to any
 * `answer`. Fails with -ESRCH if the container has stopped, or with -ETIMEDOUT.
 */
int container_ask(const struct container *container, enum fcvm_pod_request request,
		  const struct fcvm_buffer *fields, struct fcvm_buffer *answer,
		  struct fcvm_error *err);

#define AUTO_CONTAINER FCVM_CLEANUP(container_close)
