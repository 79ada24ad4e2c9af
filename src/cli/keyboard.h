/*
 * Passing a terminal's input on through a pipe. It is read here and not by a runner, which job
 * control does not reach, so a stopped command does not go on taking the shell's input.
 */
#pragma once

#include "core/error.h"
#include "core/loop.h"

struct cli_keyboard {
	int terminal, relay;
	struct fcvm_buffer typed;
	bool may_detach; /* with Ctrl-P Ctrl-Q */
	bool holds_prefix, wants_detach;
};

#define CLI_KEYBOARD_INIT                                                                          \
	{                                                                                          \
		.terminal = -1, .relay = -1                                                        \
	}

/* Returns the pipe's other end. */
int cli_keyboard_open(struct cli_keyboard *keyboard, bool may_detach, struct fcvm_error *err);
void cli_keyboard_watch(struct cli_keyboard *keyboard, struct fcvm_loop *loop);
void cli_keyboard_close(struct cli_keyboard *keyboard);
