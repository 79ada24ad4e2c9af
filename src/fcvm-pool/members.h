/* The VMs that a pool keeps ready. */
#pragma once

#include "core/loop.h"
#include "ops/runner.h"
#include "pace.h"

enum member_state {
	MEMBER_ABSENT,
	MEMBER_STARTING,
	MEMBER_READY,
	MEMBER_CLAIMED, /* and not yet running */
};

struct member {
	enum member_state state;
	struct fcvm_runner runner;
	int64_t began_ms;
	bool has_news;

	/* Once it is ready. */
	struct fcvm_vmdir vm;
	uint64_t number; /* the oldest is claimed first */
};

struct members {
	const struct fcvm_store *store;
	const struct fcvm_list *chain; /* the command line of each */
	struct member *items;
	size_t size;

	uint64_t readied_count;
	struct pace pace;
};

int members_open(struct members *members, const struct fcvm_store *store,
		 const struct fcvm_list *chain, size_t size, struct fcvm_error *err);

/* Returns when the loop must wake next. */
int64_t members_watch(struct members *members, struct fcvm_loop *loop);

/* Notes what they have said, and starts those that are missing. Fails if one did not come up. */
int members_advance(struct members *members, struct fcvm_error *err);

size_t members_count(const struct members *members, enum member_state state);

/* NULL if none is ready. */
struct member *members_choose(const struct members *members);

/* Ends those that are not claimed, and returns once they have gone. */
void members_close(struct members *members);
