/*
 * Stands in for a runner and its VMM before a real memory server, and times the writes that follow
 * a fork by write protection.
 *
 *   first-writes SERVER ORDER
 *
 * It works in the current directory, which is a snapshot of 256 MiB. It writes to 16 MiB of that,
 * going "up", "down", in "pieces" of 32 pages or to "scattered" ones. It prints the milliseconds
 * before a fork and just after it, how often it then waited, and the KiB that the server saved.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "../tools/fake_memory.h"
#include "control/forks.h"
#include "core/clock.h"
#include "core/io.h"
#include "disk/sparse.h"
#include "vmm/private_pages.h"

#define PAGES ((size_t)65536)
#define WRITTEN_PAGES 4096
#define PIECE_PAGES 32

static struct fcvm_error error;
static size_t pages[WRITTEN_PAGES];

static void must(int result)
{
	if (result < 0)
		errx(1, "%s", error.message);
}

static size_t random_below(size_t bound)
{
	return (size_t)lrand48() % bound;
}

static void choose_pages(const char *order)
{
	for (size_t i = 0; i < WRITTEN_PAGES; i++)
		if (strcmp(order, "up") == 0)
			pages[i] = i;
		else if (strcmp(order, "down") == 0)
			pages[i] = PAGES - 1 - i;
		else if (strcmp(order, "pieces") == 0)
			pages[i] = i % PIECE_PAGES
					   ? pages[i - 1] + 1
					   : random_below(PAGES / PIECE_PAGES) * PIECE_PAGES;
		else if (strcmp(order, "scattered") == 0)
			pages[i] = random_below(PAGES);
		else
			errx(2, "no order %s", order);
}

static double time_writes(void)
{
	int64_t start_ns = fcvm_clock_ns(CLOCK_MONOTONIC);

	for (size_t i = 0; i < WRITTEN_PAGES; i++)
		memset(at(pages[i] * PAGE), (int)i | 1, PAGE);
	return (double)(fcvm_clock_ns(CLOCK_MONOTONIC) - start_ns) / FCVM_NS_PER_MS;
}

static long count_waits(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw;
}

static int64_t saved_kib(pid_t server)
{
	for (int fd = 0; fd < 100; fd++) {
		char path[64], target[64] = "";

		snprintf(path, sizeof(path), "/proc/%d/fd/%d", server, fd);
		if (readlink(path, target, sizeof(target) - 1) > 0 && strstr(target, "memfd:forks"))
			return fcvm_allocated_size(AT_FDCWD, path) / 1024;
	}
	errx(1, "the server has no pool");
}

int main(int argc, char **argv)
{
	struct fcvm_snapshot snapshot = { fcvm_open_dir(AT_FDCWD, ".") };
	struct fcvm_memory_client client = FCVM_MEMORY_CLIENT_INIT;
	struct fcvm_process_memory own = fcvm_process_memory_open(getpid());
	int hold[2];

	if (argc != 3 || pipe(hold) < 0)
		errx(2, "see the top of first_writes.c for its arguments");
	choose_pages(argv[2]);
	unlink(FCVM_SERVER_UFFD_SOCKET);
	unlink(FCVM_SERVER_SOCKET);
	must(fcvm_forks_start_server(&snapshot, argv[1], &client, &error));
	must(fcvm_forks_use_uffd(&client, snapshot.fd, &error));
	shake_hands(FCVM_SERVER_UFFD_SOCKET, PAGES * PAGE, PAGES * PAGE, PAGE);
	memset(at(0), 1, PAGES * PAGE);
	double before = time_writes();

	/* The point stays on offer, so it needs each page, and none is saved ahead. */
	must(fcvm_forks_begin(&client, own.contents, &error));
	must(fcvm_forks_fix(&client, snapshot.fd, hold[0], &error));
	long waits = count_waits();
	double after = time_writes();

	waits = count_waits() - waits;
	printf("%f %f %ld %lld\n", before, after, waits, (long long)saved_kib(client.pid));
	return 0;
}
