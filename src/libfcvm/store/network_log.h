/*
 * What a VM's guest was allowed and refused. The file is a ring of slots, each with one line, so
 * its writer needs no directory and it never outgrows the ring. fcvm-store(5) has the format.
 */
#pragma once

#include "core/base.h"

#define FCVM_NETWORK_LOG "network.log"
#define FCVM_NETWORK_LOG_SLOTS 4096
#define FCVM_NETWORK_LOG_SLOT_SIZE 512

struct fcvm_network_event {
	uint64_t number; /* from 1 on, over all runs of the VM */
	int64_t time_ns;
	char text[FCVM_NETWORK_LOG_SLOT_SIZE - 48];
};

struct fcvm_network_events {
	struct fcvm_network_event *items;
	size_t count;
};

int fcvm_network_log_write(int fd, const struct fcvm_network_event *event);

/* Gives those that come after the number `seen`, oldest first. The caller frees the items. */
int fcvm_network_log_read(int fd, uint64_t seen, struct fcvm_network_events *ret);
