/*
 * A program as a child of the caller, which may have threads, much memory and a
 * handler that reaps every child. So it is spawned and not forked, and is known by a pidfd.
 */
#pragma once

#include "core/buffer.h"
#include "core/error.h"
#include "core/list.h"

#define FCVM_MAX_SUBPROCESS_FDS 10

struct fcvm_subprocess {
	int pidfd;
	int messages; /* its standard error: a memory file, which never fills */
};

#define FCVM_SUBPROCESS_INIT                                                                       \
	{                                                                                          \
		-1, -1                                                                             \
	}

/*
 * The child's descriptor N is `fds[N]`, or /dev/null if that is negative, and it has no others.
 * `fds[STDERR_FILENO]` is not used.
 */
int fcvm_subprocess_start(struct fcvm_subprocess *child, const struct fcvm_list *argv,
			  char *const *environment, const int *fds, size_t fd_count,
			  struct fcvm_error *err);

/* Makes only `messages`, for a process that runs already and is to take that over. */
int fcvm_subprocess_open_messages(struct fcvm_subprocess *child, struct fcvm_error *err);

/* Waits for its end. Returns its status as a shell would, or -ECHILD if someone else reaped it. */
int fcvm_subprocess_reap(struct fcvm_subprocess *child);

/* Its last line but for a guest's console, without the program's name, or else `otherwise`. */
void fcvm_subprocess_last_words(const struct fcvm_subprocess *child, const char *otherwise,
				struct fcvm_error *ret);

/* Appends what it has written there for the user. */
void fcvm_subprocess_list_lines(const struct fcvm_subprocess *child, struct fcvm_list *lines);

/* Appends the messages that `warnings` lacks. If it `has_failed`, its last one is no warning. */
void fcvm_subprocess_list_warnings(const struct fcvm_subprocess *child, bool has_failed,
				   struct fcvm_list *warnings);

/* The negative errno with which it has failed, or 0. The second is the program's side of that. */
int fcvm_subprocess_cause(const struct fcvm_subprocess *child);
void fcvm_subprocess_tell_cause(int code);

/* Kills it first, if it runs. */
void fcvm_subprocess_close(struct fcvm_subprocess *child);

/* Reads a memory file from its start, whatever its offset. Returns its text, or "". */
char *fcvm_read_memory_file(int fd, struct fcvm_buffer *contents);
