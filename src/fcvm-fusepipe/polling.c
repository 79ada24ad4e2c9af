#include "polling.h"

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

int polling_open(void)
{
	timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	return timer;
}

void polling_wake(void)
{
	if (!export.is_delegated && !atomic_exchange(&is_due, true))
		timerfd_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = INTERVAL_NS },
				NULL);
}

static void tell_size(struct handle *handle, const struct file *file)
{
	struct node node;

	if (file->real.st_size == handle->known_size || !nodes_copy(handle->node, &node))
		return;
	handle->known_size = file->real.st_size;
	stream_send(0, FCVM_FUSE_RESIZED, &(struct fcvm_fuse_resized){ node.id, node.generation },
		    sizeof(struct fcvm_fuse_resized));
}

static void look_at(struct handle *handle, const struct file *file)
{
	const struct fcvm_fuse_refresh refresh = { handle->node };

	polling_wake();
	if (nodes_revalidate(handle->node, file) & STALE_PAGES)
		stream_send(0, FCVM_FUSE_REFRESH, &refresh, sizeof(refresh));
	tell_size(handle, file);
}

static void visit_readers(void (*visit)(struct handle *handle, const struct file *file))
{
	/* Whoever finds a file unchanged must know that the notice of its last change is out. */
	FCVM_LOCK(&looking);

	for (uint64_t id = handles_highest(); id > 0; id--) {
		AUTO_HANDLE(handle, id);
		struct file file = { handle ? handle->fd : -1 };

		if (file.fd >= 0 && !(handle->flags & O_DIRECTORY) &&
		    (handle->flags & O_ACCMODE) != O_WRONLY && file_examine(&file) == 0)
			visit(handle, &file);
	}
}

void polling_look_now(void)
{
	visit_readers(look_at);
}

void polling_announce_sizes(void)
{
	visit_readers(tell_size);
}

void polling_run(void)
{
	timerfd_settime(timer, 0, &(struct itimerspec){ 0 }, NULL);
	is_due = false;
	polling_look_now();
}
