/*
 * What containerd and the stock shim tell each other at `start`, in the forms of every release
 * since 1.6. Each function returns a path that the caller frees, or NULL if it finds none.
 */
#pragma once

#include "core/buffer.h"

/* From the input: the directory that the stock shim will give the runtime as --root. */
char *bootstrap_runtime_root(const struct fcvm_buffer *input, const char *namespace);

/* From the output: the stock shim's socket. */
char *bootstrap_socket_path(struct fcvm_buffer *output);
