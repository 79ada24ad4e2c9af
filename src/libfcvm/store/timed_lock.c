#include "store/timed_lock.h"

#include <poll.h>
#include <sys/file.h>

#include "core/clock.h"
#include "core/error.h"

#define LONGEST_PAUSE_MS 16

/* Only a signal ends a wait in flock(2), and a library has no signal of its own. */
int fcvm_lock_within(int fd, int operation, int64_t limit_ms)
{
	int64_t deadline_ms = fcvm_now_ms() + limit_ms;

	for (int pause_ms = 1; flock(fd, operation | LOCK_NB) < 0;
	     pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
		if (errno != EWOULDBLOCK)
			return fcvm_errno();
		if (fcvm_now_ms() >= deadline_ms)
			return -ETIMEDOUT;
		poll(NULL, 0, pause_ms);
	}
	return 0;
}
