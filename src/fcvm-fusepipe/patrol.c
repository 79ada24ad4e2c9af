#include "patrol.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/timerfd.h>

#include "core/clock.h"
#include "core/lock.h"
#include "export.h"
#include "handles.h"
#include "nodes.h"
#include "stream.h"

#define INTERVAL_NS (500 * FCVM_NS_PER_MS)

static int timer = -1;
static atomic_bool is_due;
static pthread_mutex_t looking = PTHREAD_MUTEX_INITIALIZER;

int patrol_open(void)
{
	timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	return timer;
}

void patrol_wake(void)
{
	if (!export.is_delegated && !atomic_exchange(&is_due, true))
		timerfd_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = INTERVAL_NS },
				NULL);
}

static void look_at(const struct handle *handle)
{
	const struct fcvm_fuse_refresh refresh = { handle->node };
	struct file file = { handle->fd };
	/* Whoever finds the file unchanged must know that the notice of its last change is out. */
	FCVM_LOCK(&looking);

	if (file_examine(&file) == 0 && (nodes_revalidate(handle->node, &file) & STALE_PAGES))
		stream_send(0, FCVM_FUSE_REFRESH, &refresh, sizeof(refresh));
}

void patrol_look_now(void)
{
	for (uint64_t id = handles_highest(); id > 0; id--) {
		AUTO_HANDLE(handle, id);

		if (!handle || (handle->flags & O_DIRECTORY) ||
		    (handle->flags & O_ACCMODE) == O_WRONLY)
			continue;
		patrol_wake();
		look_at(handle);
	}
}

void patrol_make_round(void)
{
	timerfd_settime(timer, 0, &(struct itimerspec){ 0 }, NULL);
	is_due = false;
	patrol_look_now();
}
