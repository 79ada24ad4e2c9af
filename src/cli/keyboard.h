/*
 * Passing a terminal's input on through a pipe. It is read here and not by a runner, which job
 * control does not reach, so a stopped command does not go on taking the shell's input.
 */
#pragma once

#include "core/error.h"
#include "core/loop.h"
#include "text/keys.h"

struct cli_keyboard {
	int terminal, relay;
	struct fcvm_buffer typed;
	struct fcvm_keys detach_keys;
	size_t held; /* so many of those have just been typed */
	bool wants_detach;
};

#define CLI_KEYBOARD_INIT                                                                          \
	{                                                                                          \
		.terminal = -1, .relay = -1                                                        \
	}

/* Returns the pipe's other end. `detach_keys` is NULL for Ctrl-P Ctrl-Q, and empty for none. */
int cli_keyboard_open(struct cli_keyboard *keyboard, const char *detach_keys,
		      struct fcvm_error *err);
void cli_keyboard_watch(struct cli_keyboard *keyboard, struct fcvm_loop *loop);
void cli_keyboard_close(struct cli_keyboard *keyboard);
