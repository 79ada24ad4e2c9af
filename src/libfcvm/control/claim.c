#include "control/claim.h"

#include <string.h>
#include <sys/socket.h>

#include "control/control.h"
#include "core/clock.h"
#include "core/io.h"
#include "spec/options.h"
#include "text/env.h"

/* A pool that takes longer is of no use. */
#define ANSWER_LIMIT_MS 2000

static bool is_for_proxy(const char *assignment)
{
	size_t length = strcspn(assignment, "="), suffix = strlen("_proxy");

	return length >= suffix && strncasecmp(assignment + length - suffix, "_proxy", suffix) == 0;
}

/* The member has another environment. A proxy would need a port opened, which it no longer can. */
static bool add_variable(struct fcvm_claim *claim, const char *text, char *const *environment)
{
	FCVM_AUTO_LIST struct fcvm_list assignments = { 0 };
	struct fcvm_error ignored;

	if (is_for_proxy(text) || fcvm_env_parse_one(text, environment, &assignments, &ignored) < 0)
		return false;
	for (size_t i = 0; i < assignments.count; i++)
		fcvm_list_printf(&claim->options, "env=%s", assignments.items[i]);
	return true;
}

bool fcvm_claim_add_option(struct fcvm_claim *claim, const char *word, char *const *environment)
{
	if (!fcvm_spec_find(word, fcvm_is_for_claim))
		return strcmp(word, "network=default") == 0;
	if (fcvm_option_is_named(word, "env"))
		return add_variable(claim, fcvm_option_value(word) ?: "", environment);
	fcvm_list_add(&claim->options, word);
	return true;
}

void fcvm_claim_list_settings(char *const *environment, bool with_proxies,
			      struct fcvm_list *settings)
{
	for (; environment && *environment; environment++) {
		const char *assignment = *environment;
		bool is_ours = fcvm_after_prefix(assignment, "FCVM_") &&
			       !fcvm_after_prefix(assignment, "FCVM_BASE_DIR=") &&
			       !fcvm_after_prefix(assignment, "FCVM_LOG=");

		if (is_ours || (with_proxies && is_for_proxy(assignment)) ||
		    fcvm_after_prefix(assignment, "NOTIFY_SOCKET="))
			fcvm_list_add(settings, assignment);
	}
	fcvm_list_sort(settings);
}

int fcvm_claim_send(int fd, const struct fcvm_claim *claim)
{
	FCVM_AUTO_FREE char *ports = claim->ports ? cJSON_PrintUnformatted(claim->ports) : NULL;
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	struct fcvm_passed_fds passed = { 0 };
	uint64_t present = 0;

	for (size_t i = 0; i < FCVM_CLAIM_FD_COUNT; i++) {
		if (claim->fds[i] >= 0) {
			passed.fds[passed.count++] = claim->fds[i];
			present |= 1U << i;
		}
	}
	for (size_t i = 0; i < claim->sockets.count; i++)
		passed.fds[passed.count++] = claim->sockets.fds[i];
	fcvm_put_texts(&fields, FCVM_FIELD_ARGUMENT, &claim->options);
	fcvm_put_texts(&fields, FCVM_FIELD_VARIABLE, &claim->settings);
	fcvm_put_number(&fields, FCVM_FIELD_FLAGS, present);
	fcvm_put_number(&fields, FCVM_FIELD_PORT, claim->sockets.count);
	fcvm_put_text(&fields, FCVM_FIELD_MESSAGE, ports);
	if ((claim->ports && !ports) || fields.length > FCVM_FRAME_MAX_PAYLOAD)
		return -E2BIG;
	return fcvm_control_send(fd, FCVM_FRAME_CLAIM, &fields, &passed);
}

/* The kernel passes fewer of them when this process is at its limit. */
static int take_descriptors(struct fcvm_claim *claim, struct fcvm_bytes fields,
			    struct fcvm_passed_fds *passed)
{
	uint64_t present = fcvm_get_number(fields, FCVM_FIELD_FLAGS, 0);
	size_t next = 0;

