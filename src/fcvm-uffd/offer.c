#include "offer.h"

#include <poll.h>

#include "control/socket.h"
#include "core/clock.h"
#include "family.h"
#include "member.h"

/* After so many, it looks whether anyone still wants the rest. */
#define STEP_PAGES 512

/* Forks have the machine for their first work, and those that end sooner cost no copy at all. */
#define GRACE_MS 1000

struct offer {
	struct point *point;
	int listener, hold;
};

static void admit_runners(struct offer *offer)
{
	struct pollfd awaited[] = { { offer->listener, POLLIN }, { offer->hold, POLLIN } };

	while (TEMP_FAILURE_RETRY(poll(awaited, FCVM_COUNT(awaited), -1)) > 0 &&
	       awaited[0].revents) {
		int runner = fcvm_socket_accept(offer->listener, FCVM_PEER_USER, 0);

		/* Closing the listener tells a runner for whom there is no descriptor. */
		if (runner < 0 && runner != -EAGAIN && runner != -ECONNABORTED)
			break;
		if (runner >= 0)
			member_start(offer->point, runner);
	}
	fcvm_close(&offer->listener);
	fcvm_close(&offer->hold);
}

static void save_pages(struct point *point)
{
	const struct fcvm_table *memory = &point->source.memory;
	int r = 0;

	for (uint64_t page = 0; page < memory->page_count && point->users > 1 && r == 0;
	     page += STEP_PAGES)
		r = fcvm_pool_save(memory->pool, NULL, memory->sources + page, page,
				   MIN(STEP_PAGES, memory->page_count - page));
	source_check(&point->source, r);
}

static void end_offer(struct offer *offer)
{
	fcvm_close(&offer->listener);
	fcvm_close(&offer->hold);
	point_release(offer->point);
}

static void *run_offer(void *object)
{
	struct point *point = ((struct offer *)object)->point;

	point_anticipate(point);
	admit_runners(object);
	if (point_await_desertion(point, fcvm_now_ms() + GRACE_MS) < 0)
		save_pages(point);
	end_offer(object);
	free(object);
	family_end_thread();
	return NULL;
}

int offer_start(struct point *point, int listener, int hold, struct fcvm_error *err)
{
	struct offer made = { point, listener, hold }, *offer = malloc(sizeof(*offer));

	if (offer)
		*offer = made;
	int r = offer ? family_start_thread("offer", run_offer, offer) : -ENOMEM;
	if (r == 0)
		return 0;
	free(offer);
	end_offer(&made);
	return fcvm_fail_code(err, r, "offer the fork point");
}
