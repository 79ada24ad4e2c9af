/* The user's side of a process in a guest: their terminal, and the signals that they send. */
#pragma once

#include "core/process.h"

/*
 * Blocks the signals that are passed on to a guest, and SIGWINCH and SIGCONT. Returns a
 * non-blocking descriptor that receives them.
 */
int cli_signals_open(struct fcvm_error *err);

/* The next signal that has arrived, or 0. */
int cli_signals_next(int fd);

/* Counts a signal. True from the third SIGINT or SIGTERM on, when the user wants out regardless. */
bool cli_signals_insist(int number);

/* False if none of the standard streams is a terminal. */
bool cli_terminal_size(uint16_t *ret_rows, uint16_t *ret_columns);

/* True if `process` takes input through a terminal of its own. */
bool cli_terminal_is_wanted(const struct fcvm_process *process);

/*
 * Gives a process that has a terminal the size of this one's. If `types`, the user is to type into
 * it from standard input, which must then be a terminal.
 */
int cli_terminal_offer(struct fcvm_process *process, bool types, struct fcvm_error *err);

/* Puts the terminal of standard input in raw mode. */
void cli_terminal_take(void);

/* Does so again after a stop, during which the shell had the terminal. */
void cli_terminal_retake(void);
void cli_terminal_restore(void);

/* Lets go of it as it is, for when another process has restored it. */
void cli_terminal_forget(void);
