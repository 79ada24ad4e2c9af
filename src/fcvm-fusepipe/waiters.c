#include "waiters.h"

#include <signal.h>
#include <sys/file.h>

#include "core/error.h"
#include "core/lock.h"

#define WAKE_SIGNAL SIGUSR1
#define STACK_SIZE (128 * FCVM_KIB)

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct waiter *waiters;
static size_t waiter_count;
static int unlockable = -1;

int waiter_try(const struct waiter *waiter, bool waits)
{
	struct flock range = waiter->range;
	int r = waiter->operation ? flock(waiter->fd, waiter->operation | (waits ? 0 : LOCK_NB))
				  : fcntl(waiter->fd, waits ? F_OFD_SETLKW : F_OFD_SETLK, &range);

	return r < 0 ? fcvm_errno() : 0;
}

static void *wait_for_lock(void *object)
{
	struct waiter *waiter = object, **slot = &waiters;
	int r;

	do
		r = waiter_try(waiter, true);
	while (r == -EINTR);
	FCVM_LOCKED(&list_lock) {
		while (*slot != waiter)
			slot = &(*slot)->next;
		*slot = waiter->next;
		waiter_count--;
	}
	waiter->finish(waiter, r < 0 && waiter->is_cancelled ? -EINTR : r);
	return NULL;
}

static void wake(int number)
{
	(void)number;
}

static bool prepare(void)
{
	if (unlockable < 0 &&
	    sigaction(WAKE_SIGNAL, &(struct sigaction){ .sa_handler = wake }, NULL) == 0)
		unlockable = open("/dev/null", O_PATH | O_CLOEXEC);
	return unlockable >= 0;
}

int waiters_add(struct waiter *waiter)
{
	pthread_attr_t attributes;
	FCVM_LOCK(&list_lock);

	if (waiter_count >= MAX_WAITERS || !prepare())
		return -ENOLCK;
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	int failure = pthread_create(&waiter->thread, &attributes, wait_for_lock, waiter);

	pthread_attr_destroy(&attributes);
	if (failure)
		return -ENOLCK;
	waiter->next = waiters;
	waiters = waiter;
	waiter_count++;
	return 0;
}

/*
 * A signal alone could come before the wait. So first the descriptor becomes one that takes no
 * lock, and every later try fails at once.
 */
void waiters_interrupt(uint64_t unique)
{
	FCVM_LOCK(&list_lock);

	for (struct waiter *waiter = waiters; waiter; waiter = waiter->next) {
		if (waiter->unique != unique)
			continue;
		waiter->is_cancelled = true;
		dup3(unlockable, waiter->fd, O_CLOEXEC);
		pthread_kill(waiter->thread, WAKE_SIGNAL);
	}
}
