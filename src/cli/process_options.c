#include "cli/process_options.h"

#include <fcntl.h>

#include "cli/terminal.h"
#include "core/io.h"
#include "core/variables.h"
#include "text/env.h"

int cli_env(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_env_parse_one(value, option->target, err);
}

int cli_env_list(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_env_parse_list(value, option->target, err);
}

int cli_env_file(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };

	int r = fcvm_read_file(AT_FDCWD, value, FCVM_FRAME_MAX_PAYLOAD, &contents);
	if (r == -EFBIG)
		return fcvm_fail(err, r, "%s is larger than %zu MiB", value,
				 FCVM_FRAME_MAX_PAYLOAD / FCVM_MIB);
	if (r < 0)
		return fcvm_fail_code(err, r, "read %s", value);
	r = fcvm_env_parse_file(&contents, option->target, err);
	return r < 0 ? fcvm_fail_within(err, r, "%s", value) : 0;
}

int cli_process_apply(const struct cli_process_options *options, bool attached,
		      struct fcvm_process *process, struct fcvm_error *err)
{
	int r = fcvm_process_set_directory(process, options->directory, err)
			?: fcvm_process_set_user(process, options->user, err);
	if (r < 0)
		return r;
	if (attached && options->interactive && options->terminal && !isatty(STDIN_FILENO))
		return fcvm_fail(err, -ENOTTY, "standard input is not a terminal; drop -t, or -i");

	fcvm_env_merge(&process->env, &options->env_from_files);
	fcvm_env_merge(&process->env, &options->env);
	if (options->interactive)
		process->flags |= FCVM_PROCESS_STDIN;
	if (options->terminal) {
		process->flags |= FCVM_PROCESS_TERMINAL;
		cli_terminal_size(&process->rows, &process->columns);
	}
	return 0;
}
