/*
 * A confined process may send no signal, even to itself. So each signal has a timer that sends it
 * again, both at the limit and to die of it.
 */
#include "signal_delay.h"

#include <poll.h>
#include <signal.h>
#include <string.h>

#include "core/clock.h"

/* One request may arrive twice, as when timeout(1) signals its child and then its group. */
#define ECHO_MS 200
#define DEATH_LIMIT_MS 1000
#define SIGNALLED_STATUS 128

static struct delayed {
	int number;
	bool is_handled;
	timer_t timer;
} signals[] = { { SIGINT }, { SIGTERM }, { SIGHUP } };

static const struct delayed *_Atomic first;
static int64_t first_ms;
static const char *shown_notice;

static void send_after(const struct delayed *delayed, struct timespec delay)
{
	timer_settime(delayed->timer, 0, &(struct itimerspec){ .it_value = delay }, NULL);
}

static _Noreturn void die_of(const struct delayed *delayed)
{
	sigset_t only;

	signal(delayed->number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, delayed->number);
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
	send_after(delayed, (struct timespec){ .tv_nsec = 1 });
	poll(NULL, 0, DEATH_LIMIT_MS);
	/* The first process of a container does not die of a signal. */
	_exit(SIGNALLED_STATUS + delayed->number);
}

static void on_signal(int number)
{
	const struct delayed *delayed = signals;
	int saved_errno = errno;

	if (first && fcvm_now_ms() - first_ms >= ECHO_MS)
		die_of(first);
	if (first)
		return;
	while (delayed->number != number)
		delayed++;
	first_ms = fcvm_now_ms();
	first = delayed;
	send_after(delayed, (struct timespec){ .tv_sec = SIGNAL_DELAY_LIMIT_S });
	if (shown_notice)
		(void)!write(STDERR_FILENO, shown_notice, strlen(shown_notice));
	errno = saved_errno;
}

void signal_delay_begin(const char *notice)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART }, before;

	shown_notice = isatty(STDERR_FILENO) ? notice : NULL;
	sigemptyset(&action.sa_mask);
	for (size_t i = 0; i < FCVM_COUNT(signals); i++)
		sigaddset(&action.sa_mask, signals[i].number);
	for (struct delayed *each = signals; each < signals + FCVM_COUNT(signals); each++) {
		struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
					  .sigev_signo = each->number };

		each->is_handled = sigaction(each->number, NULL, &before) == 0 &&
				   before.sa_handler == SIG_DFL &&
				   timer_create(CLOCK_MONOTONIC, &event, &each->timer) == 0;
		if (each->is_handled)
			sigaction(each->number, &action, NULL);
	}
}

void signal_delay_end(void)
{
	for (size_t i = 0; i < FCVM_COUNT(signals); i++)
		if (signals[i].is_handled)
			signal(signals[i].number, SIG_DFL);
	if (first)
		die_of(first);
	for (size_t i = 0; i < FCVM_COUNT(signals); i++)
		if (signals[i].is_handled)
			timer_delete(signals[i].timer);
}
