/*
 * A parent that passes signals on and reaps orphans: for --init, and for a command that may be
 * killed with all that it has started.
 */
#pragma once

#include <sys/types.h>

#include "core/error.h"

/* Forks, and returns only in the child. The parent exits with the child's status. */
int init_fork(bool has_terminal, struct fcvm_error *err);

/*
 * Has an init send its command any signal, even one that cannot be caught. After SIGKILL it stays
 * to reap its other descendants, which the caller must kill.
 */
void init_relay(pid_t init, int number);

/* Signals a command that leads its process group. */
void init_signal_command(pid_t command, int number);
