#include "broker.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "confinement.h"
#include "core/io.h"

#define MAX_URL_SIZE (8 * FCVM_KIB)
#define MAX_TOKEN_SIZE (32 * FCVM_KIB)

struct question {
	char url[MAX_URL_SIZE];
	uint8_t is_unchecked;
};

struct answer {
	int result;
	struct fcvm_error error;
	char authorization[MAX_TOKEN_SIZE];
};

static int refuse_body(void *context, uint64_t offset, const void *bytes, size_t size,
		       struct fcvm_error *err)
{
	(void)context, (void)offset, (void)bytes, (void)size;
	return fcvm_fail(err, -EAGAIN, "it no longer asks for a token");
}

/* The challenge is not taken from the puller, since it says where the password goes. */
static int log_in(const struct registry *registry, const char *url, char **ret_authorization,
		  struct fcvm_error *err)
{
	const struct http_request request = { url, .trust = &registry->trust,
					      .receive = refuse_body };
	const struct login login = {
		&registry->source.reference,
		&registry->credentials,
		&registry->trust,
		.allows_plain_realm = registry->uses_http || registry->trust.is_unchecked,
		.is_token_only = true,
	};
	AUTO_RESPONSE struct http_response response = { 0 };
	AUTO_CURL CURL *curl = curl_easy_init();

	int r = http_perform(curl, &request, &response, err);
	if (r < 0)
		return r;
	if (response.status != 401 || response.left_origin)
		return fcvm_fail(err, -EAGAIN, "it no longer asks for a token");
	return login_answer(&login, curl, &response.challenges, ret_authorization, err);
}

static int get_token(const struct source_settings *settings, const struct registry_options *options,
		     const struct question *question, char **ret_authorization,
		     struct fcvm_error *err)
{
	/* --insecure was meant for the registry that the user named, and not for another's login.
	 */
	const struct registry_options own = { options->auth_file, options->certificate_directory };
	struct source source;

	if (!source_from_url(question->url, &source))
		return fcvm_fail(err, -EINVAL, "it is no registry");
	source.is_insecure = source_settings_is_insecure(settings, &source.reference);

	FCVM_CLEANUP(registry_close) struct registry registry;
	int r = registry_open(&source, &own, &registry, err);
	if (r < 0)
		return r;
	if (!credentials_exist(&registry.credentials))
		return fcvm_fail(err, -ENOKEY, "%s", registry.credentials.helper_problem.message);
	if (source.uses_http ? !registry.may_use_http
			     : question->is_unchecked && !source.is_insecure)
		return fcvm_fail(err, -ENOKEY, "its login is not used over an insecure connection");
	return confine_for_registries(NULL, &registry, 1, err)
		       ?: log_in(&registry, question->url, ret_authorization, err);
}

static bool send_answer(int fd, const struct answer *answer)
{
	return TEMP_FAILURE_RETRY(send(fd, answer, sizeof(*answer), MSG_NOSIGNAL)) >= 0;
}

static bool work(int fd, const struct source_settings *settings,
		 const struct registry_options *options, const struct question *question)
{
	FCVM_AUTO_FREE char *authorization = NULL;
	struct answer answer = { 0 };

	answer.result = get_token(settings, options, question, &authorization, &answer.error);
	if (answer.result == 0 && (size_t)snprintf(answer.authorization, MAX_TOKEN_SIZE, "%s",
						   authorization) >= MAX_TOKEN_SIZE)
		answer.result = fcvm_fail(&answer.error, -EFBIG,
					  "its token is larger than the limit of %zu KiB",
					  MAX_TOKEN_SIZE / FCVM_KIB);
	return send_answer(fd, &answer);
}

/* Ends when the puller does. */
static void serve(int fd, const struct source_settings *settings,
		  const struct registry_options *options)
{
	struct question question;

	while (TEMP_FAILURE_RETRY(recv(fd, &question, sizeof(question), 0)) == sizeof(question)) {
		int status = -1;

		question.url[sizeof(question.url) - 1] = '\0';
		pid_t worker = fork();

		if (worker == 0)
			_exit(work(fd, settings, options, &question) ? EXIT_SUCCESS : EXIT_FAILURE);
		if (worker > 0)
			TEMP_FAILURE_RETRY(waitpid(worker, &status, 0));
		if (status != 0)
			send_answer(fd, &(struct answer){ -EIO,
							  { "the process that logs in failed" } });
	}
}

int broker_start(const struct source_settings *settings, const struct registry_options *options,
		 struct broker *broker, struct fcvm_error *err)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return fcvm_fail_errno(err, "make a socket pair");
	FCVM_AUTO_CLOSE int ours = pair[0];
	FCVM_AUTO_CLOSE int theirs = pair[1];
	pid_t pid = fork();

	if (pid < 0)
		return fcvm_fail_errno(err, "start a process");
	if (pid == 0) {
		fcvm_close_strays(&theirs, 1);
		serve(theirs, settings, options);
		_exit(EXIT_SUCCESS);
	}
	*broker = (struct broker){ fcvm_take_fd(&ours), pid };
	return 0;
}

void broker_stop(struct broker *broker)
{
	fcvm_close(&broker->fd);
	if (broker->pid > 0)
		TEMP_FAILURE_RETRY(waitpid(broker->pid, NULL, 0));
	broker->pid = 0;
}

int broker_get_token(const struct broker *broker, const char *url, bool is_unchecked,
		     char **ret_authorization, struct fcvm_error *err)
{
	struct question question = { .is_unchecked = is_unchecked };
	struct answer answer;

	if ((size_t)snprintf(question.url, MAX_URL_SIZE, "%s", url) >= MAX_URL_SIZE)
		return fcvm_fail(err, -EFBIG, "its URL is longer than the limit of %zu KiB",
				 MAX_URL_SIZE / FCVM_KIB);
	if (TEMP_FAILURE_RETRY(send(broker->fd, &question, sizeof(question), MSG_NOSIGNAL)) < 0 ||
	    TEMP_FAILURE_RETRY(recv(broker->fd, &answer, sizeof(answer), 0)) != sizeof(answer))
		return fcvm_fail(err, -EIO, "the process that logs in has ended");
	if (answer.result < 0)
		return fcvm_fail(err, answer.result, "%.*s", (int)sizeof(answer.error.message),
				 answer.error.message);
	*ret_authorization = strndup(answer.authorization, sizeof(answer.authorization));
	return *ret_authorization ? 0 : fcvm_fail_memory(err);
}
