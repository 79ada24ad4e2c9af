#include "changes.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/timerfd.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/lock.h"
#include "events.h"
#include "expiry.h"
#include "export.h"
#include "nodes.h"
#include "own_changes.h"
#include "recheck.h"
#include "replay.h"
#include "watches.h"

/* After one reading of events the next waits for this, so that a run of them goes as one. */
#define GATHER_MS 10

/* Between the rounds of what is done a little later. */
#define ROUND_MS 250

/* For so long after a request, its answer may not have taken effect. */
#define BUSY_MS 1000

/* While the volume is in use, all is rechecked this often, or in this part of the time. */
#define RECHECK_MS 500
#define RECHECK_PART 25
#define RECHECK_STEP 256

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int timer = -1, mounts = -1;
static int64_t timer_ms = FCVM_NEVER, round_ms = FCVM_NEVER, gather_ms = FCVM_NEVER;
static int64_t recheck_ms = FCVM_NEVER, earliest_recheck_ms;
static bool were_events_lost, is_urgent;
static _Atomic int64_t last_request_ms;
static atomic_bool is_recheck_planned;
static atomic_uint request_count;

static _Thread_local struct own_change own;
static _Thread_local bool is_in_request;

int changes_prepare(void)
{
	watches_prepare();
	/* A mount over a part of the volume raises no event. */
	mounts = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
	timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	return timer < 0 ? fcvm_errno() : 0;
}

static void set_timer(int64_t deadline_ms)
{
	const struct itimerspec when = { .it_value = { deadline_ms / 1000,
						       deadline_ms % 1000 * FCVM_NS_PER_MS } };

	timer_ms = deadline_ms;
	timerfd_settime(timer, TFD_TIMER_ABSTIME,
			deadline_ms == FCVM_NEVER ? &(struct itimerspec){ 0 } : &when, NULL);
}

static void plan_recheck(int64_t when_ms)
{
	is_recheck_planned = true;
	recheck_ms = MIN(recheck_ms, when_ms);
}

/* There is reason to think that something has changed unseen. */
static void plan_urgent_recheck(void)
{
	is_urgent = true;
	plan_recheck(fcvm_now_ms() + ROUND_MS);
}

/* Ends each spell under the lock. */
static void send_and_plan(void)
{
	expiry_send(request_count > 0 || fcvm_now_ms() < last_request_ms + BUSY_MS);
	replay_send();
	if (round_ms == FCVM_NEVER && (expiry_awaits_repeat() || events_have_open_files()))
		round_ms = fcvm_now_ms() + ROUND_MS;
	int64_t next_ms = MIN(gather_ms, MIN(round_ms, recheck_ms));

	if (next_ms != timer_ms)
		set_timer(next_ms);
}

static void read_events(void)
{
	unsigned needs = events_read();

	were_events_lost |= (needs & EVENTS_WERE_LOST) != 0;
	if (needs)
		plan_urgent_recheck();
	if (needs & EVENTS_WERE_LOST)
		expiry_add_all_unused();
	send_and_plan();
}

void changes_begin(void)
{
	AUTO_FILE(root);
	FCVM_LOCK(&lock);

	watches_open();
	if (nodes_open(FUSE_ROOT_ID, &root) == 0)
		nodes_watch(FUSE_ROOT_ID, &root);
	earliest_recheck_ms = fcvm_now_ms() + RECHECK_MS;
	/* The main thread has another descriptor to wait for now. */
	gather_ms = fcvm_now_ms();
	set_timer(gather_ms);
}

/* The watches come first, so that they cover what is then found. */
void changes_resume(void)
{
	FCVM_LOCK(&lock);

	for (uint64_t id = FUSE_ROOT_ID; export.is_cached && id <= nodes_highest(); id++)
		recheck_watch_again(id);
	for (uint64_t id = FUSE_ROOT_ID; export.is_cached && id <= nodes_highest(); id++)
		recheck_name_again(id);
	expiry_send(false);
}

void changes_enter_request(const struct fcvm_fuse_request *request)
{
	if (!export.is_cached)
		return;
	is_in_request = true;
	request_count++;
	own.events = 0;
	if (request->is_replayed || watches_fd() < 0)
		return;
	bool is_change = own_change_describe(request, &own);
	bool is_use = request->opcode != FUSE_FORGET && request->opcode != FUSE_BATCH_FORGET &&
		      request->opcode != FCVM_FUSE_REPLAYED;

	if (!is_change && (is_recheck_planned || !is_use))
		return;
	FCVM_LOCK(&lock);

	plan_recheck(MAX(earliest_recheck_ms, fcvm_now_ms()));
	read_events();
	if (is_change)
		own_changes_add(&own);
}

void changes_leave_request(void)
{
	if (!is_in_request)
		return;
	is_in_request = false;
	last_request_ms = fcvm_now_ms();
	request_count--;
	if (own.events == 0 && !expiry_has_unsent())
		return;
	FCVM_LOCK(&lock);

	read_events();
	if (own.events != 0)
		own_changes_remove(&own);
}

void changes_await(struct pollfd awaited[CHANGES_AWAITED])
{
	FCVM_LOCK(&lock);

	awaited[0] = (struct pollfd){ timer, POLLIN };
	awaited[1] = (struct pollfd){ gather_ms == FCVM_NEVER ? watches_fd() : -1, POLLIN };
	awaited[2] = (struct pollfd){ watches_fd() < 0 ? -1 : mounts, POLLPRI };
}

static void recheck_all(bool is_loud)
{
	int64_t start_ns = fcvm_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	for (uint64_t id = FUSE_ROOT_ID; id <= nodes_highest(); id++) {
		recheck_node(id, is_loud);
		if (id % RECHECK_STEP == 0)
			FCVM_LOCKED(&lock)
				read_events();
	}
	int64_t spent_ms = (fcvm_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / FCVM_NS_PER_MS;
	FCVM_LOCK(&lock);

	earliest_recheck_ms = fcvm_now_ms() + MAX(RECHECK_MS, spent_ms * RECHECK_PART);
	if (recheck_ms != FCVM_NEVER && !is_urgent)
		recheck_ms = earliest_recheck_ms;
	send_and_plan();
}

void changes_heed(const struct pollfd awaited[CHANGES_AWAITED])
{
	bool rechecks = false, is_loud = false;

	if (!awaited[0].revents && !awaited[1].revents && !awaited[2].revents)
		return;
	FCVM_LOCKED(&lock) {
		fcvm_deadline_expires(&gather_ms);
		if (awaited[1].revents)
			gather_ms = fcvm_now_ms() + GATHER_MS;
		if (awaited[2].revents)
			plan_urgent_recheck();
		if (fcvm_deadline_expires(&round_ms)) {
			expiry_repeat();
			events_look_at_open_files();
		}
		rechecks = fcvm_deadline_expires(&recheck_ms);
		if (rechecks) {
			is_loud = were_events_lost;
			is_recheck_planned = were_events_lost = is_urgent = false;
		}
		read_events();
	}
	if (rechecks)
		recheck_all(is_loud);
}
