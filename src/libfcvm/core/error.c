#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Works on a copy, so that an argument may be the old message. */
static FCVM_PRINTF(3, 0) void compose(struct fcvm_error *err, const char *cause, const char *format,
				      va_list args)
{
	struct fcvm_error composed;
	int length = vsnprintf(composed.message, sizeof(composed.message), format, args);

	if (cause) {
		/* A long path must not push the cause off the end. */
		size_t kept = MIN((size_t)length, sizeof(composed.message) / 2);

		snprintf(composed.message + kept, sizeof(composed.message) - kept, ": %.500s",
			 cause);
	}
	*err = composed;
}

void fcvm_error_set(struct fcvm_error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	compose(err, NULL, format, args);
	va_end(args);
}

void fcvm_error_set_code(struct fcvm_error *err, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	compose(err, strerror(-code), format, args);
	va_end(args);
}

void fcvm_error_prefix(struct fcvm_error *err, const char *format, ...)
{
	va_list args;

	const struct fcvm_error cause = *err;

	va_start(args, format);
	compose(err, cause.message, format, args);
	va_end(args);
}
