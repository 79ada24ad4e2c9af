/* Docker's --mount, which describes a mount as KEY=VALUE,... */
#pragma once

#include "text/mount.h"

/* As in CSV, a field that has a comma stands between double quotes. */
int fcvm_mounts_parse_fields(struct fcvm_mounts *mounts, const char *text, struct fcvm_error *err);
