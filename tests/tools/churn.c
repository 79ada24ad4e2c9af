/*
 * A workload for forks, which knows what each page of its memory must hold.
 *
 *   churn MIB [busy]
 *
 * If busy, it checks and rewrites random pages without end. It prints "ready" once all are written,
 * and then a numbered line for each signal:
 *
 *   USR1   checks all pages: "whole N"
 *   USR2   rewrites all of them: "rewrote N MICROSECONDS"
 *   HUP    the same for the first 16 MiB
 *   URG    the longest time for which it has not run, since the last: "gap N MICROSECONDS"
 */
#include <err.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/random.h>
#include <time.h>

#define WORDS 512
#define STRIDE 73
#define PAGES_IN_MIB ((size_t)256)
#define TICK_NS 50000000

static uint64_t (*pages)[WORDS];
static size_t page_count;

/* Pages and stamps of two different instants would not add up to the sum. */
static uint64_t *stamps, sum, random_state;

static uint64_t next_random(void)
{
	return random_state = random_state * 6364136223846793005U + 1442695040888963407U;
}

static void check(size_t page)
{
	for (size_t i = 0; i < WORDS; i += STRIDE)
		if (pages[page][i] != (stamps[page] ^ i))
			errx(1, "page %zu is wrong", page);
}

static void rewrite(size_t page)
{
	sum -= stamps[page];
	sum += stamps[page] = next_random();
	for (size_t i = 0; i < WORDS; i += STRIDE)
		pages[page][i] = stamps[page] ^ i;
}

static void check_all(void)
{
	uint64_t total = 0;

	for (size_t page = 0; page < page_count; page++) {
		check(page);
		total += stamps[page];
	}
	if (total != sum)
		errx(1, "the pages are not of one instant");
}

/* The guest's other clocks stand still in a pause. */
static long long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static long long time_rewriting(size_t count)
{
	long long start = now_us();

	for (size_t page = 0; page < count; page++)
		rewrite(page);
	return now_us() - start;
}

/* With fresh entropy, so that a parent and its forks write different things. */
static void churn(void)
{
	if (getrandom(&random_state, sizeof(random_state), GRND_INSECURE) < 0)
		err(1, "getrandom");
	for (int i = 0; i < 200; i++) {
		size_t page = (next_random() >> 33) % page_count;

		check(page);
		rewrite(page);
	}
}

static void answer(int signal, long long *gap_us)
{
	static unsigned count;

	if (signal == SIGUSR1) {
		check_all();
		printf("whole %u\n", ++count);
	} else if (signal == SIGURG) {
		printf("gap %u %lld\n", ++count, *gap_us);
	} else {
		printf("rewrote %u %lld\n", ++count,
		       time_rewriting(signal == SIGHUP ? MIN(page_count, 16 * PAGES_IN_MIB)
						       : page_count));
	}
	*gap_us = 0;
}

int main(int argc, char **argv)
{
	const struct timespec tick = { 0, argc > 2 ? 0 : TICK_NS };
	long long gap_us = 0;
	sigset_t signals;

	if (argc < 2 || (page_count = strtoul(argv[1], NULL, 10) * PAGES_IN_MIB) == 0)
		errx(2, "see the top of churn.c for its arguments");
	pages = mmap(NULL, page_count * sizeof(*pages), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	stamps = calloc(page_count, sizeof(*stamps));
	if (pages == MAP_FAILED || !stamps)
		err(1, "get memory");
	sigemptyset(&signals);
	for (const int *each = (int[]){ SIGUSR1, SIGUSR2, SIGHUP, SIGURG, SIGTERM, 0 }; *each;
	     each++)
		sigaddset(&signals, *each);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	setlinebuf(stdout);
	time_rewriting(page_count);
	puts("ready");

	for (long long before = now_us();;) {
		int signal = sigtimedwait(&signals, NULL, &tick);
		long long now = now_us();

		gap_us = MAX(gap_us, now - before);
		before = now;
		if (signal == SIGTERM)
			return 0;
		if (signal > 0) {
			answer(signal, &gap_us);
			before = now_us();
		} else if (argc > 2) {
			churn();
		}
	}
}
