/* What is served, and on what terms. Nothing here changes once the client has been greeted. */
#pragma once

#include <sys/types.h>

#include "core/error.h"

struct export
{
	bool is_read_only;
	bool is_delegated; /* the client's kernel caches writes */
	bool is_cached;	   /* the client heeds the notices of changes */
	bool is_replayed;  /* and it repeats the changes, for its watchers */
	bool allows_setuid, allows_devices;
	bool has_acls;	       /* the client's kernel enforces access control lists */
	bool drops_privileges; /* at a write, so that the kernel need not ask about them first */

	dev_t device; /* of the root */

	/* The first change to a file copies it up, which gives it a new birth and breaks its links.
	 */
	bool is_overlay;

	bool is_root; /* and so gives the host's files the owners that the client does */
	bool is_copy; /* the files are this client's own, made from a snapshot's copy */
	uid_t own_uid, shown_uid; /* without root, the user's files are shown as the client's */
	gid_t own_gid, shown_gid;
	int owners_fd; /* the directory of records for files that take no attributes */
};

extern struct export export;

/* Makes `path` the root node. With no `owners_path`, the records are in the store. */
int export_open(const char *path, const char *owners_path, struct fcvm_error *err);
