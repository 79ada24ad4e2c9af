/* The commands that log in to a registry, and out. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "auth_edit.h"
#include "cli/report.h"
#include "commands.h"
#include "confinement.h"
#include "core/io.h"
#include "core/process.h"
#include "core/protocol.h"
#include "text/env.h"
#include "text/parse.h"

#define MAX_PASSWORD_SIZE (64 * FCVM_KIB)

static struct registry_options options;
static const char *user, *password;
static bool reads_password;

static const char *chosen_file(void)
{
	return options.auth_file.path ?: fcvm_getenv("REGISTRY_AUTH_FILE");
}

/* As in Docker, a scheme and a path are dropped. The reference has a made-up repository. */
static int parse_registry(const char *given, struct fcvm_reference *ret, struct fcvm_error *err)
{
	const char *host = fcvm_after_prefix(given, "https://") ?: fcvm_after_prefix(given, "http://") ?: given;
	char registry[sizeof(ret->registry)], name[sizeof(ret->name)];

	snprintf(registry, sizeof(registry), "%.*s", (int)strcspn(host, "/"), host);
	bool is_hub = auth_key_is_for(registry, "docker.io");

	snprintf(name, sizeof(name), "%s/login/check", is_hub ? "docker.io" : registry);
	/* A bare word would be taken for an account on Docker Hub, which would get the password. */
	if (fcvm_reference_parse(name, ret, err) < 0 ||
	    (!is_hub && strcmp(ret->registry, "docker.io") == 0))
		return fcvm_fail(err, -EINVAL,
				 "\"%.300s\" names no registry; a host needs a dot or a port",
				 given);
	return 0;
}

static int read_line(const char *prompt, struct fcvm_buffer *line, struct fcvm_error *err)
{
	fputs(prompt, stderr);
	ssize_t count = fcvm_buffer_read(line, STDIN_FILENO, MAX_PASSWORD_SIZE);

	return count < 0 ? fcvm_fail_code(err, (int)count, "read the terminal") : 0;
}

static const char *without_newline(struct fcvm_buffer *line)
{
	line->length -= line->length > 0 && line->data[line->length - 1] == '\n';
	line->length -= line->length > 0 && line->data[line->length - 1] == '\r';
	return fcvm_buffer_text(line) ?: "";
}

static int ask_for_login(struct fcvm_buffer *name, struct fcvm_buffer *secret,
			 struct fcvm_error *err)
{
	if (reads_password && (password || !user))
		return fcvm_fail(err, -EINVAL,
				 "--password-stdin needs --username, and no --password");
	int r = reads_password ? fcvm_read_to_end(STDIN_FILENO, MAX_PASSWORD_SIZE, secret) : 0;
	if (r < 0)
		return fcvm_fail_code(err, r, "read the password");
	if (reads_password)
		password = without_newline(secret);
	if ((!user || !password) && !isatty(STDIN_FILENO))
		return fcvm_fail(
			err, -ENOTTY,
			"there is no terminal to ask on; give --username and --password-stdin");
	r = user ? 0 : read_line("Username: ", name, err);
	user = user ?: without_newline(name);
	if (r == 0 && (!*user || strchr(user, ':')))
		return fcvm_fail(err, -EINVAL, "a user name cannot be empty, or have a colon");
	if (r == 0 && !password)
		password = getpass("Password: ");
	return r == 0 && (!password || !*password)
		       ? fcvm_fail(err, -EINVAL, "the password is empty")
		       : r;
}

/* The registry itself and no mirror, with what the settings say of its certificate. */
static int find_source(const struct fcvm_reference *reference, struct source *ret,
		       struct fcvm_error *err)
{
	FCVM_CLEANUP(source_settings_free) struct source_settings settings = { 0 };

	int r = source_settings_read(&settings, err)
			?: source_as_named(&settings, reference, ret, err);
	if (r < 0)
		return r;
	ret->reference.repository[0] = '\0';
	return 0;
}

