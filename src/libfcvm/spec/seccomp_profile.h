/* Docker's seccomp profiles. libseccomp compiles them, and is loaded only for that. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"

#define FCVM_MAX_SECCOMP_PROFILE (256 * FCVM_KIB)

/* Returns the file's JSON on one line, which the caller frees. */
int fcvm_seccomp_profile_read(const char *path, char **ret_text, struct fcvm_error *err);

/* Appends the program for a container that has these `capabilities`. */
int fcvm_seccomp_profile_compile(const char *text, uint64_t capabilities, struct fcvm_buffer *out,
				 struct fcvm_error *err);
