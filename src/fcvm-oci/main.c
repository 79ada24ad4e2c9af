/* fcvm-oci: a runtime with runc's command line, whose containers run in VMs. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "cli/report.h"
#include "commands.h"
#include "settings.h"
#include "text/format.h"
#include "text/printable.h"

struct global_options global_options;

static const char *log_path, *log_format = "text", *ignored_text;
static bool is_ignored;

/* An engine reads the cause of a failure from here, since standard error is the container's. */
static void write_log(const char *level, const struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd =
		log_path ? open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644) : -1;
	FCVM_AUTO_JSON cJSON *entry = cJSON_CreateObject();
	struct fcvm_error plain = *err;

	fcvm_make_printable(plain.message);
	fcvm_json_set_text(entry, "level", level);
	fcvm_json_set_text(entry, "msg", plain.message);
	fcvm_json_set_text(entry, "time", fcvm_format_now().text);

	FCVM_AUTO_FREE char *line = cJSON_PrintUnformatted(entry);

	if (line && strcmp(log_format, "json") == 0)
		dprintf(fd, "%s\n", line);
	else
		dprintf(fd, "%s %s: %s\n", fcvm_json_text(entry, "time"), level, plain.message);
}

void warn(const struct fcvm_error *err)
{
	if (log_path)
		write_log("warning", err);
	else
		cli_report("warning: %s", err->message);
}

static int run(char **operands, struct fcvm_error *err)
{
	static const struct cli_command *const commands[] = {
		&create_command,   &start_command,  &state_command, &kill_command,
		&delete_command,   &exec_command,   &ps_command,    &pause_command,
		&resume_command,   &update_command, &list_command,  &events_command,
		&features_command, &check_command,  &pool_command,  NULL,
	};
	static char *usual_root;

	global_options.root = global_options.root ?: (usual_root = settings_usual_root());
	/* A slip in the file must not keep a container from being stopped. create says what it is.
	 */
	settings_load(err);

	int r = global_options.root ? cli_dispatch("fcvm-oci", commands, operands, err)
				    : fcvm_fail_memory(err);

	if (r < 0)
		write_log("error", err);
	return r;
}

static const struct fcvm_option options[] = {
	{ "root", "DIR", "keep the containers here (default: /run/fcvm-oci)", fcvm_as_text,
	  &global_options.root },
	{ "systemd-cgroup", NULL, "have systemd make their cgroups", fcvm_as_flag,
	  &global_options.uses_systemd },
	{ "log", "FILE", "write failures here too", fcvm_as_text, &log_path },
	{ "log-format", "text|json", "in this form", fcvm_as_text, &log_format },
	{ "debug", NULL, "changes nothing", fcvm_as_flag, &is_ignored },
	{ "rootless", "auto", "the same", fcvm_as_text, &ignored_text },
	{ 0 },
};

int main(int argc, char **argv)
{
	const struct cli_command command = {
		.operands = "VERB [--help | ARGUMENT...]",
		.summary =
			"Run an engine's containers in VMs. VERB is create, start, state, kill, "
			"delete,\n"
			"exec, ps, pause, resume, update, list, events, features, check or pool.",
		.options = options,
		.min_operands = 1,
		.max_operands = CLI_ANY_NUMBER,
		.run = run,
	};

	(void)argc;
	return cli_main("fcvm-oci", (const struct cli_command *const[]){ &command, NULL }, argv);
}
