/* A sequence of keys, as --detach-keys spells it: "ctrl-p,ctrl-q". */
#pragma once

#include "core/error.h"

#define FCVM_MAX_KEYS 16

struct fcvm_keys {
	char codes[FCVM_MAX_KEYS];
	size_t count;
};

/* An empty `text` gives none. */
int fcvm_keys_parse(const char *text, struct fcvm_keys *ret, struct fcvm_error *err);
