/*
 * The addresses that stand in for names. The guest never learns a listed name's real ones, so it
 * can reach them only through here. A stand-in follows from its name alone, and so one that a
 * snapshot has cached holds in every clone.
 */
#pragma once

#include "protocol.h"

bool names_is_stand_in_of(const char *name, const struct fcvm_address *address);

/* Fails for a name under a wildcard, unless the guest has lately asked for it. */
bool names_find(const struct fcvm_address *stand_in, char ret[FCVM_MAX_HOST_LENGTH + 1]);

/* A handler of the loop, whose object is the descriptor on which the VM's name server asks. */
void names_answer(void *fd, short events);
