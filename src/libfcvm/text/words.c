#include "text/words.h"

#include <string.h>

#include "core/buffer.h"

#define BLANKS " \t"
#define EXPANSIONS "$`"
#define OPERATORS "|&;<>()*?[#~{!\n" EXPANSIONS

enum outcome {
	PLAIN,
	NEEDS_SHELL,
	UNCLOSED
};

static enum outcome take_word(const char **line, struct fcvm_buffer *word)
{
	const char *next = *line;
	char quote = '\0';

	for (; *next && (quote || !strchr(BLANKS, *next)); next++) {
		if (*next == quote) {
			quote = '\0';
		} else if (!quote && strchr("'\"", *next)) {
			quote = *next;
		} else if (quote != '\'' && (strchr(quote ? EXPANSIONS : OPERATORS, *next) ||
					     (*next == '\\' && next[1] == '\n'))) {
			return NEEDS_SHELL;
		} else {
			if (quote != '\'' && *next == '\\' && next[1] &&
			    (!quote || strchr("\"\\" EXPANSIONS, next[1])))
				next++;
			fcvm_buffer_append(word, next, 1);
		}
	}
	*line = next;
	return quote ? UNCLOSED : PLAIN;
}

/* An assignment, or a built-in that no image has as a program. */
static bool only_a_shell_runs(const char *command)
{
	static const char *const built_ins[] = {
		".",	  ":",	  "cd",	 "command", "eval",   "exec",  "exit",
		"export", "read", "set", "type",    "ulimit", "umask",
	};

	for (size_t i = 0; i < FCVM_COUNT(built_ins); i++)
		if (strcmp(command, built_ins[i]) == 0)
			return true;
	return strcspn(command, "=") < strcspn(command, "/");
}

int fcvm_split_command_line(const char *line, struct fcvm_list *words, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list plain = { 0 };
	enum outcome outcome = PLAIN;

	for (const char *next = line; outcome == PLAIN && *(next += strspn(next, BLANKS));) {
		FCVM_AUTO_BUFFER struct fcvm_buffer word = { 0 };

		outcome = take_word(&next, &word);
		fcvm_list_add(&plain, fcvm_buffer_text(&word) ?: "");
		plain.failed |= word.failed;
	}
	if (plain.failed)
		return fcvm_fail_memory(err);
	if (outcome == UNCLOSED || plain.count == 0)
		return fcvm_fail(err, -EINVAL,
				 outcome == UNCLOSED ? "a quote is not closed"
						     : "the command is empty");

	if (outcome == NEEDS_SHELL || only_a_shell_runs(plain.items[0])) {
		fcvm_list_add(words, "/bin/sh");
		fcvm_list_add(words, "-c");
		fcvm_list_add(words, line);
	} else {
		fcvm_list_extend(words, &plain);
	}
	return words->failed ? fcvm_fail_memory(err) : 0;
}
