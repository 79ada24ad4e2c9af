/*
 * What the client has set for a file and the host's file cannot, or must not, have. It is kept in
 * an extended attribute or, for a file that takes none, in the directory of owners.
 */
#pragma once

#include "file.h"

/* Attributes that start so are the server's own. */
#define OWN_XATTR_PREFIX "user.fcvm."

#define HOSTS_ID UINT32_MAX

struct record {
	uint32_t uid, gid; /* or HOSTS_ID, to show the host's */
	uint32_t mode, device;
	uint32_t host_mode; /* `mode` stands only while the host's file has this one */
};

/* False if it has none. */
bool record_read(const struct file *file, struct record *ret_record);
int record_write(const struct file *file, const struct record *record);
void record_erase(const struct file *file);

/* For a file that has lost its last name. Its attributes go by themselves. */
void record_discard(const struct file *file);
