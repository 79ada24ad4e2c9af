#include "core/loop.h"

#include "core/clock.h"
#include "core/error.h"

struct watch {
	const int *fd;
	fcvm_loop_handler *handler;
	void *object;
};

void fcvm_loop_watch(struct fcvm_loop *loop, const int *fd, short events,
		     fcvm_loop_handler *handler, void *object)
{
	struct pollfd polled = { .fd = *fd, .events = events };
	struct watch watch = { fd, handler, object };

	if (*fd < 0)
		return;
	fcvm_buffer_append(&loop->polled, &polled, sizeof(polled));
	fcvm_buffer_append(&loop->handlers, &watch, sizeof(watch));
}

void fcvm_loop_set_flag(void *flag, short events)
{
	(void)events;
	*(bool *)flag = true;
}

int fcvm_loop_turn(struct fcvm_loop *loop, int64_t deadline_ms)
{
	struct pollfd *polled = (void *)loop->polled.data;
	const struct watch *watches = (void *)loop->handlers.data;
	size_t count = loop->polled.length / sizeof(*polled);

	loop->polled.length = loop->handlers.length = 0;
	if (loop->polled.failed || loop->handlers.failed)
		return -ENOMEM;
	if (poll(polled, count, fcvm_ms_until(deadline_ms)) < 0)
		return errno == EINTR ? 0 : fcvm_errno();

	for (size_t i = 0; i < count; i++)
		if (polled[i].revents && *watches[i].fd == polled[i].fd)
			watches[i].handler(watches[i].object, polled[i].revents);
	return 0;
}

void fcvm_loop_free(struct fcvm_loop *loop)
{
	fcvm_buffer_free(&loop->polled);
	fcvm_buffer_free(&loop->handlers);
}
