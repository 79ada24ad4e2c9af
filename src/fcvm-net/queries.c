#include "queries.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/uio.h>

#include "core/clock.h"
#include "core/io.h"
#include "core/loop.h"
#include "ports.h"

/* Each waits on a thread. A further query is dropped, and its client asks again. */
#define MAX_EXCHANGES 256
#define STACK_SIZE (256 * FCVM_KIB)

#define ANSWER_LIMIT_MS 10000
#define IDLE_LIMIT_MS 60000

/* A datagram on its way to a real server, or a connection from the guest. */
struct exchange {
	const struct dns_sources *sources;
	int guest;
	union socket_address client, server;

	/* The address that a datagram was sent to, in the form that sends the answer from it. */
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct in6_pktinfo))];
	size_t control_length;

	/* Over TCP, a message follows its length. */
	uint8_t frame[NS_INT16SZ + NS_MAXMSG];
	struct fcvm_bytes message;
};

struct entrance {
	const struct dns_sources *sources;
	int fd;
};

static atomic_uint exchange_count;

static bool start_thread(void *(*carry)(void *), struct exchange *exchange)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	bool has_started = ++exchange_count <= MAX_EXCHANGES &&
			   pthread_create(&thread, &attributes, carry, exchange) == 0;

	pthread_attr_destroy(&attributes);
	exchange_count -= !has_started;
	return has_started;
}

static void *end_thread(struct exchange *exchange)
{
	free(exchange);
	exchange_count--;
	return NULL;
}

