/*
 * Files whose bytes are still arriving from a registry. Such a partial file has its full length and
 * the sticky bit, which follows it through every hard link. Its holes may be data that is to come,
 * so a reader first asks the fetcher that fills it. fcvm-store(5) has the requests.
 *
 * The same requests, written to a file, are the record of a working set.
 */
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include "core/error.h"
#include "disk/sparse.h"

#define FCVM_PARTIAL_MODE S_ISVTX

/* What a read fails with if its bytes have not come. The supply has the words. */
#define FCVM_UNSUPPLIED (-ENOLINK)

struct fcvm_file_name {
	char text[32];
};

/* With an `end` of 0 it is for the whole file, and with no name for all files. */
struct fcvm_need {
	struct fcvm_file_name file;
	struct fcvm_extent range;
};

/* Any number of threads may use one. */
struct fcvm_supply {
	int fetcher; /* a connection, or negative */
	int trace;   /* a file that is open to append to, or negative */

	pthread_mutex_t lock;
	size_t traced_count;
	struct fcvm_error failure;
};

#define FCVM_SUPPLY_INIT                                                                           \
	{                                                                                          \
		-1, -1, PTHREAD_MUTEX_INITIALIZER                                                  \
	}

static inline bool fcvm_supply_is_used(const struct fcvm_supply *supply)
{
	return supply->fetcher >= 0 || supply->trace >= 0;
}

/* An empty `path` means `dirfd` itself. */
bool fcvm_file_is_partial(int dirfd, const char *path);

/* For a reader that has no fetcher to ask. */
int fcvm_refuse_partial(const char *name, struct fcvm_error *err);

/* Reads one line of a request or a trace. */
bool fcvm_need_parse(const char *line, struct fcvm_need *ret_need);
int fcvm_need_write(int fd, const struct fcvm_need *need);

/* Returns a socket that is readable once the fetcher has answered, for the next function. */
int fcvm_need_send(int fetcher, const struct fcvm_need *need, struct fcvm_error *err);

/* Fails with -EPIPE if the fetcher has ended, which it also does when all has arrived. */
int fcvm_need_hear(int socket, struct fcvm_error *err);

/* The fetcher's side of that. `failure` may be NULL. */
void fcvm_need_answer(int socket, int code, const struct fcvm_error *failure);

/* Sends and hears. It fails with -ECANCELED once `interrupt_fd`, if there is one, is readable. */
int fcvm_need_await(int fetcher, const struct fcvm_need *need, int interrupt_fd,
		    struct fcvm_error *err);

/* Returns when the range of the partial file `fd` can be read, or with FCVM_UNSUPPLIED. */
int fcvm_supply_await(struct fcvm_supply *supply, int fd, const struct fcvm_need *need);
void fcvm_supply_trace(struct fcvm_supply *supply, const struct fcvm_need *need);

/* Words FCVM_UNSUPPLIED, and returns it. */
int fcvm_supply_explain(struct fcvm_supply *supply, struct fcvm_error *err);
