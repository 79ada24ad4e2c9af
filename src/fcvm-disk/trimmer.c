#include "trimmer.h"

#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "core/frame.h"
#include "core/io.h"
#include "wish.h"

/* From the first write on. A guest's journal frees pages within 5 s, and writes when it does. */
#define DELAY_S 10

int trimmer_open(struct trimmer *trimmer, struct fcvm_stack *stack, int wish_fd,
		 struct fcvm_error *err)
{
	*trimmer = (struct trimmer){
		stack,
		wish_fd,
		timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC),
		.stream = -1,
	};
	return trimmer->timer < 0 ? fcvm_fail_errno(err, "make a timer") : 0;
}

/* Only a write sets the timer, so an idle VM wakes nobody. */
void trimmer_note_write(struct trimmer *trimmer)
{
	if (trimmer->wish_fd >= 0 && !atomic_exchange(&trimmer->timer_is_set, true))
		timerfd_settime(trimmer->timer, 0, &(struct itimerspec){ .it_value = { DELAY_S } },
				NULL);
}

static void on_timer(void *object, short events)
{
	struct trimmer *trimmer = object;
	const struct fcvm_stack_files *files = &trimmer->stack->files;
	uint64_t count;

	(void)events;
	if (read(trimmer->timer, &count, sizeof(count)) < 0)
		return;
	trimmer->timer_is_set = false;
	if (fcvm_stack_usage(files->dirfd, files->name).own_bytes >= FCVM_WORTH_TRIMMING)
		wish_for(trimmer->wish_fd, FCVM_WISH_TRIM);
}

static void end(struct trimmer *trimmer)
{
	fcvm_close(&trimmer->stream);
	fcvm_buffer_free(&trimmer->input);
	fcvm_trim_end(trimmer->stack);
}

/* The guest spends memory on each region that it looks at, so it gets those that hold data. */
static int ask(struct trimmer *trimmer)
{
	uint8_t ranges[FCVM_MAX_RANGES_ASKED][FCVM_RANGE_SIZE];
	struct fcvm_extent range = { 0 };
	size_t count = 0;
	int r;

	while ((r = fcvm_trim_next_range(trimmer->stack, &range)) > 0) {
		if (count < FCVM_MAX_RANGES_ASKED)
			fcvm_store_le(ranges[count++], 8, range.start);
		fcvm_store_le(ranges[count - 1] + 8, 8, range.end);
	}
	if (r == 0)
		r = fcvm_write_all(trimmer->stream, ranges, count * FCVM_RANGE_SIZE);
	return r ?: shutdown(trimmer->stream, SHUT_WR) ?: fcvm_set_nonblocking(trimmer->stream);
}

void trimmer_begin(struct trimmer *trimmer, int stream)
{
	fcvm_close(&trimmer->stream);
	fcvm_buffer_free(&trimmer->input);
	trimmer->stream = stream;
	trimmer->done = 0;
	if (fcvm_trim_begin(trimmer->stack) < 0 || ask(trimmer) < 0)
		end(trimmer);
}

/* The ranges must rise, which bounds the work that a guest can cause. */
static int discard_ranges(struct trimmer *trimmer)
{
	struct fcvm_buffer *input = &trimmer->input;
	size_t at = 0;
	int r = 0;

	for (; r == 0 && input->length - at >= FCVM_RANGE_SIZE; at += FCVM_RANGE_SIZE) {
		const struct fcvm_extent range = { fcvm_load_le(input->data + at, 8),
						   fcvm_load_le(input->data + at + 8, 8) };

		if (range.start < trimmer->done || range.end <= range.start ||
		    range.end > trimmer->stack->size || (range.start | range.end) % FCVM_PAGE_SIZE)
			return -EPROTO;
		trimmer->done = range.end;
		r = fcvm_trim_discard(trimmer->stack, range);
	}
	fcvm_buffer_consume(input, at);
	return r;
}

/* A trim that fails costs only room. */
void trimmer_drain(struct trimmer *trimmer)
{
	while (trimmer->stream >= 0) {
		ssize_t count = fcvm_buffer_read(&trimmer->input, trimmer->stream, 64 * FCVM_KIB);

		if (count == -EAGAIN)
			return;
		if (count <= 0 || discard_ranges(trimmer) < 0)
			end(trimmer);
	}
}

static void on_stream(void *trimmer, short events)
{
	(void)events;
	trimmer_drain(trimmer);
}

void trimmer_watch(struct trimmer *trimmer, struct fcvm_loop *loop)
{
	fcvm_loop_watch(loop, &trimmer->stream, POLLIN, on_stream, trimmer);
	fcvm_loop_watch(loop, &trimmer->timer, POLLIN, on_timer, trimmer);
}
