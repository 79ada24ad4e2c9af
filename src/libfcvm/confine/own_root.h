/*
 * A jail's mount namespace: a small tmpfs with the jail's places mounted on it. Landlock alone
 * would let the program connect to any socket that its user has.
 */
#pragma once

#include "confine/jail.h"

/*
 * Makes that the root and the working directory, and returns 1. Returns 0 if the host allows no
 * such thing. If the program `changes_user`, it gets copies of devices that anyone may open.
 */
int fcvm_own_root_enter(const struct fcvm_jail *jail, bool changes_user, struct fcvm_error *err);
