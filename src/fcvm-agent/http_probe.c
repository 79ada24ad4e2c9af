#include "http_probe.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

#include "core/clock.h"

#define STATUS_LINE "HTTP/1.1 200"

static void finish(struct http_probe *probe, bool passed)
{
	fcvm_close(&probe->fd);
	fcvm_buffer_free(&probe->answer);
	probe->conclude(probe->object, passed);
}

/* A server may listen on either loopback address. */
static void connect_to(struct http_probe *probe, bool ipv6)
{
	const struct sockaddr_in v4 = { AF_INET, htons(probe->port), { htonl(INADDR_LOOPBACK) } };
	const struct sockaddr_in6 v6 = { AF_INET6, htons(probe->port), 0, IN6ADDR_LOOPBACK_INIT };

	fcvm_close(&probe->fd);
	probe->fd =
		socket(ipv6 ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	probe->uses_ipv6 = ipv6;
	if (connect(probe->fd, ipv6 ? (const void *)&v6 : (const void *)&v4,
		    ipv6 ? sizeof(v6) : sizeof(v4)) == 0 ||
	    errno == EINPROGRESS)
		return;
	if (ipv6)
		finish(probe, false);
	else
		connect_to(probe, true);
}

static void on_connected(void *object, short events)
{
	struct http_probe *probe = object;

	(void)events;
	if (write(probe->fd, probe->request.data, probe->request.length) ==
	    (ssize_t)probe->request.length)
		probe->has_asked = true;
	else if (probe->uses_ipv6)
		finish(probe, false);
	else
		connect_to(probe, true);
}

static void on_answer(void *object, short events)
{
	struct http_probe *probe = object;
	ssize_t count = fcvm_buffer_read(&probe->answer, probe->fd, 16 * FCVM_KIB);

	(void)events;
	if (probe->answer.length >= strlen(STATUS_LINE)) {
		uint8_t first_digit = probe->answer.data[strcspn(STATUS_LINE, " ") + 1];

		finish(probe, memcmp(probe->answer.data, "HTTP/", 5) == 0 &&
				      (first_digit == '2' || first_digit == '3'));
	} else if (count <= 0 && count != -EAGAIN) {
		finish(probe, false);
	}
}

void http_probe_begin(struct http_probe *probe, struct fcvm_bytes order, int64_t deadline_ms,
		      http_probe_listener *conclude, void *object)
{
	*probe = (struct http_probe){
		-1,
		(uint16_t)fcvm_get_number(order, FCVM_FIELD_PORT, 0),
		fcvm_get_bytes(order, FCVM_FIELD_REQUEST),
		deadline_ms,
		conclude,
		object,
	};
	connect_to(probe, false);
}

int64_t http_probe_watch(struct http_probe *probe, struct fcvm_loop *loop)
{
	if (probe->fd >= 0 && fcvm_now_ms() >= probe->deadline_ms)
		finish(probe, false);
	if (probe->fd < 0)
		return FCVM_NEVER;
	if (probe->has_asked)
		fcvm_loop_watch(loop, &probe->fd, POLLIN, on_answer, probe);
	else
		fcvm_loop_watch(loop, &probe->fd, POLLOUT, on_connected, probe);
	return probe->deadline_ms;
}
