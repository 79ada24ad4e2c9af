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

/* False if none of the standard streams is a terminal. */
bool cli_terminal_size(uint16_t *ret_rows, uint16_t *ret_columns);

/* Puts standard input in raw mode, if `process` has both a terminal and input. */
void cli_terminal_take(const struct fcvm_process *process);

/* Does so again after a stop, during which the shell had the terminal. */
void cli_terminal_retake(void);
void cli_terminal_restore(void);
