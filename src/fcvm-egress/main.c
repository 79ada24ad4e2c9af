/*
 * fcvm-egress: carries a guest's connections to the names that it may reach, and puts its secrets
 * into their requests. It lives in the host's network, and fcvm-net hands it the guest's sockets.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#include "authority.h"
#include "cli/command.h"
#include "cli/process.h"
#include "confine/confine.h"
#include "connections.h"
#include "control/keeper.h"
#include "core/clock.h"
#include "core/io.h"
#include "core/loop.h"
#include "log.h"
#include "names.h"
#include "packets.h"
#include "policy.h"
#include "protocol.h"
#include "secrets.h"
#include "spec/parsers.h"
#include "text/env.h"
#include "text/parse.h"

#define ORDER_LIMIT_MS 10000

static int keeper = -1, questions = -1, secrets_file = -1;
static int listeners[] = { -1, -1 }, packets = -1;
static char seed[EGRESS_SEED_DIGITS + 1];
static bool lingers;

/* The authority's seed has the first line. */
static int load_secrets(struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };
	FCVM_AUTO_CLOSE int fd = secrets_file;

	if (fd < 0)
		return 0;
	int r = fcvm_read_to_end(fd, 2 * FCVM_MIB, &contents);
	char *rest = fcvm_buffer_text(&contents);
	const char *digits = strsep(&rest, "\n");

	if (r < 0 || !digits || !fcvm_is_hex(digits, EGRESS_SEED_DIGITS, EGRESS_SEED_DIGITS))
		return fcvm_fail(err, -EPROTO, "its secrets are damaged");
	authority_set_seed(memcpy(seed, digits, EGRESS_SEED_DIGITS));
	return secrets_load(rest, err);
}

static int confine(struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_NOBODY);
	FCVM_AUTO_FREE char *directories = strdup(fcvm_getenv("SSL_CERT_DIR") ?: "");

	fcvm_view_add_system(&view);
	fcvm_view_add(&view, AT_FDCWD, fcvm_getenv("SSL_CERT_FILE"), FCVM_MAY_READ);
	for (char *rest = directories, *directory; (directory = strsep(&rest, ":"));)
		fcvm_view_add(&view, AT_FDCWD, *directory ? directory : NULL, FCVM_MAY_READ);
	return fcvm_confine(&view, &fcvm_filter_gateway, 0, err);
}

static int send_certificate(struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *pem = authority_describe();
	FCVM_AUTO_JSON cJSON *string = pem ? cJSON_CreateString(pem) : NULL;
	FCVM_AUTO_FREE char *line = string ? cJSON_PrintUnformatted(string) : NULL;

	if (!line)
		return fcvm_fail(err, -EIO, "the VM's certificate authority could not be made");
	fcvm_keeper_say(keeper, "", line);
	return 0;
}

static int take_descriptor(const char *order, struct fcvm_error *err)
{
	int *listener = &listeners[listeners[0] >= 0];
	struct fcvm_passed_fds passed = { 0 };

	if (fcvm_keeper_take(keeper, 1, &passed) < 0)
		return fcvm_fail(err, -EPROTO, "the order \"%.100s\" is unknown", order);
	if (strcmp(order, EGRESS_LOG) == 0)
		log_open(passed.fds[0]);
	else
		*(strcmp(order, EGRESS_PACKETS) == 0 ? &packets : listener) = passed.fds[0];
	return 0;
}

static int obey(const char *order, struct fcvm_error *err)
{
	const char *policy = fcvm_after_prefix(order, EGRESS_POLICY);
	int r = 0;

	if (policy && (r = policy_set(policy, err)) == 0)
		connections_review();
	else if (strcmp(order, EGRESS_CERTIFICATE) == 0)
		r = send_certificate(err);
	else if (strcmp(order, EGRESS_SYNC) == 0)
		fcvm_keeper_say(keeper, "", FCVM_KEEPER_OK);
	else if (strcmp(order, EGRESS_LINGER) == 0)
		lingers = true;
	else if (!policy)
		r = take_descriptor(order, err);
	return r;
}

static bool is_readable(int fd)
{
	return fd >= 0 && fcvm_wait_fd(fd, POLLIN, 0) >= 0;
}

/* All orders come first, since the guest may already count on any that has been sent. */
static int take_turn(struct fcvm_loop *loop, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *order = NULL;
	bool has_order = false;

	if (is_readable(keeper))
		return fcvm_keeper_hear(keeper, fcvm_now_ms() + ORDER_LIMIT_MS, &order) == 0
			       ? obey(order, err)
			       : -EPIPE;
	fcvm_loop_watch(loop, &keeper, POLLIN, fcvm_loop_set_flag, &has_order);
	fcvm_loop_watch(loop, &questions, POLLIN, names_answer, &questions);
	fcvm_loop_watch(loop, &packets, POLLIN, packets_receive, &packets);
	for (size_t i = 0; i < FCVM_COUNT(listeners); i++)
		fcvm_loop_watch(loop, &listeners[i], POLLIN, connections_accept, &listeners[i]);
	int r = fcvm_loop_turn(loop, FCVM_NEVER);

	return r < 0 ? fcvm_fail_code(err, r, "wait for the guest") : 0;
}

/* What the guest did last may not have been looked at yet. */
static void finish(void)
{
	int64_t deadline_ms = fcvm_now_ms() + EGRESS_LINGER_MS;

	while (is_readable(packets) && fcvm_now_ms() < deadline_ms)
		packets_receive(&packets, POLLIN);
	for (size_t i = 0; i < FCVM_COUNT(listeners) && lingers; i++)
		while (is_readable(listeners[i]) && fcvm_now_ms() < deadline_ms)
			connections_accept(&listeners[i], POLLIN);
	if (lingers)
		connections_await_end(deadline_ms - fcvm_now_ms());
}

static int run(char **operands, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_loop_free) struct fcvm_loop loop = { 0 };

	(void)operands;
	if (keeper < 0)
		return fcvm_fail(err, -EINVAL, "it needs --keeper-fd, and is for fcvm-net to run");
	/* No core dump, and no debugger of the same user, gets the secrets. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	cli_allow_many_files();
	/* With a domain of the host's appended, a listed name would be another. */
	if (setenv("LOCALDOMAIN", ".", true) < 0)
		return fcvm_fail_memory(err);

	int r = load_secrets(err) ?: confine(err);

	while (r == 0)
		r = take_turn(&loop, err);
	if (r != -EPIPE)
		return r;
	finish();
	/* Threads may still use what the libraries' handlers of exit would free. */
	_exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
	static const struct fcvm_option options[] = {
		{ "keeper-fd", "FD", "take orders on this socket", fcvm_as_descriptor, &keeper },
		{ "questions-fd", "FD", "answer the VM's name server on this one",
		  fcvm_as_descriptor, &questions },
		{ "secrets-fd", "FD", "read the secrets from this file", fcvm_as_descriptor,
		  &secrets_file },
		{ 0 },
	};
	static const struct cli_command command = {
		.operands = "",
		.summary = "Carry a guest's connections to the names that it may reach.",
		.options = options,
		.run = run,
	};

	(void)argc;
	return cli_main("fcvm-egress", (const struct cli_command *const[]){ &command, NULL }, argv);
}
