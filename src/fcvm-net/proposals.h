/*
 * A new list of destinations, on its way from `fcvm update`. It comes over a socket of its own,
 * which the runner cannot call: one that its guest has taken over must not be able to open more.
 * The runner then has it applied, so that its record and the network agree.
 */
#pragma once

#include "core/list.h"

struct proposals {
	int listener;
	bool has_list;
	struct fcvm_list list;
};

/* A handler of the loop, for `listener`. Its object is the struct. */
void proposals_hear(void *object, short events);
