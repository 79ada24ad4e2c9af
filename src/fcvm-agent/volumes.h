/* The mounts that the host has ordered, and the streams of those that are volumes. */
#pragma once

#include "core/link.h"

/* Takes MOUNT, and the frames of mounts' channels. */
int volumes_receive(struct fcvm_link *link, const struct fcvm_frame *frame);
bool volumes_exist(void);

/* Has one request in `rate` traced from now on, or none. */
void volumes_trace(unsigned rate);

/* Starts mounting all in the container, whose workload is released at the end. */
int volumes_attach(bool is_privileged, struct fcvm_error *err);

/* Fails if the helper has gone. */
int volumes_watch(struct fcvm_loop *loop, struct fcvm_error *err);

/* Starts writing out what the guest has cached: for a snapshot, or else for the VM's end. */
void volumes_flush(bool is_for_snapshot);

/* True once that is done, and the servers have dealt with every request. */
bool volumes_are_drained(void);

/* While they are held, requests stay with the kernel. So a snapshot has none that is under way. */
void volumes_hold(bool holds);

/* In a clone. Until they have resumed, the guest may have the source's files cached. */
void volumes_change_host(void);
bool volumes_have_resumed(void);
