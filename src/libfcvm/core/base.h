/* The idioms that every file uses: scope clean-up, ownership hand-off and small macros. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define FCVM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FCVM_PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))
#define FCVM_CLEANUP(function) __attribute__((cleanup(function)))

#define FCVM_KIB ((size_t)1024)
#define FCVM_MIB (1024 * FCVM_KIB)
#define FCVM_GIB ((uint64_t)1024 * FCVM_MIB)

/* Closes *fd if it is open and marks it closed. Keeps errno, for the sake of error paths. */
static inline void fcvm_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

static inline int fcvm_take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void fcvm_free_at(void *pointer)
{
	free(*(void **)pointer);
}

static inline void fcvm_closedir_at(DIR **dir)
{
	if (*dir)
		closedir(*dir);
}

#define FCVM_TAKE(pointer)                                                                         \
	({                                                                                         \
		__typeof__(pointer) taken_ = (pointer);                                            \
		(pointer) = NULL;                                                                  \
		taken_;                                                                            \
	})

#define FCVM_AUTO_CLOSE FCVM_CLEANUP(fcvm_close)
#define FCVM_AUTO_FREE FCVM_CLEANUP(fcvm_free_at)
#define FCVM_AUTO_DIR FCVM_CLEANUP(fcvm_closedir_at)
