#include "relay.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>

#include "control/socket.h"
#include "core/lock.h"
#include "fcvm-oci/usage.h"
#include "stats.h"
#include "text/printable.h"

/* The C library keeps 40 MiB of used stacks, so large ones leave fewer dirty pages behind. */
#define STACK_SIZE FCVM_MIB
#define MAX_CALLS 64
#define DRAIN_LIMIT_S 2

struct relay {
	const struct sockets *sockets;
	const char *runtime_root;
	int client, stock;
	pthread_mutex_t writing; /* to the client, so that frames stay whole */
	atomic_uint users;
};

/* A Stats call that is being answered. */
struct call {
	struct relay *relay;
	struct ttrpc_frame request;
	char *id;
};

static atomic_uint call_count;

/* Each thread that carries responses holds this for reading. */
static pthread_rwlock_t responding = PTHREAD_RWLOCK_INITIALIZER;

static void release(struct relay *relay)
{
	if (--relay->users > 0)
		return;
	fcvm_close(&relay->client);
	fcvm_close(&relay->stock);
	free(relay);
}

/* The thread is one more user of the relay, and must release it. */
static bool start_thread(struct relay *relay, void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	relay->users++;
	bool has_started = pthread_create(&thread, &attributes, run, argument) == 0;

	relay->users -= !has_started;
	pthread_attr_destroy(&attributes);
	return has_started;
}

static int respond(struct relay *relay, const struct ttrpc_frame *response, int source)
{
	FCVM_LOCK(&relay->writing);

	return ttrpc_write(relay->client, response, source);
}

static int refuse(struct relay *relay, const struct ttrpc_frame *request, enum ttrpc_status code,
		  const char *reason)
{
	AUTO_FRAME struct ttrpc_frame response = { 0 };

	ttrpc_refuse(request, code, reason, &response);
	return respond(relay, &response, -1);
}

static int pass_response(struct relay *relay, int source)
{
	AUTO_FRAME struct ttrpc_frame response = { 0 };

	return ttrpc_read(source, &response) ?: respond(relay, &response, source);
}

/* On a new connection, since ttrpc refuses a stream that is older than one it has seen. */
static void ask_stock(const struct call *call)
{
	struct relay *relay = call->relay;
	FCVM_AUTO_CLOSE int fd = fcvm_socket_connect(relay->sockets->dirfd, relay->sockets->stock);

	if (fd < 0 || ttrpc_write(fd, &call->request, -1) < 0 || pass_response(relay, fd) < 0)
		refuse(relay, &call->request, TTRPC_UNAVAILABLE, "the stock shim does not answer");
}

static void *answer_call(void *argument)
{
	FCVM_AUTO_FREE struct call *call = argument;
	AUTO_FRAME struct ttrpc_frame response = { 0 };
	struct fcvm_usage usage;
	struct fcvm_error err = { "" };

	int r = oci_measure(call->relay->runtime_root, call->id, &usage, &err);
	if (r == 0) {
		stats_answer(&call->request, &usage, &response);
		respond(call->relay, &response, -1);
	} else if (r == -ENOENT || r == -ESRCH) {
		ask_stock(call);
	} else {
		/* A protobuf string must be UTF-8. */
		fcvm_make_printable(err.message);
		refuse(call->relay, &call->request,
		       r == -ETIMEDOUT ? TTRPC_DEADLINE_EXCEEDED : TTRPC_UNAVAILABLE, err.message);
	}
	ttrpc_frame_free(&call->request);
	free(call->id);
	release(call->relay);
	call_count--;
	return NULL;
}

/* Takes what `wanted` owns, if it succeeds. */
static bool start_call(struct call wanted)
{
	struct call *call = malloc(sizeof(*call));

	if (!call)
		return false;
	*call = wanted;
	if (++call_count <= MAX_CALLS && start_thread(call->relay, answer_call, call))
		return true;
	call_count--;
	free(call);
	return false;
}

static int pass_request(struct relay *relay)
{
	AUTO_FRAME struct ttrpc_frame request = { 0 };

	int r = ttrpc_read(relay->client, &request);
	if (r < 0)
		return r;
	FCVM_AUTO_FREE char *id = stats_container_of(&request);

	if (!id)
		return ttrpc_write(relay->stock, &request, relay->client);
	if (!start_call((struct call){ relay, request, id }))
		return refuse(relay, &request, TTRPC_RESOURCE_EXHAUSTED, "too many calls of Stats");
	request = (struct ttrpc_frame){ 0 };
	id = NULL;
	return 0;
}

static void *carry_requests(void *argument)
{
	struct relay *relay = argument;

	while (pass_request(relay) == 0)
		continue;
	/* This ends the other thread, once that has read what is already there. */
	shutdown(relay->stock, SHUT_RDWR);
	release(relay);
	return NULL;
}

static void *carry_responses(void *argument)
{
	FCVM_READ_LOCK(&responding);
	struct relay *relay = argument;

	while (pass_response(relay, relay->stock) == 0)
		continue;
	shutdown(relay->client, SHUT_RDWR);
	release(relay);
	return NULL;
}

void relay_start(int client, const struct sockets *sockets, const char *runtime_root)
{
	struct relay *relay = malloc(sizeof(*relay));

	if (!relay) {
		close(client);
		return;
	}
	*relay = (struct relay){
		.sockets = sockets,
		.runtime_root = runtime_root,
		.client = client,
		.stock = fcvm_socket_connect(sockets->dirfd, sockets->stock),
		.writing = PTHREAD_MUTEX_INITIALIZER,
		.users = 1,
	};
	if (relay->stock >= 0 && start_thread(relay, carry_responses, relay) &&
	    !start_thread(relay, carry_requests, relay))
		shutdown(relay->stock, SHUT_RDWR);
	release(relay);
}

void relay_drain(void)
{
	struct timespec deadline;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += DRAIN_LIMIT_S;
	pthread_rwlock_clockwrlock(&responding, CLOCK_MONOTONIC, &deadline);
}
