/* Users and groups, from the container's own files. A static program has no NSS. */
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <sys/types.h>

#include "core/error.h"
#include "core/list.h"

#define ACCOUNT_MAX_GROUPS 1024

/* One that is a FIFO must not block. */
#define ACCOUNT_DATABASE_FLAGS (O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

struct account {
	uid_t uid;
	gid_t gid;
	gid_t groups[ACCOUNT_MAX_GROUPS];
	size_t group_count;
	char home[PATH_MAX];
};

/*
 * Resolves USER[:GROUP], names or numbers, against the text of /etc/passwd and /etc/group. An empty
 * USER is root. A number needs no entry.
 */
int account_resolve(const char *spec, const char *passwd, const char *group,
		    struct account *ret_account, struct fcvm_error *err);

/* Adds the group with that name or number, unless the account is in it. */
int account_join(struct account *account, const char *key, const char *group,
		 struct fcvm_error *err);

/* Both, against the files under the current root. */
int account_look_up(const char *spec, const struct fcvm_list *more_groups,
		    struct account *ret_account, struct fcvm_error *err);

/* The same against those that `open_database` finds. */
int account_look_up_with(int (*open_database)(const char *path), const char *spec,
			 const struct fcvm_list *more_groups, struct account *ret_account,
			 struct fcvm_error *err);
