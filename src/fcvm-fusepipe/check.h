/*
 * libfuse trusts its peer to be a kernel, and ours is a stranger. Only a request that passes here
 * reaches it. The ids of nodes and handles are never pointers, and their tables check them.
 */
#pragma once

#include "core/error.h"
#include "core/fusepipe.h"

/* Debian 12's headers lack it. */
#define OPCODE_STATX 52

/* False unless a request may be that long. */
bool check_length(uint32_t length);

/*
 * `request` has as many bytes as it says. Returns 0 if it is to be served, a positive errno to
 * answer it with, or -EPROTO if no kernel would send it.
 */
int check_request(const struct fcvm_fuse_request *request, bool is_first, bool is_read_only,
		  struct fcvm_error *err);

/* True if it names an entry of a directory, and can lead nowhere else. */
bool check_name(const char *name);

const char *opcode_name(uint32_t opcode);
