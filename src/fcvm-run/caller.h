/* Whoever started the runner: their signals, their leash, and what they are told. */
#pragma once

#include <signal.h>

#include "shutdown.h"

struct caller {
	struct container *container;
	struct shutdown *shutdown;
	struct record *record;

	int ready_fd, leash;
	int service_manager; /* NOTIFY_SOCKET, until it has been told */
	int signals;
	sigset_t held_signals; /* until there is a workload to take them */
	bool has_signal, owes_resize, has_detached, has_vanished;
	bool has_stand_in; /* its leash leads to the process that claimed it, which exits in its
			      place */
	bool knows_of_hold, lets_start;

	bool gave_up_on_output;
	int late_signal; /* with which they did so after the VM's end, if any */
};

/* Takes `ready_fd` and `leash`, which may be negative. */
void caller_init(struct caller *caller, struct shutdown *shutdown, struct record *record,
		 int ready_fd, int leash);
int caller_open(struct caller *caller, struct fcvm_error *err);

/* For a member of a pool, whose caller is from now on the claimer. */
void caller_take_claim(struct caller *caller, struct fcvm_claim *claim);
void caller_watch(struct caller *caller, struct fcvm_loop *loop);
void caller_advance(struct caller *caller);

/* For a container that is held: tells the caller when it could run, and gives the answer. */
bool caller_lets_start(struct caller *caller);

void caller_announce_start(struct caller *caller);
void caller_announce_health(struct caller *caller);
void caller_hand_over_record(const struct caller *caller);

/* `console` has the guest's last lines, if it is to blame. */
void caller_announce_end(struct caller *caller, const struct fcvm_exit *exit,
			 const struct fcvm_list *console);
void caller_close(struct caller *caller);
