/* The guest's own busybox, run in the container's file system, so that the image needs no tar. */
#pragma once

#include "control/control.h"

struct tool {
	struct fcvm_control control;
	int complaints; /* its standard error */
};

#define TOOL_INIT                                                                                  \
	{                                                                                          \
		FCVM_CONTROL_INIT, -1                                                              \
	}

/* `argv` ends with NULL. Either descriptor may be negative for none. */
int tool_start(const struct fcvm_vmdir *vm, const char *const *argv, int input, int output,
	       struct tool *tool, struct fcvm_error *err);

/* Waits for it. Fails with -ECHILD, and its first complaint, if it has failed by itself. */
int tool_finish(struct tool *tool, struct fcvm_error *err);
void tool_close(struct tool *tool);

/* Both, with its short output appended to `out`. */
int tool_run(const struct fcvm_vmdir *vm, const char *const *argv, struct fcvm_buffer *out,
	     struct fcvm_error *err);

#define AUTO_TOOL FCVM_CLEANUP(tool_close)