static int ask_registry(const struct source *source, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_BUFFER struct fcvm_buffer answer = { 0 };
	FCVM_CLEANUP(registry_close) struct registry registry;
	struct registry_get get = { "", { .receive = http_receive_document, .context = &answer } };
	AUTO_CURL CURL *curl = curl_easy_init();

	/* With a path and no contents, no stored login is looked for. */
	options.auth_file.path = "";
	int r = registry_open(source, &options, &registry, err) ?: fcvm_store_open(&store, err);

	credentials_set_password(&registry.credentials, user, password);
	return r ?: confine_for_registries(&store, &registry, 1, err) ?: registry_get(&registry, curl, &get, err);
}

/* A child talks to the registry, since a confined process could neither run a helper nor write. */
static int check_login(const struct source *source, struct fcvm_error *err)
{
	pid_t pid = fork();
	int status;

	if (pid == 0) {
		signal(SIGPIPE, SIG_IGN);
		int r = ask_registry(source, err);
		if (r < 0)
			cli_report("log in to %s: %s", source->reference.registry, err->message);
		_exit(r < 0 ? FCVM_EXIT_FAILURE : EXIT_SUCCESS);
	}
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return fcvm_fail_errno(err, "check the login");
	return WIFEXITED(status) ? WEXITSTATUS(status)
				 : fcvm_fail(err, -EIO, "the check was killed by signal %d",
					     WTERMSIG(status));
}

static int log_in(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer name = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer secret = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer clear_path = { 0 };
	bool is_exposed = password;
	struct fcvm_reference reference;
	struct source source;

	int r = parse_registry(operands[0] ?: "docker.io", &reference, err)
			?: find_source(&reference, &source, err);
	if (r == 0)
		r = ask_for_login(&name, &secret, err) ?: check_login(&source, err);
	if (r == 0)
		r = auth_store(chosen_file(), reference.registry, user, password, &clear_path, err);
	if (r != 0)
		return r;
	if (is_exposed)
		cli_report("warning: other users can see a --password; use --password-stdin");
	if (clear_path.length > 0)
		cli_report("warning: the password is stored unencrypted in %s; a credential helper "
			   "avoids that",
			   fcvm_buffer_text(&clear_path));
	puts("Login Succeeded");
	return 0;
}

static int log_out(char **operands, struct fcvm_error *err)
{
	struct fcvm_reference reference;

	int r = parse_registry(operands[0] ?: "docker.io", &reference, err)
			?: auth_forget(chosen_file(), reference.registry, err);
	if (r >= 0)
		printf(r ? "Removing login credentials for %s\n" : "Not logged in to %s\n",
		       reference.registry);
	return MIN(r, 0);
}

static const struct fcvm_option login_options[] = {
	{ "username", "NAME", "log in as this user", fcvm_as_text, &user },
	{ "password", "PASSWORD", "with this password, which other users can see", fcvm_as_text,
	  &password },
	{ "password-stdin", NULL, "read the password from standard input", fcvm_as_flag,
	  &reads_password },
	{ "cert-dir", "DIR", "trust the certificates in this directory", fcvm_as_text,
	  &options.certificate_directory },
	{ "tls-verify", NULL, "with =false, accept any certificate, and plain HTTP",
	  fcvm_as_negation, &options.is_insecure },
	{ "authfile", "FILE", "use this file alone", fcvm_as_text, &options.auth_file.path },
	{ 0 },
};

static const struct fcvm_option logout_options[] = {
	{ "authfile", "FILE", "use this file alone", fcvm_as_text, &options.auth_file.path },
	{ 0 },
};

const struct cli_command login_command = {
	"login", "[REGISTRY]", "Check a login with a registry, and store it.", login_options, 0,
	1,	 log_in,
};
const struct cli_command logout_command = {
	"logout", "[REGISTRY]", "Forget a registry's login.", logout_options, 0, 1, log_out,
};
