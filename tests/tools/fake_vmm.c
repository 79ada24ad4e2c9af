/*
 * Stands in for Firecracker before a page-fault handler, and checks its memory against FILE.
 *
 *   fake-vmm SOCKET FILE SCENARIO
 *
 * Memory above 3 GiB is a second region. The scenarios are at the end. Two of them are timed, and
 * print microseconds a page.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <linux/userfaultfd.h>

#include "fake_memory.h"

#define HUGE_PAGE ((size_t)2 << 20)
#define LOW_SIZE ((size_t)3 << 30)
#define THREADS 4

static int uffd, file;
static size_t size, unit;

static size_t random_below(uint64_t *state, size_t bound)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (*state >> 33) % bound;
}

static void expect(size_t offset, bool is_removed)
{
	uint8_t expected[PAGE] = { 0 };

	if (!is_removed && pread(file, expected, PAGE, (off_t)offset) != PAGE)
		err(1, "read the file");
	if (memcmp(at(offset), expected, PAGE) != 0)
		errx(1, "wrong contents at %zu", offset);
}

static void in_threads(void *(*work)(void *number))
{
	static size_t numbers[THREADS];
	pthread_t threads[THREADS];

	for (size_t i = 0; i < THREADS; i++) {
		numbers[i] = i;
		pthread_create(&threads[i], NULL, work, &numbers[i]);
	}
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

/* Pages anywhere, and then all that are not holes. Every thread reads the same ones. */
static void *check_pages(void *number)
{
	uint64_t state = 1 + *(size_t *)number / 2;

	for (int i = 0; i < 500; i++)
		expect(random_below(&state, size / PAGE) * PAGE, false);
	for (off_t next = 0; (next = lseek(file, next, SEEK_DATA)) >= 0; next += (off_t)PAGE)
		expect((size_t)next, false);
	return NULL;
}

static void check(void)
{
	in_threads(check_pages);
}

/* Each thread has its own share of the memory, so it knows what must be there. */
static void *remove_and_check(void *number)
{
	size_t count = size / unit / THREADS, first = count * *(size_t *)number;
	bool *is_removed = calloc(count, sizeof(*is_removed));
	uint64_t state = first;

	for (int i = 0; i < 1500; i++) {
		size_t index = random_below(&state, count), length = 1 + random_below(&state, 8);

		if (i % 3 == 0 && index + length <= count) {
			madvise(at((first + index) * unit), length * unit, MADV_DONTNEED);
			memset(is_removed + index, true, length);
		}
		expect((first + index) * unit, is_removed[index]);
	}
	for (size_t i = 0; i < count; i++)
		expect((first + i) * unit, is_removed[i]);
	free(is_removed);
	return NULL;
}

static void balloon(void)
{
	in_threads(remove_and_check);
}

/* Pages that are there already, and mappings that end, cut the handler's copies short. */
static void obstacles(void)
{
	static _Alignas(PAGE) uint8_t marked[PAGE] = "marked";

	for (size_t offset = 5 * PAGE; offset + 2 * PAGE < size; offset += 37 * PAGE) {
		struct uffdio_copy copy = { (uintptr_t)at(offset), (uintptr_t)marked, PAGE };

		if (ioctl(uffd, UFFDIO_COPY, &copy) < 0 ||
		    mprotect(at(offset + PAGE), PAGE, PROT_READ) < 0)
			err(1, "place an obstacle");
	}
	for (size_t offset = 0; offset + 2 * PAGE < size; offset += PAGE)
		if (offset / PAGE % 37 != 5)
			expect(offset, false);
		else if (memcmp(at(offset), marked, PAGE) != 0)
			errx(1, "a page was overwritten");
}

static void wait_for_ever(void)
{
	expect(0, false);
	dprintf(STDOUT_FILENO, "served\n");
	pause();
}

static double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void sequential(void)
{
	size_t count = size / PAGE;
	double start = now_us();

	for (size_t page = 0; page < count; page++)
		*(volatile uint8_t *)at(page * PAGE);
	printf("%f\n", (now_us() - start) / (double)count);
}

/* The same 8,000 pages each time, in runs of one to four, all over the memory. */
static void scattered(void)
{
	double start = now_us();
	uint64_t state = 7;
	size_t count = 0;

	while (count < 8000)
		for (size_t page = random_below(&state, size / PAGE - 4),
			    end = page + 1 + random_below(&state, 4);
		     page < end; page++, count++)
			*(volatile uint8_t *)at(page * PAGE);
	printf("%f\n", (now_us() - start) / (double)count);
}

static const struct {
	const char *name;
	void (*play)(void);
	size_t unit;
} scenarios[] = {
	{ "check", check, PAGE },
	{ "balloon", balloon, PAGE },
	{ "obstacles", obstacles, PAGE },
	{ "huge", check, HUGE_PAGE },
	{ "huge-balloon", balloon, HUGE_PAGE },
	{ "wait", wait_for_ever, PAGE },
	{ "sequential", sequential, PAGE },
	{ "scattered", scattered, PAGE },
};

int main(int argc, char **argv)
{
	if (argc != 4 || (file = open(argv[2], O_RDONLY)) < 0)
		errx(2, "see the top of fake_vmm.c for its arguments");
	size = (size_t)lseek(file, 0, SEEK_END);
	for (size_t i = 0; i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (strcmp(argv[3], scenarios[i].name) != 0)
			continue;
		unit = scenarios[i].unit;
		uffd = shake_hands(argv[1], size, LOW_SIZE, unit);
		scenarios[i].play();
		return 0;
	}
	errx(2, "no scenario %s", argv[3]);
}
