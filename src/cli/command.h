/*
 * The command line of every program: tables of commands and options, from which come both the
 * parsing and --help. Options are long, never abbreviated, and end at the first operand or "--".
 */
#pragma once

#include "spec/options.h"

#define CLI_ANY_NUMBER INT32_MAX

struct cli_command {
	const char *name; /* NULL for a program's only command */
	const char *operands;
	const char *summary;
	const struct fcvm_option *options; /* ends with a zeroed one; may be NULL */
	int min_operands, max_operands;

	/* Returns the exit status, or a negative errno for 125 and the message in `err`. */
	int (*run)(char **operands, struct fcvm_error *err);

	/*
	 * In place of the last three: takes one operand or more, and goes through cli_for_each().
	 */
	int (*each)(const char *operand, struct fcvm_error *err);

	/*
	 * Or in place of `run`: the command also has the options of a VM that it `takes`, which go
	 * into `spec`.
	 */
	int (*run_spec)(struct fcvm_spec *spec, char **operands, struct fcvm_error *err);
	fcvm_spec_filter *takes;
	struct fcvm_spec *spec;
};

/* `commands` ends with NULL. Returns the status for main(). */
int cli_main(const char *program, const struct cli_command *const *commands, char **argv);

/* For a command whose operands are a further one: runs that, and reports nothing. */
int cli_dispatch(const char *program, const struct cli_command *const *commands, char **argv,
		 struct fcvm_error *err);

/*
 * Calls `visit` for each operand, going on after a failure. Returns 0, or 125 if it reported any.
 */
int cli_for_each(char **operands, int (*visit)(const char *operand, struct fcvm_error *err));
