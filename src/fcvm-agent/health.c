#include "health.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

#include "core/clock.h"

/* Until it passes, the wait between checks grows from the first to the second. */
#define FIRST_INTERVAL_MS 50
#define FAILING_INTERVAL_MS 1000
#define PASSING_INTERVAL_MS 5000
#define ANSWER_LIMIT_MS 5000
#define FAILURES_TO_UNHEALTHY 3

#define STATUS_LINE "HTTP/1.1 200"

static struct health {
	struct fcvm_link *link; /* NULL if there is no check */
	uint16_t port;
	struct fcvm_buffer request, answer;

	int fd;
	bool uses_ipv6, has_asked;
	int64_t deadline_ms; /* for this check, or else of the next */
	int64_t interval_ms;

	bool has_passed;
	unsigned failures;
} health = { .fd = -1 };

static bool is_healthy(void)
{
	return health.has_passed && health.failures < FAILURES_TO_UNHEALTHY;
}

void health_repeat(void)
{
	struct fcvm_buffer fields = { 0 };

	if (!health.has_passed)
		return;
	fcvm_put_number(&fields, FCVM_FIELD_HEALTHY, is_healthy());
	fcvm_link_send_fields(health.link, FCVM_FRAME_HEALTH, 0, &fields);
}

static void conclude(bool passed)
{
	bool was_healthy = is_healthy();

	fcvm_close(&health.fd);
	health.has_passed = health.has_passed || passed;
	health.failures = passed ? 0 : MIN(health.failures + 1, FAILURES_TO_UNHEALTHY);
	health.interval_ms =
		passed ? PASSING_INTERVAL_MS : MIN(health.interval_ms * 5 / 4, FAILING_INTERVAL_MS);
	health.deadline_ms = fcvm_now_ms() + health.interval_ms;
	if (is_healthy() != was_healthy)
		health_repeat();
}

/* A server may listen on either loopback address. */
static void connect_to(bool ipv6)
{
	const struct sockaddr_in v4 = { AF_INET, htons(health.port), { htonl(INADDR_LOOPBACK) } };
	const struct sockaddr_in6 v6 = { AF_INET6, htons(health.port), 0, IN6ADDR_LOOPBACK_INIT };

	fcvm_close(&health.fd);
	health.fd =
		socket(ipv6 ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	health.uses_ipv6 = ipv6;
	health.has_asked = false;
	health.answer.length = 0;
	health.deadline_ms = fcvm_now_ms() + ANSWER_LIMIT_MS;
	if (connect(health.fd, ipv6 ? (const void *)&v6 : (const void *)&v4,
		    ipv6 ? sizeof(v6) : sizeof(v4)) == 0 ||
	    errno == EINPROGRESS)
		return;
	if (ipv6)
		conclude(false);
	else
		connect_to(true);
}

static void on_connected(void *object, short events)
{
	(void)object, (void)events;
	if (write(health.fd, health.request.data, health.request.length) ==
	    (ssize_t)health.request.length)
		health.has_asked = true;
	else if (health.uses_ipv6)
		conclude(false);
	else
		connect_to(true);
}

static void on_answer(void *object, short events)
{
	ssize_t count = fcvm_buffer_read(&health.answer, health.fd, 16 * FCVM_KIB);

	(void)object, (void)events;
	if (health.answer.length >= strlen(STATUS_LINE)) {
		uint8_t first_digit = health.answer.data[strcspn(STATUS_LINE, " ") + 1];

		conclude(memcmp(health.answer.data, "HTTP/", 5) == 0 &&
			 (first_digit == '2' || first_digit == '3'));
	} else if (count <= 0 && count != -EAGAIN) {
		conclude(false);
	}
}

void health_start(struct fcvm_link *link, struct fcvm_bytes fields)
{
	struct fcvm_bytes request = fcvm_get_bytes(fields, FCVM_FIELD_REQUEST);

	health.link = link;
	health.port = (uint16_t)fcvm_get_number(fields, FCVM_FIELD_PORT, 0);
	health.interval_ms = FIRST_INTERVAL_MS;
	health.request.length = 0;
	fcvm_buffer_append(&health.request, request.data, request.length);
}

int64_t health_watch(struct fcvm_loop *loop)
{
	if (!health.link)
		return FCVM_NEVER;
	if (fcvm_now_ms() >= health.deadline_ms && health.fd >= 0)
		conclude(false);
	else if (fcvm_now_ms() >= health.deadline_ms)
		connect_to(false);

	if (health.has_asked)
		fcvm_loop_watch(loop, &health.fd, POLLIN, on_answer, NULL);
	else
		fcvm_loop_watch(loop, &health.fd, POLLOUT, on_connected, NULL);
	return health.deadline_ms;
}
