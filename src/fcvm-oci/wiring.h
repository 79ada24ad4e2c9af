/*
 * Joining a VM to the network namespace that an engine has made, which the caller is in. The guest
 * takes the namespace's addresses and routes, and the namespace routes all that comes for those on
 * to the guest. So it may have any number of interfaces, of any kind.
 */
#pragma once

#include "core/buffer.h"
#include "core/error.h"

#define POD_TAP "fcvm0"

/* Fails if the host lacks nftables. */
int wiring_check(struct fcvm_error *err);

/* Before the VMM starts. */
int wiring_add_tap(struct fcvm_error *err);

/* In place of that: takes the device of a VM that fcvm-net has started, whose runner is `pidfd`. */
int wiring_take_tap(int pidfd, struct fcvm_error *err);

/* Once the engine has added its interfaces. Appends the fields of a FCVM_POD_CONNECT, unless
 * there is none. */
int wiring_connect(struct fcvm_buffer *fields, struct fcvm_error *err);

int wiring_disconnect(struct fcvm_error *err);
