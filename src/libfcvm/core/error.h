/*
 * A function that can fail returns a negative errno. Where the caller could not tell the cause from
 * the number, it also fills in a struct fcvm_error with one line for the user.
 */
#pragma once

#include "core/base.h"
#include "fcvm.h"

void fcvm_error_set(struct fcvm_error *err, const char *format, ...) FCVM_PRINTF(2, 3);
void fcvm_error_set_code(struct fcvm_error *err, int code, const char *format, ...)
	FCVM_PRINTF(3, 4);
void fcvm_error_prefix(struct fcvm_error *err, const char *format, ...) FCVM_PRINTF(2, 3);

/* errno as a return value: negative even if a library forgot to set it. */
static inline int fcvm_errno(void)
{
	int code = -errno;

	return code < 0 ? code : -EIO;
}

/* These are macros so that the compiler and the analyser see that the result is a failure. */

/* The message is the whole story. */
#define fcvm_fail(err, code, ...) (fcvm_error_set(err, __VA_ARGS__), (code))

/* The message names what was tried, and the code's text follows it. */
#define fcvm_fail_code(err, code, ...)                                                             \
	({                                                                                         \
		int code_ = (code);                                                                \
		fcvm_error_set_code(err, code_, __VA_ARGS__);                                      \
		code_;                                                                             \
	})
#define fcvm_fail_errno(err, ...) fcvm_fail_code(err, fcvm_errno(), __VA_ARGS__)
#define fcvm_fail_memory(err) fcvm_fail(err, -ENOMEM, "out of memory")

/* Puts context in front of a message that a callee wrote. */
#define fcvm_fail_within(err, code, ...) (fcvm_error_prefix(err, __VA_ARGS__), (code))
