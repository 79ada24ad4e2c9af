/*
 * The trees of files that a pod's containers mount. Each is one file system, however many have it,
 * so a socket or a mapped file in it is the same for all.
 */
#pragma once

#include "core/link.h"

/* In the VM's own namespace, each is mounted here under its number. */
#define SHARES_DIR "/shares"

struct shares {
	struct share *first;
	bool has_directory;
};

struct share_path {
	char text[32];
};

struct share_path share_path(uint32_t number);

/* Takes MOUNT, UNMOUNT and the frames of their streams. */
int shares_receive(struct shares *shares, struct fcvm_link *link, const struct fcvm_frame *frame);

/* Keeps those that a START names, even after their UNMOUNT. Takes all or, if one has failed, none.
 */
int shares_take(struct shares *shares, struct fcvm_bytes start, struct fcvm_error *err);
void shares_release(struct shares *shares, struct fcvm_bytes start);

void shares_watch(struct shares *shares, struct fcvm_loop *loop);
