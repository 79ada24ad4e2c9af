#include "member.h"

#include <poll.h>
#include <sys/socket.h>

#include "control/control.h"
#include "family.h"
#include "forkable.h"
#include "offer.h"

struct member {
	struct member *next;
	struct point *origin;
	int alarm; /* the runner's connection, on which it hears only of a failure */
	int requests;

	/* Under the lock, though its own thread may read `vm` without. */
	struct forkable *vm;
	bool was_told;

	struct point *draft;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct member *members;

static int failure_of(const struct member *member, struct fcvm_error *err)
{
	const struct fcvm_table *memory = &member->origin->source.memory;
	int r = member->origin->source.failure;

	r = r ?: fcvm_pool_check(memory->pool, memory->sources, memory->page_count);
	if (r < 0)
		return source_explain(r, err);
	return member->vm ? forkable_failure(member->vm, err) : 0;
}

static void announce_failure(struct member *member)
{
	struct fcvm_error why;

	if (member->was_told || failure_of(member, &why) == 0)
		return;
	member->was_told = true;
	fcvm_memory_client_refuse(member->alarm, why.message);
}

void members_announce_failures(void)
{
	FCVM_LOCK(&lock);

	for (struct member *member = members; member; member = member->next)
		announce_failure(member);
}

static int use_uffd(struct member *member, int *listener, struct fcvm_error *err)
{
	struct forkable *vm = NULL;

	int r = forkable_start(member->origin, listener, &vm, err);
	FCVM_LOCK(&lock);

	member->vm = vm;
	return r;
}

static int begin_point(struct member *member, int *memory, struct fcvm_error *err)
{
	int r = point_new(&member->draft, err);

	if (r == 0)
		r = protection_begin_point(&member->vm->protection, memory,
					   &member->draft->source.memory, err);
	if (r < 0)
		point_release(FCVM_TAKE(member->draft));
	return r;
}

static int fix_point(struct member *member, struct point *point, struct fcvm_passed_fds *passed,
		     struct fcvm_error *err)
{
	int r = protection_fix_point(&member->vm->protection, &point->source.memory, err);

	if (r == 0)
		return offer_start(point, fcvm_take_fd(&passed->fds[0]),
				   fcvm_take_fd(&passed->fds[1]), err);
	point_release(point);
	return r;
}

static int save_shared(const struct member *member, struct fcvm_error *err)
{
	int r = fcvm_live_save_shared(&member->vm->protection.live);

	if (r == 0)
		return 0;
	members_announce_failures();
	return fcvm_fail_code(err, r, "save the pages that its forks need");
}

/* Any request but the one that fixes it does away with a point that has been begun. */
static int carry_out(struct member *member, uint8_t type, struct fcvm_passed_fds *passed,
		     struct fcvm_passed_fds *ret_passed, struct fcvm_error *err)
{
	if (type == FCVM_FRAME_FIX_POINT && member->draft && passed->count == 2)
		return fix_point(member, FCVM_TAKE(member->draft), passed, err);
	point_release(FCVM_TAKE(member->draft));

	if (type == FCVM_FRAME_CANCEL_POINT)
		return 0;
	if (type == FCVM_FRAME_SHARE) {
		*ret_passed = (struct fcvm_passed_fds){ { point_share(member->origin, err) }, 1 };
		return MIN(ret_passed->fds[0], 0);
	}
	if (type == FCVM_FRAME_USE_UFFD && !member->vm && passed->count == 1)
		return use_uffd(member, &passed->fds[0], err);
	if (type == FCVM_FRAME_BEGIN_POINT && member->vm && passed->count == 1)
		return begin_point(member, &passed->fds[0], err);
	if (type == FCVM_FRAME_SAVE_SHARED && member->vm)
		return save_shared(member, err);
	if (type == FCVM_FRAME_WRITE_LAYER && passed->count == 1)
		return point_write_layer(member->origin, passed->fds[0], err);
	return fcvm_fail(err, -EPROTO, "it cannot carry out request %u now", type);
}

/* A request is short enough to arrive whole. False once the runner has gone. */
static bool serve_request(struct member *member)
{
	FCVM_CLEANUP(fcvm_passed_fds_close) struct fcvm_passed_fds passed = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer input = { 0 };
	struct fcvm_passed_fds given = { 0 };
	struct fcvm_frame frame;
	struct fcvm_error err;

	if (fcvm_socket_receive(member->requests, &input, &passed) <= 0 ||
	    fcvm_frame_parse(fcvm_bytes_of(&input), &frame) <= 0)
		return false;
	if (carry_out(member, frame.type, &passed, &given, &err) < 0)
		fcvm_memory_client_refuse(member->requests, err.message);
	else
		fcvm_control_send(member->requests, FCVM_FRAME_DONE, NULL,
				  given.count ? &given : NULL);
	return true;
}

/* No failure is announced before the welcome, or the runner could read both as one. */
static int enter(struct member *member)
{
	struct fcvm_error why;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fcvm_errno();
	FCVM_AUTO_CLOSE int theirs = ends[1];
	FCVM_LOCK(&lock);

	member->requests = ends[0];
	member->next = members;
	members = member;
	if (failure_of(member, &why) == 0)
		return fcvm_memory_client_welcome_to_family(member->alarm, theirs);
	announce_failure(member);
	return -EIO;
}

static void leave(struct member *member)
{
	FCVM_LOCKED(&lock)
		for (struct member **slot = &members; *slot; slot = &(*slot)->next)
			if (*slot == member) {
				*slot = member->next;
				break;
			}
	point_release(member->draft);
	if (member->vm) {
		forkable_end(member->vm);
		members_announce_failures();
	}
	fcvm_close(&member->alarm);
	fcvm_close(&member->requests);
	point_release(member->origin);
	free(member);
}

static void *run_member(void *member)
{
	for (bool goes_on = enter(member) == 0; goes_on;)
		goes_on = serve_request(member);
	leave(member);
	family_end_thread();
	return NULL;
}

void member_start(struct point *point, int runner)
{
	struct member *member = malloc(sizeof(*member));

	if (!member) {
		fcvm_close(&runner);
		return;
	}
	point->users++;
	*member = (struct member){ .origin = point, .alarm = runner, .requests = -1 };
	if (family_start_thread("member", run_member, member) < 0)
		leave(member);
}
