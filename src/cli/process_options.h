/* The options that describe a process, which `run` and `exec` share. */
#pragma once

#include "cli/command.h"
#include "core/process.h"

struct cli_process_options {
	struct fcvm_list env, env_from_files;
	const char *user, *directory;
	bool interactive, terminal;
};

cli_parser cli_env, cli_env_list, cli_env_file;

/* clang-format off */
#define CLI_PROCESS_OPTIONS(options) \
	{ "interactive", NULL, "pass standard input on", cli_flag, &(options).interactive }, \
	{ "tty", NULL, "give the process a terminal", cli_flag, &(options).terminal }, \
	{ "env", "NAME[=VALUE]", "set a variable, or pass on the caller's", cli_env, &(options).env }, \
	{ "env-list", "LIST", "the same, split at commas if each piece is NAME=VALUE", cli_env_list, \
	  &(options).env }, \
	{ "env-file", "FILE", "read variables, one a line", cli_env_file, &(options).env_from_files }, \
	{ "user", "USER[:GROUP]", "run as this user, by name or number", cli_text, &(options).user }, \
	{ "workdir", "DIR", "run in this directory", cli_text, &(options).directory }
/* clang-format on */

/*
 * Lays the options over what `process` has. `attached` is false if the caller's streams go unused.
 */
int cli_process_apply(const struct cli_process_options *options, bool attached,
		      struct fcvm_process *process, struct fcvm_error *err);
