/* Having fcvm-image write a file. Its libraries are too slow to load for the runner to link them.
 */
#pragma once

#include "core/error.h"

/* `input` may be negative. `title` is for messages. */
int image_tool_run(const char *command, const char *operand, int input, int output,
		   const char *title, struct fcvm_error *err);
