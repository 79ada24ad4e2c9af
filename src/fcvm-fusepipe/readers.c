/*
 * The turn to read is an epoll event that fires once. So passing it on wakes nobody until there is
 * a request to read, and a client that sends one at a time is served by one warm thread.
 */
#include "readers.h"

#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "core/lock.h"
#include "session.h"
#include "stream.h"
#include "trace.h"

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t serving = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static int turns_fd, always_ready_fd;
static atomic_uint idle_count;
static unsigned reader_count, reader_limit;

static int ended_fd, result;
static struct fcvm_error failure;

static void *read_and_serve(void *unused);

static void add_reader(void)
{
	pthread_t thread;

	idle_count++;
	errno = pthread_create(&thread, NULL, read_and_serve, NULL);
	if (errno != 0) {
		idle_count--;
		return;
	}
	pthread_detach(thread);
	reader_count++;
}

static int watch_once(int operation, int fd, uint32_t events)
{
	return epoll_ctl(turns_fd, operation, fd, &(struct epoll_event){ events | EPOLLONESHOT });
}

/* The stream may be a plain file, which cannot be watched. */
static void offer_turn(void)
{
	if (stream_has_read_ahead() || watch_once(EPOLL_CTL_MOD, stream_input(), EPOLLIN) < 0)
		watch_once(EPOLL_CTL_MOD, always_ready_fd, EPOLLIN);
}

static void await_turn(void)
{
	struct epoll_event event;

	while (epoll_wait(turns_fd, &event, 1, -1) < 1)
		continue;
	pthread_mutex_lock(&turn);
}

static void serve(struct fcvm_fuse_request *request, bool passes_turn)
{
	pthread_rwlock_rdlock(&serving);
	if (passes_turn) {
		if (--idle_count == 0 && reader_count < reader_limit)
			add_reader();
		offer_turn();
		pthread_mutex_unlock(&turn);
	}
	session_serve(request);
	pthread_rwlock_unlock(&serving);
	if (passes_turn) {
		idle_count++;
		await_turn();
	}
}

static void *read_and_serve(void *unused)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { 0 };

	await_turn();
	while ((result = stream_read(&bytes, &failure)) > 0) {
		struct fcvm_fuse_request *request = (void *)bytes.data;

		trace_arrival(request);
		result = session_check(request, &failure);
		if (result < 0)
			break;
		if (result > 0)
			stream_send(request->unique, -result, NULL, 0);
		else
			serve(request, !session_needs_order(request));
	}
	/* It keeps the turn, so nobody reads on. */
	readers_pause();
	readers_resume();
	eventfd_write(ended_fd, 1);
	return unused;
}

int readers_start(unsigned limit, struct fcvm_error *err)
{
	FCVM_LOCK(&turn);

	reader_limit = limit;
	ended_fd = eventfd(0, EFD_CLOEXEC);
	always_ready_fd = eventfd(1, EFD_CLOEXEC);
	turns_fd = epoll_create1(EPOLL_CLOEXEC);
	if (ended_fd >= 0 && watch_once(EPOLL_CTL_ADD, always_ready_fd, EPOLLIN) == 0) {
		watch_once(EPOLL_CTL_ADD, stream_input(), 0);
		add_reader();
	}
	return reader_count > 0 ? ended_fd : fcvm_fail_errno(err, "start a thread");
}

int readers_result(struct fcvm_error *err)
{
	*err = failure;
	return result;
}

void readers_pause(void)
{
	pthread_rwlock_wrlock(&serving);
}

void readers_resume(void)
{
	pthread_rwlock_unlock(&serving);
}