	if (present >> FCVM_CLAIM_FD_COUNT ||
	    passed->count != (size_t)__builtin_popcountll(present) +
				     fcvm_get_number(fields, FCVM_FIELD_PORT, 0))
		return -EMFILE;
	for (size_t i = 0; i < FCVM_CLAIM_FD_COUNT; i++)
		if (present & 1U << i)
			claim->fds[i] = passed->fds[next++];
	while (next < passed->count)
		claim->sockets.fds[claim->sockets.count++] = passed->fds[next++];
	passed->count = 0;
	return 0;
}

int fcvm_claim_receive(int fd, struct fcvm_claim *claim)
{
	int64_t deadline_ms = fcvm_now_ms() + ANSWER_LIMIT_MS;
	FCVM_AUTO_ANSWER struct fcvm_answer message = { 0 };
	struct fcvm_frame frame;
	ssize_t size;

	while ((size = fcvm_frame_parse(fcvm_bytes_of(&message.input), &frame)) == 0)
		if (fcvm_wait_fd(fd, POLLIN, deadline_ms) < 0 ||
		    fcvm_socket_receive(fd, &message.input, &message.passed) <= 0)
			return -EPIPE;
	if (size < 0 || frame.type != FCVM_FRAME_CLAIM)
		return -EPROTO;
	struct fcvm_bytes ports = fcvm_get_bytes(frame.payload, FCVM_FIELD_MESSAGE);

	claim->ports = cJSON_ParseWithLength((const char *)ports.data, ports.length);
	fcvm_get_texts(frame.payload, FCVM_FIELD_ARGUMENT, &claim->options);
	fcvm_get_texts(frame.payload, FCVM_FIELD_VARIABLE, &claim->settings);
	if (claim->options.failed || claim->settings.failed || (ports.length > 0 && !claim->ports))
		return -ENOMEM;
	return take_descriptors(claim, frame.payload, &message.passed);
}

static int call_pool(int home)
{
	const struct timeval limit = { ANSWER_LIMIT_MS / 1000 };
	int fd = home < 0 ? home : fcvm_socket_connect(home, FCVM_POOL_SOCKET);

	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
	return fd;
}

int fcvm_claim_make(int home, const struct fcvm_claim *claim, int *ret_pidfd,
		    struct fcvm_error *why)
{
	FCVM_AUTO_ANSWER struct fcvm_answer answer = { 0 };
	FCVM_AUTO_CLOSE int fd = call_pool(home);

	if (fd < 0)
		return fcvm_fail(why, fd, "there is no pool");
	/* Descriptors that wait for a pool which is stopped would keep the caller's pipes open. */
	if (fcvm_wait_fd(fd, POLLIN, fcvm_now_ms() + ANSWER_LIMIT_MS) < 0 ||
	    read(fd, &(char){ 0 }, 1) != 1)
		return fcvm_fail(why, -ETIMEDOUT, "the pool does not answer");
	int r = fcvm_claim_send(fd, claim) ?: fcvm_control_hear(fd, ANSWER_LIMIT_MS, &answer, why);

	/* The pool goes on only if its answer gets through, so the command cannot run twice. */
	if (r == -ETIMEDOUT && shutdown(fd, SHUT_RD) == 0)
		r = fcvm_control_hear(fd, 0, &answer, why);
	if (r < 0)
		return r == -EIO ? r : fcvm_fail(why, r, "the pool does not answer");
	*ret_pidfd = answer.passed.count == 1 ? answer.passed.fds[--answer.passed.count] : -1;
	return fcvm_take_fd(&fd);
}

int fcvm_claim_apply(const struct fcvm_claim *claim, struct fcvm_spec *spec, struct fcvm_error *err)
{
	int r = 0;

	for (size_t i = 0; i < claim->options.count && r == 0; i++) {
		const char *word = claim->options.items[i];
		const struct fcvm_spec_option *row = fcvm_spec_find(word, fcvm_is_for_claim);

		r = row ? fcvm_spec_set(spec, row, fcvm_option_value(word), err)
			: fcvm_fail(err, -ENOTSUP, "a member cannot take --%.100s", word);
	}
	return r;
}

void fcvm_claim_free(struct fcvm_claim *claim)
{
	fcvm_list_free(&claim->options);
	fcvm_list_free(&claim->settings);
	for (size_t i = 0; i < FCVM_CLAIM_FD_COUNT; i++)
		fcvm_close(&claim->fds[i]);
	fcvm_passed_fds_close(&claim->sockets);
	cJSON_Delete(FCVM_TAKE(claim->ports));
}
