#include "connections.h"

#include "connection.h"
#include "core/clock.h"
#include "core/lock.h"
#include "log.h"

#define MAX_CONNECTIONS 1024
#define STACK_SIZE (512 * FCVM_KIB)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_ended = PTHREAD_COND_INITIALIZER;
static struct connection *slots[MAX_CONNECTIONS];
static size_t count;

static void *serve(void *object)
{
	struct connection **slot = object, *connection = *slot;

	connection_serve(connection);
	FCVM_LOCKED(&lock)
		*slot = NULL;
	connection_free(connection);
	FCVM_LOCKED(&lock)
		count--;
	pthread_cond_signal(&has_ended);
	return NULL;
}

static bool start(struct connection *connection)
{
	struct connection **slot = slots;
	pthread_attr_t attributes;
	pthread_t thread;
	FCVM_LOCK(&lock);

	if (count == MAX_CONNECTIONS)
		return false;
	while (*slot)
		slot++;
	*slot = connection;
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	if (pthread_create(&thread, &attributes, serve, slot) == 0)
		count++;
	else
		*slot = NULL;
	pthread_attr_destroy(&attributes);
	return *slot;
}

void connections_accept(void *fd, short events)
{
	int guest = accept4(*(int *)fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct connection *connection = guest < 0 ? NULL : connection_new(guest);

	(void)events;
	if (!connection || start(connection))
		return;
	log_event("refused tcp: a VM can have %d connections to names at once", MAX_CONNECTIONS);
	peer_reset(guest);
	connection_free(connection);
}

void connections_review(void)
{
	FCVM_LOCK(&lock);

	for (size_t i = 0; i < MAX_CONNECTIONS; i++)
		if (slots[i])
			connection_review(slots[i]);
}

void connections_await_end(int64_t limit_ms)
{
	int64_t end_ns = fcvm_clock_ns(CLOCK_MONOTONIC) + limit_ms * FCVM_NS_PER_MS;
	const struct timespec end = { end_ns / FCVM_NS_PER_S, end_ns % FCVM_NS_PER_S };
	FCVM_LOCK(&lock);

	while (count > 0 && pthread_cond_clockwait(&has_ended, &lock, CLOCK_MONOTONIC, &end) == 0)
		continue;
}
