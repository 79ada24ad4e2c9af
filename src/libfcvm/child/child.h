/* Programs that work for us, such as a VMM, and that never outlive us. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "child/tail.h"
#include "confine/jail.h"

struct fcvm_child {
	pid_t pid;
	int pidfd;    /* readable once it has ended */
	int lifeline; /* the kernel kills it when this closes */
	int gate;
	struct fcvm_tail messages; /* its standard error */
};

#define FCVM_CHILD_INIT                                                                            \
	{                                                                                          \
		.pidfd = -1, .lifeline = -1, .gate = -1, .messages.fd = -1                         \
	}

struct fcvm_child_plan {
	const struct fcvm_list *argv;
	const int *fds; /* it inherits these under their own numbers */
	size_t fd_count;
	const int *directory, *output; /* if NULL, the root and /dev/null */
	rlim_t max_open_files;	       /* if 0, ours */

	const int *input; /* if NULL, /dev/null */

	/* It is forked now, in our present namespaces, and waits for fcvm_child_release(). */
	bool is_held;

	const struct fcvm_jail *jail; /* if NULL, it has our rights and our environment */
	const int *cgroup;	      /* if NULL, ours */

	/* If set, the child calls this just before its jail. It fails as a system call does. */
	int (*prepare)(void *context);
	void *context;
};

int fcvm_child_start(struct fcvm_child *child, const struct fcvm_child_plan *plan,
		     struct fcvm_error *err);
void fcvm_child_release(struct fcvm_child *child);

/* Gives one that has closed its descriptors the moment that it needs to have an exit status. */
void fcvm_child_await_end(const struct fcvm_child *child);

/* Kills it if it runs, and returns its status as waitpid(2) gives it. Waits a minute at most. */
int fcvm_child_kill(struct fcvm_child *child);

/* Says how it ended, with its last words. */
void fcvm_child_describe_end(struct fcvm_child *child, const char *title, int wait_status,
			     struct fcvm_error *ret_how);

/* Kills it too. */
void fcvm_child_close(struct fcvm_child *child);

/* Starts one and waits for it. Fails unless it succeeds in time. */
int fcvm_child_run(const struct fcvm_child_plan *plan, const char *title, int64_t limit_ms,
		   struct fcvm_error *err);
