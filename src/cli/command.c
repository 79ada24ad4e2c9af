#include "cli/command.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "cli/report.h"
#include "config.h"
#include "core/protocol.h"
#include "text/mount.h"
#include "text/parse.h"

#define HELP_COLUMN 28

int cli_flag(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	(void)value, (void)err;
	*(bool *)option->target = true;
	return 0;
}

int cli_text(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	(void)err;
	*(const char **)option->target = value;
	return 0;
}

int cli_name(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_check_name(value, err) ?: cli_text(option, value, err);
}

int cli_append(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	struct fcvm_list *list = option->target;

	fcvm_list_add(list, value);
	return list->failed ? fcvm_fail_memory(err) : 0;
}

int cli_number(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_parse_number(value, option->min, option->max, option->target, err);
}

int cli_size(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_parse_size(value, option->min, option->max, option->target, err);
}

int cli_duration(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_parse_duration_ms(value, option->target, err);
}

int cli_mount(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_mounts_parse(option->target, (enum fcvm_mount_kind)option->min, value, err);
}

int cli_mounts(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_mounts_parse_list(option->target, (enum fcvm_mount_kind)option->min, value,
				      err);
}

int cli_signal(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_parse_signal(value, option->target, err);
}

static void print_usage(const char *program, const struct cli_command *command)
{
	printf("Usage: %s%s%s%s %s\n%s\n", program, command->name ? " " : "", command->name ?: "",
	       command->options ? " [OPTION...]" : "", command->operands, command->summary);
	if (command->options)
		putchar('\n');
	for (const struct cli_option *option = command->options; option && option->name; option++) {
		int width = printf("  --%s %s", option->name, option->value_name ?: "");

		printf("%*s%s\n", MAX(HELP_COLUMN - width, 2), "", option->help);
	}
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

/* Takes one option, and its value, off `*argv`. */
static int take_option(const struct cli_command *command, char ***argv, struct fcvm_error *err)
{
	const char *word = *(*argv)++;
	size_t length = strcspn(word, "=");
	const char *value = word[length] ? word + length + 1 : NULL;
	const struct cli_option *option = command->options;

	while (option && option->name &&
	       !(word[1] == '-' && strlen(option->name) == length - 2 &&
		 memcmp(option->name, word + 2, length - 2) == 0))
		option++;
	if (!option || !option->name)
		return fcvm_fail(err, -EINVAL, "unknown option %.*s; see --help", (int)length,
				 word);
	if (value && !option->value_name)
		return fcvm_fail(err, -EINVAL, "--%s takes no value", option->name);
	if (!value && option->value_name) {
		if (!**argv)
			return fcvm_fail(err, -EINVAL, "--%s needs a value", option->name);
		value = *(*argv)++;
	}
	int r = option->parse(option, value, err);

	return r < 0 ? fcvm_fail_within(err, r, "--%s", option->name) : 0;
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
	return command->each ? cli_for_each(argv, command->each) : command->run(argv, err);
}

static int dispatch(const char *program, const struct cli_command *const *commands, char **argv,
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
	int r = dispatch(program, commands, argv + 1, &err);

	if (r >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
		r = fcvm_fail_errno(&err, "write to standard output");
	if (r < 0)
		cli_report("%s", err.message);
	return r < 0 ? FCVM_EXIT_FAILURE : r;
}

int cli_for_each(char **operands, int (*visit)(const char *operand, struct fcvm_error *err))
{
	struct fcvm_error err;
	int status = 0;

	for (; *operands; operands++) {
		if (visit(*operands, &err) < 0) {
			cli_report("%s", err.message);
			status = FCVM_EXIT_FAILURE;
		}
	}
	return status;
}
