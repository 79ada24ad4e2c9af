/* Running a program from PATH to its end, with our own standard error. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"

/* Fails unless it succeeds. */
int command_run(char **argv, const struct fcvm_buffer *input, struct fcvm_buffer *output,
		struct fcvm_error *err);
