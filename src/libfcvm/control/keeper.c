#include "control/keeper.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "control/socket.h"
#include "core/clock.h"
#include "core/io.h"
#include "text/parse.h"

#define MAX_LINE_LENGTH (16 * FCVM_MIB)
#define READ_SIZE (16 * FCVM_KIB)
#define RELEASE_LIMIT_MS 5000

int fcvm_keeper_pair(int ret_ends[2], struct fcvm_error *err)
{
	const struct timeval limit = { .tv_sec = FCVM_KEEPER_LIMIT_S };

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ret_ends) < 0)
		return fcvm_fail_errno(err, "make a socket pair");
	for (int i = 0; i < 2; i++)
		setsockopt(ret_ends[i], SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
	return 0;
}

int fcvm_keeper_say(int fd, const char *prefix, const char *text)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };

	fcvm_buffer_printf(&line, "%s%.*s\n", prefix, (int)strcspn(text, "\n"), text);
	return fcvm_socket_send(fd, &line, NULL);
}

/* They come with a byte of their own, since a plain read of the line would close them. */
int fcvm_keeper_give(int fd, const char *text, const struct fcvm_passed_fds *passed)
{
	return fcvm_keeper_say(fd, "", text)
		       ?: fcvm_socket_send(fd, &(struct fcvm_buffer){ (uint8_t *)"\n", 1 }, passed);
}

int fcvm_keeper_take(int fd, size_t count, struct fcvm_passed_fds *ret_passed)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer byte = { 0 };

	if (fcvm_wait_fd(fd, POLLIN, fcvm_now_ms() + FCVM_KEEPER_LIMIT_S * 1000L) >= 0 &&
	    fcvm_socket_receive(fd, &byte, ret_passed) == 1 && ret_passed->count == count)
		return 0;
	fcvm_passed_fds_close(ret_passed);
	return -EPROTO;
}

int fcvm_keeper_hear(int fd, int64_t deadline_ms, char **ret_line)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };

	for (const uint8_t *end = NULL; !end;) {
		uint8_t *room = fcvm_buffer_reserve(&line, READ_SIZE);
		int r = room && line.length < MAX_LINE_LENGTH
				? fcvm_wait_fd(fd, POLLIN, deadline_ms)
				: -ENOMEM;
		if (r < 0)
			return r;
		ssize_t count = recv(fd, room, READ_SIZE, MSG_PEEK);

		if (count <= 0)
			return -EPIPE;
		end = memchr(room, '\n', (size_t)count);
		if (fcvm_buffer_read(&line, fd, (size_t)(end ? end + 1 - room : count)) <= 0)
			return -EPIPE;
	}
	*ret_line = strndup((const char *)line.data, line.length - 1);
	return *ret_line ? 0 : -ENOMEM;
}

static int hear_answer(int fd, char **ret_line, struct fcvm_error *err)
{
	int r = fcvm_keeper_hear(fd, fcvm_now_ms() + FCVM_KEEPER_LIMIT_S * 1000L, ret_line);

	if (r == -EPIPE)
		return fcvm_fail(err, r, "fcvm-net, which kept the VM's network, was killed");
	if (r == -ETIMEDOUT)
		return fcvm_fail(err, r,
				 "fcvm-net, which keeps the VM's network, did not answer within %d "
				 "seconds",
				 FCVM_KEEPER_LIMIT_S);
	if (r != 0)
		return fcvm_fail_code(err, r, "hear from fcvm-net");
	const char *problem = fcvm_after_prefix(*ret_line, FCVM_KEEPER_ERROR);

	return problem ? fcvm_fail(err, -EIO, "%s", problem) : 0;
}

int fcvm_keeper_await(int fd, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *line = NULL;

	int r = hear_answer(fd, &line, err);
	if (r == 0 && strcmp(line, FCVM_KEEPER_OK) != 0)
		return fcvm_fail(err, -EPROTO, "fcvm-net broke the protocol");
	return r;
}

int fcvm_keeper_ask_clients(int fd, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *line = NULL;

	fcvm_keeper_say(fd, "", FCVM_KEEPER_CLIENTS);
	int r = hear_answer(fd, &line, err);

	return r != 0 ? r : strcmp(line, FCVM_KEEPER_NONE) != 0;
}

int fcvm_keeper_update(int fd, cJSON **ret_list, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *line = NULL;

	fcvm_keeper_say(fd, "", FCVM_KEEPER_UPDATE);
	int r = hear_answer(fd, &line, err);
	if (r != 0)
		return r;
	*ret_list = cJSON_Parse(line);
	return *ret_list ? 0 : fcvm_fail_memory(err);
}

int fcvm_keeper_read_description(int fd, cJSON **ret_description, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *line = NULL;

	int r = hear_answer(fd, &line, err);
	if (r != 0)
		return r;
	FCVM_AUTO_JSON cJSON *description = cJSON_Parse(line);

	if (fcvm_json_number(description, "format") != FCVM_KEEPER_FORMAT)
		return fcvm_fail(err, -EPROTO, "fcvm-net is of another release of fcvm");
	cJSON_DeleteItemFromObjectCaseSensitive(description, "format");
	*ret_description = FCVM_TAKE(description);
	return 0;
}

cJSON *fcvm_keeper_describe_none(void)
{
	static const char *const members[] = {
		"guest_ip",    "guest_ipv6", "host_ip",	       "loopback_ip",  "mtu",
		"host_access", "host_ports", "no_host_access", "allow_egress", "servers",
		"published",   "exposed",    "name",	       "id",	       "subnet",
		"address",     "secrets",    "authority",
	};
	cJSON *description = cJSON_CreateObject(), *network = cJSON_CreateObject();

	for (size_t i = 0; i < FCVM_COUNT(members); i++)
		fcvm_json_set_text(network, members[i], NULL);
	fcvm_json_set_text(description, "network_mode", "none");
	fcvm_json_set(description, "port_mappings", cJSON_CreateArray());
	fcvm_json_set(description, "network", network);
	return description;
}

void fcvm_keeper_dismiss(int *fd, bool awaits_ports)
{
	if (*fd >= 0 && shutdown(*fd, SHUT_WR) == 0 && awaits_ports)
		fcvm_wait_fd(*fd, POLLRDHUP, fcvm_now_ms() + RELEASE_LIMIT_MS);
	fcvm_close(fd);
}