static void limit_waits(int fd)
{
	const struct timeval limit = { ANSWER_LIMIT_MS / 1000 };

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

static int call_server(const struct exchange *exchange, int type)
{
	FCVM_AUTO_CLOSE int fd = socket(exchange->server.any.sa_family, type | SOCK_CLOEXEC, 0);

	limit_waits(fd);
	return connect(fd, &exchange->server.any, sizeof(exchange->server)) < 0 ? -1
										: fcvm_take_fd(&fd);
}

static void send_datagram(struct exchange *exchange, const void *bytes, size_t size)
{
	const struct msghdr header = { &exchange->client,
				       sizeof(exchange->client),
				       &(struct iovec){ (void *)bytes, size },
				       1,
				       exchange->control,
				       exchange->control_length };

	sendmsg(exchange->guest, &header, 0);
}

static void *carry_datagram(void *object)
{
	struct exchange *exchange = object;
	struct dns_answer refusal;
	bool can_refuse = dns_refuse(exchange->message, &refusal);
	FCVM_AUTO_CLOSE int server = call_server(exchange, SOCK_DGRAM);
	ssize_t size = send(server, exchange->message.data, exchange->message.length, 0);

	if (size >= 0)
		size = recv(server, exchange->frame, sizeof(exchange->frame), 0);
	if (size >= 0)
		send_datagram(exchange, exchange->frame, (size_t)size);
	else if (errno != EAGAIN && can_refuse)
		send_datagram(exchange, refusal.bytes, refusal.length);
	return end_thread(exchange);
}

static void note_server(struct exchange *exchange, struct cmsghdr *control)
{
	struct fcvm_address server = { exchange->client.any.sa_family };

	if (server.family == AF_INET) {
		struct in_pktinfo *info = (void *)CMSG_DATA(control);

		server.v4 = info->ipi_spec_dst = info->ipi_addr;
	} else {
		server.v6 = ((const struct in6_pktinfo *)(void *)CMSG_DATA(control))->ipi6_addr;
	}
	exchange->server = socket_address_of(&server, NS_DEFAULTPORT);
}

static bool answer_here(const struct exchange *exchange, struct dns_answer *ret)
{
	const struct fcvm_address server = fcvm_address_of_socket(&exchange->server.any);

	return dns_answer(exchange->sources, &server, exchange->message, ret);
}

static struct exchange *new_exchange(const struct entrance *entrance)
{
	/* Not zeroed, so that most of its frame stays untouched. */
	struct exchange *exchange = malloc(sizeof(*exchange));

	if (exchange) {
		memset(exchange, 0, offsetof(struct exchange, frame));
		exchange->sources = entrance->sources;
		exchange->guest = entrance->fd;
	}
	return exchange;
}

static void on_datagram(void *entrance, short events)
{
	FCVM_AUTO_FREE struct exchange *exchange = new_exchange(entrance);
	struct dns_answer answer;

	(void)events;
	if (!exchange)
		return;
	struct msghdr header = { &exchange->client,
				 sizeof(exchange->client),
				 &(struct iovec){ exchange->frame, sizeof(exchange->frame) },
				 1,
				 exchange->control,
				 sizeof(exchange->control) };
	ssize_t size = recvmsg(exchange->guest, &header, 0);

	if (size < 0 || !CMSG_FIRSTHDR(&header))
		return;
	exchange->control_length = header.msg_controllen;
	exchange->message = (struct fcvm_bytes){ exchange->frame, (size_t)size };
	note_server(exchange, CMSG_FIRSTHDR(&header));
	if (answer_here(exchange, &answer))
		send_datagram(exchange, answer.bytes, answer.length);
	else if (start_thread(carry_datagram, exchange))
		exchange = NULL;
}

static bool read_message(int fd, struct exchange *exchange)
{
	uint8_t *frame = exchange->frame;

	if (recv(fd, frame, NS_INT16SZ, MSG_WAITALL) != NS_INT16SZ)
		return false;
	size_t size = (size_t)frame[0] << 8 | frame[1];

	exchange->message = (struct fcvm_bytes){ frame + NS_INT16SZ, size };
	return size > 0 && recv(fd, frame + NS_INT16SZ, size, MSG_WAITALL) == (ssize_t)size;
}

static bool write_message(int fd, const void *bytes, size_t size)
{
	uint16_t length = htons((uint16_t)size);
	const struct iovec parts[] = { { &length, sizeof(length) }, { (void *)bytes, size } };

	return writev(fd, parts, FCVM_COUNT(parts)) == (ssize_t)(sizeof(length) + size);
}

/* The server is called only once a query needs it. */
static bool take_query(struct exchange *exchange, int *server)
{
	struct dns_answer answer;

	if (answer_here(exchange, &answer))
		return write_message(exchange->guest, answer.bytes, answer.length);
	if (*server >= 0 || (*server = call_server(exchange, SOCK_STREAM)) >= 0)
		return write_message(*server, exchange->message.data, exchange->message.length);
	return dns_refuse(exchange->message, &answer) &&
	       write_message(exchange->guest, answer.bytes, answer.length);
}

static void *carry_stream(void *object)
{
	struct exchange *exchange = object;
	FCVM_AUTO_CLOSE int guest = exchange->guest, server = -1;
	struct pollfd ends[] = { { guest, POLLIN }, { -1, POLLIN } };
	bool goes_on = true;

	limit_waits(guest);
	while (goes_on && poll(ends, FCVM_COUNT(ends), IDLE_LIMIT_MS) > 0) {
		if (ends[1].revents) {
			goes_on = read_message(server, exchange) &&
				  write_message(guest, exchange->message.data,
						exchange->message.length);
		} else if (read_message(guest, exchange)) {
			goes_on = take_query(exchange, &server);
			ends[1].fd = server;
		} else {
			/* A client that has said all may still wait for its answers. */
			goes_on = shutdown(server, SHUT_WR) == 0;
			ends[0].fd = -1;
		}
	}
	return end_thread(exchange);
}

static void on_connection(void *entrance, short events)
{
	FCVM_AUTO_FREE struct exchange *exchange = new_exchange(entrance);

	(void)events;
	if (!exchange)
		return;
	int guest = exchange->guest = accept4(exchange->guest, NULL, NULL, SOCK_CLOEXEC);

	if (getsockname(guest, &exchange->server.any, &(socklen_t){ sizeof(exchange->server) }) ==
		    0 &&
	    start_thread(carry_stream, exchange))
		exchange = NULL;
	else
		fcvm_close(&guest);
}

int queries_serve(const struct dns_sources *sources,
		  const struct query_sockets sockets[QUERY_FAMILIES], int leash,
		  struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_loop_free) struct fcvm_loop loop = { 0 };
	struct entrance entrances[2 * QUERY_FAMILIES];
	bool is_dismissed = false;
	int r = 0;

	for (size_t i = 0; i < QUERY_FAMILIES; i++) {
		entrances[2 * i] = (struct entrance){ sources, sockets[i].datagrams };
		entrances[2 * i + 1] = (struct entrance){ sources, sockets[i].streams };
	}
	while (r == 0 && !is_dismissed) {
		for (size_t i = 0; i < FCVM_COUNT(entrances); i++)
			fcvm_loop_watch(&loop, &entrances[i].fd, POLLIN,
					i % 2 ? on_connection : on_datagram, &entrances[i]);
		fcvm_loop_watch(&loop, &leash, POLLIN, fcvm_loop_set_flag, &is_dismissed);
		r = fcvm_loop_turn(&loop, FCVM_NEVER);
	}
	return r < 0 ? fcvm_fail_code(err, r, "wait for queries") : 0;
}
