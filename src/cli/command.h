/*
 * The command line of every program: tables of commands and options, from which come both the
 * parsing and --help. Options are long, never abbreviated, and end at the first operand or "--".
 */
#pragma once

#include "core/error.h"
#include "core/list.h"

struct cli_option {
	const char *name;
	const char *value_name; /* NULL if it takes no value */
	const char *help;
	int (*parse)(const struct cli_option *option, const char *value, struct fcvm_error *err);
	void *target;
	int64_t min, max;
};

#define CLI_ANY_NUMBER INT32_MAX

struct cli_command {
	const char *name; /* NULL for a program's only command */
	const char *operands;
	const char *summary;
	const struct cli_option *options; /* ends with a zeroed one; may be NULL */
	int min_operands, max_operands;

	/* Returns the exit status, or a negative errno for 125 and the message in `err`. */
	int (*run)(char **operands, struct fcvm_error *err);

	/*
	 * In place of the last three: takes one operand or more, and goes through cli_for_each().
	 */
	int (*each)(const char *operand, struct fcvm_error *err);
};

/* `commands` ends with NULL. Returns the status for main(). */
int cli_main(const char *program, const struct cli_command *const *commands, char **argv);

/*
 * Calls `visit` for each operand, going on after a failure. Returns 0, or 125 if it reported any.
 */
int cli_for_each(char **operands, int (*visit)(const char *operand, struct fcvm_error *err));

/* Parsers for `parse`, each with the type of its `target`. */
typedef int cli_parser(const struct cli_option *option, const char *value, struct fcvm_error *err);
cli_parser cli_flag;	 /* bool */
cli_parser cli_text;	 /* const char * */
cli_parser cli_name;	 /* const char *: a VM's or snapshot's name */
cli_parser cli_append;	 /* struct fcvm_list */
cli_parser cli_number;	 /* int64_t, from min to max */
cli_parser cli_size;	 /* int64_t: bytes, from min to max */
cli_parser cli_duration; /* int64_t: milliseconds */
cli_parser cli_signal;	 /* int64_t */

/* struct fcvm_mounts: adds one, or a list. `min` is their kind. */
cli_parser cli_mount, cli_mounts;
