/* The variables that tune volumes. */
#pragma once

#include "core/error.h"

struct fcvm_volume_settings {
	unsigned readers;
	unsigned trace_rate; /* 0 for none */
	bool allows_writeback, has_xattr_fast_path;
};

int fcvm_volume_settings_read(struct fcvm_volume_settings *ret, struct fcvm_error *err);
