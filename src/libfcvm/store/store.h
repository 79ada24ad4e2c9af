/*
 * The directory that holds all of fcvm's data; fcvm-store(5) has its layout.
 *
 * An object is a directory. It is built in a stage under tmp/, appears by one rename, and goes by
 * another. Its maker holds a lock on it, so whatever lies unlocked in tmp/ is rubbish.
 */
#pragma once

#include "core/error.h"

#define FCVM_STORE_CACHE "cache"
#define FCVM_STORE_EVENTS "events"
#define FCVM_STORE_GUESTS "guests"
#define FCVM_STORE_IMAGES "images"
#define FCVM_STORE_NETWORKS "networks"
#define FCVM_STORE_SERVERS "servers"
#define FCVM_STORE_SNAPSHOTS "snapshots"
#define FCVM_STORE_TMP "tmp"
#define FCVM_STORE_TRANSFERS "transfers"
#define FCVM_STORE_VMS "vms"
#define FCVM_STORE_VOLUMES "volumes"

struct fcvm_store {
	int fd;
	char *path;
};

struct fcvm_stage {
	const struct fcvm_store *store;
	int fd;	       /* stays open, and locked, after the stage is published */
	char path[32]; /* within the store; empty once published */
};

#define FCVM_STORE_INIT                                                                            \
	{                                                                                          \
		.fd = -1                                                                           \
	}
#define FCVM_STAGE_INIT                                                                            \
	{                                                                                          \
		.fd = -1                                                                           \
	}

/* Opens the store that the environment names, and makes it if need be. */
int fcvm_store_open(struct fcvm_store *store, struct fcvm_error *err);
int fcvm_store_open_at(const char *path, struct fcvm_store *store, struct fcvm_error *err);
void fcvm_store_close(struct fcvm_store *store);

/* Opens an object's directory. Fails with -ENOENT also for what is not a valid name. */
int fcvm_store_open_object(const struct fcvm_store *store, const char *area, const char *name);

/* False once the object has been removed, even if another now has its name. */
bool fcvm_store_still_has(const struct fcvm_store *store, const char *area, const char *name,
			  int object_fd);

/* Corrects `name` if the object has been renamed. False once it has been removed. */
bool fcvm_store_find_name(const struct fcvm_store *store, const char *area, int object_fd,
			  char *name, size_t size);

/* Fails with -EEXIST if `new_name` is taken, and with -ENOENT if `name` is no longer its own. */
int fcvm_store_rename(const struct fcvm_store *store, const char *area, const char *name,
		      int object_fd, const char *new_name, struct fcvm_error *err);

/* True while the maker of an object still holds it. */
bool fcvm_store_is_locked(int object_fd);

/* Excludes others who lock the area, until the returned descriptor is closed. */
int fcvm_store_lock(const struct fcvm_store *store, const char *area, struct fcvm_error *err);

/* Removes the object, unless its name has since passed from `object_fd` to another. */
int fcvm_store_remove(const struct fcvm_store *store, const char *area, const char *name,
		      int object_fd, struct fcvm_error *err);

/* The same, under whatever name it has by now. Returns 1 if it was still there. */
int fcvm_store_find_and_remove(const struct fcvm_store *store, const char *area, const char *name,
			       int object_fd, struct fcvm_error *err);

/* The same as the first, for a caller that holds the area's lock. */
int fcvm_store_remove_locked(const struct fcvm_store *store, const char *area, const char *name,
			     struct fcvm_error *err);

/* Removes what killed programs left in tmp/. */
void fcvm_store_sweep(const struct fcvm_store *store);

int fcvm_stage_begin(const struct fcvm_store *store, struct fcvm_stage *stage,
		     struct fcvm_error *err);

/*
 * Opens another program's stage by way of this store. A descriptor from another mount namespace
 * leads through another mount, across which no hard link can be made.
 */
int fcvm_stage_reopen(const struct fcvm_store *store, int stage_fd, struct fcvm_error *err);

/* Fails with -EEXIST if the name is taken. If `durable`, the object survives a crash whole. */
int fcvm_stage_publish(struct fcvm_stage *stage, const char *area, const char *name, bool durable,
		       struct fcvm_error *err);

/* Unlocks the stage, and removes it unless it was published. */
void fcvm_stage_end(struct fcvm_stage *stage);

#define FCVM_AUTO_STORE FCVM_CLEANUP(fcvm_store_close)
#define FCVM_AUTO_STAGE FCVM_CLEANUP(fcvm_stage_end)
