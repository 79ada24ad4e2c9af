/* A table that gives things small numbers, from 1 up. All zeros is an empty one. It has no lock. */
#pragma once

#include "core/buffer.h"

struct slots {
	struct fcvm_buffer items; /* of pointers */
	struct fcvm_buffer freed; /* of numbers */
	size_t count;
};

/* NULL if there is nothing with that number, whatever it is. */
void *slots_get(const struct slots *slots, uint64_t id);

/* Returns its number, or 0 for want of memory. */
uint64_t slots_add(struct slots *slots, void *item);

/* Under a number that it had in an earlier table. False if that is taken. */
bool slots_put(struct slots *slots, uint64_t id, void *item);

void slots_remove(struct slots *slots, uint64_t id);
uint64_t slots_highest(const struct slots *slots);
