/*
 * Prints one verb's part of the table as shell, during the build: $vm_usage for its --help, and the
 * function vm_option, which passes $flag on to the program that takes it.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spec/row.h"

#define HELP_COLUMN 30

#define INTO(...)                                                                                  \
	{                                                                                          \
		0                                                                                  \
	}

static const struct fcvm_spec_option rows[] = {
#include "spec/options.def"
	{ 0 },
};

static bool is_offered(const struct fcvm_spec_option *row, unsigned verb)
{
	return (row->verbs & verb) && !(row->traits & FCVM_OPTION_PLUMBING);
}

/* Returns how many characters that took. */
static int print_spellings(const struct fcvm_spec_option *row, const char *separator)
{
	int width = row->letter ? printf("-%c%s", row->letter, separator) : 0;

	width += printf("--%s", row->name);
	return width + (row->alias ? printf("%s--%s", separator, row->alias) : 0);
}

/* It stands between single quotes. */
static void print_help(const struct fcvm_spec_option *row)
{
	int width = printf(row->letter ? "  " : "      ");

	width += print_spellings(row, ", ");
	if (row->value_name)
		width += printf(" %s", row->value_name);
	if (width >= HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s", HELP_COLUMN - width, "");
	for (const char *c = row->help; *c; c++)
		printf(*c == '\'' ? "'\\%c'" : "%c", *c);
}

static void print_case(const struct fcvm_spec_option *row)
{
	putchar('\t');
	print_spellings(row, " | ");
	printf(") pass_%s_to %s --%s ;;\n", row->value_name ? "value" : "switch",
	       row->traits & FCVM_OPTION_NETWORK ? "for_network" : "passed", row->name);
}

static unsigned find_verb(const char *name)
{
	static const struct {
		const char *name;
		enum fcvm_verb verb;
	} verbs[] = {
		{ "run", FCVM_VERB_RUN },   { "create", FCVM_VERB_CREATE },
		{ "boot", FCVM_VERB_BOOT }, { "snapshot-run", FCVM_VERB_CLONE },
		{ "fork", FCVM_VERB_FORK }, { "exec", FCVM_VERB_EXEC },
	};

	for (size_t i = 0; i < sizeof(verbs) / sizeof(*verbs); i++)
		if (strcmp(name, verbs[i].name) == 0)
			return verbs[i].verb;
	return 0;
}

int main(int argc, char **argv)
{
	unsigned verb = argc == 2 ? find_verb(argv[1]) : 0;
	const char *separator = "";

	if (!verb) {
		fputs("Usage: print-script VERB\n", stderr);
		return EXIT_FAILURE;
	}
	printf("# The build has made this from src/libfcvm/spec/options.def.\n\nvm_usage='");
	for (const struct fcvm_spec_option *row = rows; row->name; row++) {
		if (!is_offered(row, verb))
			continue;
		fputs(separator, stdout);
		print_help(row);
		separator = "\n";
	}
	printf("'\n\nvm_option() {\n\tcase $flag in\n");
	for (const struct fcvm_spec_option *row = rows; row->name; row++)
		if (is_offered(row, verb))
			print_case(row);
	printf("\t*) return 1 ;;\n\tesac\n}\n");
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
