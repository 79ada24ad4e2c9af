#include "members.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>

#include "control/claim.h"
#include "control/keeper.h"
#include "core/clock.h"
#include "core/io.h"

#define END_LIMIT_MS 10000

int members_open(struct members *members, const struct fcvm_store *store,
		 const struct fcvm_list *chain, size_t size, struct fcvm_error *err)
{
	*members = (struct members){ store, chain, calloc(size, sizeof(*members->items)) };
	if (!members->items)
		return fcvm_fail_memory(err);
	members->size = size;
	return 0;
}

size_t members_count(const struct members *members, enum member_state state)
{
	size_t count = 0;

	for (size_t i = 0; i < members->size; i++)
		count += members->items[i].state == state;
	return count;
}

static bool may_start_one(const struct members *members)
{
	return members_count(members, MEMBER_ABSENT) > 0 &&
	       members_count(members, MEMBER_STARTING) < (size_t)get_nprocs();
}

static bool runs_low(const struct members *members)
{
	return 2 * members_count(members, MEMBER_READY) < members->size;
}

int64_t members_watch(struct members *members, struct fcvm_loop *loop)
{
	for (size_t i = 0; i < members->size; i++)
		if (members->items[i].state != MEMBER_ABSENT)
			fcvm_loop_watch(loop, &members->items[i].runner.ready, POLLIN,
					fcvm_loop_set_flag, &members->items[i].has_news);
	return may_start_one(members) ? pace_deadline(&members->pace, runs_low(members))
				      : FCVM_NEVER;
}

/* If it still runs, it carries on. */
static void forget(struct member *member)
{
	fcvm_runner_close(&member->runner);
	fcvm_vmdir_close(&member->vm);
	member->state = MEMBER_ABSENT;
}

static int hear_starting(struct members *members, struct member *member, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *line = NULL;

	fcvm_keeper_hear(member->runner.ready, fcvm_now_ms() + END_LIMIT_MS, &line);
	const char *id = fcvm_after_prefix(line ?: "", FCVM_POOLED_PREFIX);

	if (!id) {
		fcvm_subprocess_last_words(&member->runner.process, "its runner was killed", err);
		return -EIO;
	}
	member->state = MEMBER_READY;
	member->number = members->readied_count++;
	pace_note_start(&members->pace, fcvm_now_ms() - member->began_ms);
	return fcvm_vmdir_open(members->store, id, &member->vm, err);
}

static int start_one(struct members *members, struct fcvm_error *err)
{
	struct member *member = members->items;

	while (member->state != MEMBER_ABSENT)
		member++;
	*member = (struct member){ MEMBER_STARTING, FCVM_RUNNER_INIT, fcvm_now_ms(),
				   .vm = FCVM_VMDIR_INIT };
	int r = fcvm_runner_start(&member->runner,
				  &(struct fcvm_chain){ members->chain, environ, -1 }, err);
	if (r < 0)
		forget(member);
	return r;
}

/* One that is ready or claimed has nothing more to say, and only hangs up. */
int members_advance(struct members *members, struct fcvm_error *err)
{
	int r = 0;

	for (struct member *member = members->items; member < members->items + members->size;
	     member++) {
		bool is_starting = member->state == MEMBER_STARTING;

		if (!member->has_news)
			continue;
		member->has_news = false;
		int outcome = is_starting ? hear_starting(members, member, err) : 0;

		if (!is_starting || outcome < 0)
			forget(member);
		r = r ?: outcome;
	}
	/* Only one in a turn, so that claims are answered in between. */
	if (r == 0 && may_start_one(members) &&
	    pace_allows_start(&members->pace, runs_low(members)))
		r = start_one(members, err);
	if (r < 0)
		pace_note_failure(&members->pace);
	return r;
}

struct member *members_choose(const struct members *members)
{
	struct member *oldest = NULL;

	for (struct member *member = members->items; member < members->items + members->size;
	     member++)
		if (member->state == MEMBER_READY && (!oldest || member->number < oldest->number) &&
		    fcvm_wait_fd(member->runner.ready, POLLIN, 0) < 0)
			oldest = member;
	return oldest;
}

static bool is_unclaimed(const struct member *member)
{
	return member->state == MEMBER_STARTING || member->state == MEMBER_READY;
}

void members_close(struct members *members)
{
	int64_t deadline_ms = fcvm_now_ms() + END_LIMIT_MS;

	/* All at once, so that the waits for their ends overlap. */
	for (size_t i = 0; i < members->size; i++)
		if (is_unclaimed(&members->items[i]))
			shutdown(members->items[i].runner.ready, SHUT_WR);
	for (size_t i = 0; i < members->size; i++) {
		struct member *member = &members->items[i];

		if (is_unclaimed(member))
			fcvm_wait_fd(member->runner.process.pidfd, POLLIN, deadline_ms);
		if (member->state != MEMBER_ABSENT)
			forget(member);
	}
	members->size = 0;
	free(FCVM_TAKE(members->items));
}
