/* The VM's address and names in a named network, and whether its packets get through. */
#pragma once

#include "record.h"

struct membership {
	struct network *network;
	int fd; /* keeps its names resolving */
	bool is_cut_off;
};

/* Claims an address, and puts it in a record that is yet to be published. */
int membership_claim(struct membership *membership, const struct plan *plan,
		     const struct record *record, struct fcvm_error *err);

/* For a VM that is to run: has it connected to the others, and lets its names resolve. */
int membership_activate(struct membership *membership, struct fcvm_error *err);

/* While it is cut off, what it sends to the others is dropped in silence. */
void membership_set_cut_off(struct membership *membership, bool is_cut_off);

void membership_close(struct membership *membership);
