#include "readers.h"

#include <stdatomic.h>
#include <sys/eventfd.h>

#include "core/lock.h"
#include "session.h"
#include "stream.h"
#include "trace.h"

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t serving = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static atomic_uint idle_count;
static unsigned reader_count, reader_limit;

static int ended_fd, result;
static struct fcvm_error failure;

static void *read_and_serve(void *unused);

static void add_reader(void)
{
	pthread_t thread;

	idle_count++;
	if (pthread_create(&thread, NULL, read_and_serve, NULL) != 0) {
		idle_count--;
		return;
	}
	pthread_detach(thread);
	reader_count++;
}

static void serve(struct fcvm_fuse_request *request, bool passes_turn)
{
	pthread_rwlock_rdlock(&serving);
	if (passes_turn) {
		if (--idle_count == 0 && reader_count < reader_limit)
			add_reader();
		pthread_mutex_unlock(&turn);
	}
	session_serve(request);
	pthread_rwlock_unlock(&serving);
	if (passes_turn) {
		idle_count++;
		pthread_mutex_lock(&turn);
	}
}

static void *read_and_serve(void *unused)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { 0 };

	pthread_mutex_lock(&turn);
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
	if (ended_fd >= 0)
		add_reader();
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
