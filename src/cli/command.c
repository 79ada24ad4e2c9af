#include "cli/command.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "cli/report.h"
#include "config.h"
#include "core/protocol.h"
#include "text/parse.h"

#define HELP_COLUMN 28

static void print_option(const char *name, const char *value_name, const char *help)
{
	int width = printf("  --%s %s", name, value_name ?: "");

	printf("%*s%c%s\n", MAX(HELP_COLUMN - width, 2), "", tolower(help[0]), help + 1);
}

static void print_usage(const char *program, const struct cli_command *command)
{
	bool has_options = command->options || command->spec;

	printf("Usage: %s%s%s%s %s\n%s\n", program, command->name ? " " : "", command->name ?: "",
	       has_options ? " [OPTION...]" : "", command->operands, command->summary);
	if (has_options)
		putchar('\n');
	for (const struct fcvm_option *option = command->options; option && option->name; option++)
		print_option(option->name, option->value_name, option->help);
	for (const struct fcvm_spec_option *row = fcvm_spec_options; command->spec && row->name;
	     row++)
		if (row == fcvm_spec_find(row->name, command->takes))
			print_option(row->name, row->value_name, row->help);
}

static void print_commands(const char *program, const struct cli_command *const *commands)
{
	printf("Usage: %s COMMAND [--help | ARGUMENT...]\n\n", program);
	for (; *commands; commands++)
		printf("  %-18s%s\n", (*commands)->name, (*commands)->summary);
}

static int print_version(const char *program)
{
	printf("%s %s\n", program, FCVM_VERSION);
	return 0;
}

/* `word` is without its dashes. What is not found has no name. */
static struct fcvm_option find_option(const struct cli_command *command, const char *word)
{
	for (const struct fcvm_option *option = command->options; option && option->name; option++)
		if (fcvm_option_is_named(word, option->name))
			return *option;
	const struct fcvm_spec_option *row =
		command->spec ? fcvm_spec_find(word, command->takes) : NULL;

	return row ? fcvm_spec_bind(command->spec, row) : (struct fcvm_option){ 0 };
}

/* Takes one option, and its value, off `*argv`. */
static int take_option(const struct cli_command *command, char ***argv, struct fcvm_error *err)
{
	const char *word = *(*argv)++, *value = fcvm_option_value(word);
	const struct fcvm_option option = find_option(command, fcvm_after_prefix(word, "--") ?: "");

	if (!option.name)
		return fcvm_fail(err, -EINVAL, "unknown option %.*s; see --help",
				 (int)strcspn(word, "="), word);
	if (option.value_name && !value && **argv)
		value = *(*argv)++;
	return fcvm_option_set(&option, value, err);
}

static int run_command(const char *program, const struct cli_command *command, char **argv,
		       struct fcvm_error *err)
{
	int count = 0;

	while (*argv && argv[0][0] == '-' && argv[0][1]) {
		if (strcmp(*argv, "--") == 0) {
			argv++;
			break;
		}
		if (strcmp(*argv, "--help") == 0) {
			print_usage(program, command);
			return 0;
		}
		if (strcmp(*argv, "--version") == 0)
			return print_version(program);
		int r = take_option(command, &argv, err);
		if (r < 0)
			return r;
	}
	while (argv[count])
		count++;
	if (!command->each && count > command->max_operands)
		return fcvm_fail(err, -EINVAL, "unexpected argument \"%s\"; see --help",
				 argv[command->max_operands]);
	if (count < (command->each ? 1 : command->min_operands))
		return fcvm_fail(err, -EINVAL, "expected %s; see --help", command->operands);
	if (command->spec)
		return command->run_spec(command->spec, argv, err);
	return command->each ? cli_for_each(argv, command->each) : command->run(argv, err);
}

int cli_dispatch(const char *program, const struct cli_command *const *commands, char **argv,
		 struct fcvm_error *err)
{
	const char *word = *argv ?: "";

	if (!commands[0]->name)
		return run_command(program, commands[0], argv, err);
	if (strcmp(word, "--version") == 0)
		return print_version(program);
	if (strcmp(word, "--help") == 0) {
		print_commands(program, commands);
		return 0;
	}
	for (; *commands; commands++)
		if (strcmp((*commands)->name, word) == 0)
			return run_command(program, *commands, argv + 1, err);
	return fcvm_fail(err, -EINVAL, "unknown command \"%s\"; see --help", word);
}

/* Otherwise the next file opened would become a standard stream. */
static void fill_closed_streams(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDWR);
}

int cli_main(const char *program, const struct cli_command *const *commands, char **argv)
{
	struct fcvm_error err;

	fill_closed_streams();
	cli_report_init(program);
	int r = cli_dispatch(program, commands, argv + 1, &err);

	if (r >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
		r = fcvm_fail_errno(&err, "write to standard output");
	if (r < 0)
		cli_report_failure(r, &err);
	return r < 0 ? FCVM_EXIT_FAILURE : r;
}

int cli_for_each(char **operands, int (*visit)(const char *operand, struct fcvm_error *err))
{
	struct fcvm_error err;
	int status = 0;

	for (; *operands; operands++) {
		int r = visit(*operands, &err);

		if (r < 0) {
			cli_report_failure(r, &err);
			status = FCVM_EXIT_FAILURE;
		}
	}
	return status;
}
