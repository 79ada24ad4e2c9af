#include "generation.h"

#include <fcntl.h>
#include <sys/random.h>

#include "core/io.h"

#define DIGITS 32

static int fd = -1;

int generation_create(struct fcvm_error *err)
{
	fd = open(GENERATION_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0444);
	return fd < 0 ? fcvm_fail_errno(err, "make " GENERATION_FILE) : 0;
}

/* Random and not a count, so that siblings differ. In place, so that mappings change too. */
int generation_advance(struct fcvm_error *err)
{
	unsigned char line[DIGITS + 1];

	if (getrandom(line, DIGITS, 0) != DIGITS)
		return fcvm_fail_errno(err, "get random bytes");
	for (size_t i = 0; i < DIGITS; i++)
		line[i] = (unsigned char)"0123456789abcdef"[line[i] % 16];
	line[DIGITS] = '\n';
	int r = fcvm_pwrite_all(fd, line, sizeof(line), 0);

	return r < 0 ? fcvm_fail_code(err, r, "write " GENERATION_FILE) : 0;
}
