#include "control/ready.h"

#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "core/buffer.h"

#define STARTS_PER_CPU 2

size_t fcvm_starts_at_once(void)
{
	return MIN(STARTS_PER_CPU * (size_t)get_nprocs(), FCVM_MAX_STARTS_AT_ONCE);
}

int fcvm_ready_read(int fd, char ret_id[FCVM_VM_ID_LENGTH + 1])
{
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };
	struct fcvm_error ignored;
	int64_t status = -EPIPE;

	while (fcvm_buffer_read(&line, fd, FCVM_KIB) > 0 && !memchr(line.data, '\n', line.length))
		continue;
	char *rest = fcvm_buffer_text(&line);
	const char *text = strsep(&rest, "\n") ?: "", *id = fcvm_after_prefix(text, "ready ");

	if (id) {
		snprintf(ret_id, FCVM_VM_ID_LENGTH + 1, "%s", id);
		return 0;
	}
	fcvm_parse_number(fcvm_after_prefix(text, "failed ") ?: "", 1, 255, &status, &ignored);
	return (int)status;
}
