#include "held_locks.h"

#include <stdio.h>
#include <string.h>

#include "core/io.h"

#define MAX_TEXT_SIZE (64 * FCVM_MIB)

/* The words of "lock: 1: OFDLCK ADVISORY WRITE -1 fe:00:1234 0 EOF". */
enum {
	LABEL = 0,
	ACCESS = 4,
	FIRST_BYTE = 7,
	LAST_BYTE = 8,
	WORD_COUNT
};

static int directory = -1;

int held_locks_prepare(void)
{
	directory = fcvm_open_dir(AT_FDCWD, "/proc/self/fdinfo");
	return directory;
}

static bool parse(char *line, struct flock *ret_range)
{
	char *words[WORD_COUNT], *rest = NULL;

	for (size_t i = 0; i < WORD_COUNT; i++)
		if (!(words[i] = strtok_r(i == 0 ? line : NULL, " \t", &rest)))
			return false;
	*ret_range = (struct flock){ strcmp(words[ACCESS], "WRITE") == 0 ? F_WRLCK : F_RDLCK,
				     SEEK_SET, strtoll(words[FIRST_BYTE], NULL, 10) };
	if (strcmp(words[LAST_BYTE], "EOF") != 0)
		ret_range->l_len = strtoll(words[LAST_BYTE], NULL, 10) - ret_range->l_start + 1;
	return strcmp(words[LABEL], "lock:") == 0;
}

int held_locks_walk(int fd, held_lock_visitor *visit, void *context)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	struct flock range;
	char name[16];

	snprintf(name, sizeof(name), "%d", fd);
	int r = fcvm_read_file(directory, name, MAX_TEXT_SIZE, &text);

	for (char *rest = fcvm_buffer_text(&text), *line; r == 0 && (line = strsep(&rest, "\n"));)
		if (parse(line, &range))
			r = visit(&range, context);
	return text.failed ? -ENOMEM : r;
}
