/* The unprivileged user that a program becomes when root jails it. */
#pragma once

#include "confine/jail.h"

/* False unless this process is root, with the capabilities and the ids that it takes. */
bool fcvm_own_user_is_possible(void);

/* Returns the same, having opened our places to that user. */
bool fcvm_own_user_prepare(const struct fcvm_jail *jail);

/* Without `has_user`, only drops capabilities. */
int fcvm_own_user_become(const struct fcvm_jail *jail, bool has_user, struct fcvm_error *err);
