/*
 * Usage: volume-load WORK DIRECTORY. Prints how many microseconds the work took there, or for a
 * single operation how many each did. Work that reads needs files that the same work wrote.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#define WORKERS 256
#define FILES 1024
#define SMALL_SIZE 4096
#define STREAM_SIZE 100000000
#define PIECE_SIZE 1000000
#define REPEATS 300
#define APPENDS ((size_t)3000)

static char piece[PIECE_SIZE];
static pthread_barrier_t gate;
static int writes;

static double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void move_file(long number, char *bytes, size_t piece_size, size_t size)
{
	char name[32];

	snprintf(name, sizeof(name), "%ld", number);
	int fd = open(name, writes ? O_WRONLY | O_CREAT : O_RDONLY, 0644);

	for (size_t done = 0; done < size; done += piece_size)
		if ((writes ? write(fd, bytes, piece_size) : read(fd, bytes, piece_size)) !=
		    (ssize_t)piece_size)
			err(1, "%s", name);
	if (close(fd) < 0)
		err(1, "close %s", name);
}

static void *work(void *first)
{
	char bytes[SMALL_SIZE] = "data";

	pthread_barrier_wait(&gate);
	for (long number = *(const long *)first; number < FILES; number += WORKERS)
		move_file(number, bytes, SMALL_SIZE, SMALL_SIZE);
	return NULL;
}

static double many_files(void)
{
	pthread_t threads[WORKERS];
	long firsts[WORKERS];

	pthread_barrier_init(&gate, NULL, WORKERS + 1);
	for (long i = 0; i < WORKERS; i++) {
		firsts[i] = i;
		if (pthread_create(&threads[i], NULL, work, &firsts[i]) != 0)
			errx(1, "cannot start a thread");
	}
	double start = now_us();

	pthread_barrier_wait(&gate);
	for (long i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
	return now_us() - start;
}

static int operate(const char *operation, int number)
{
	struct statfs disk;
	struct stat file;
	char name[32];

	snprintf(name, sizeof(name), "%d", number);
	if (strcmp(operation, "stat") == 0)
		return stat(name, &file);
	if (strcmp(operation, "create") == 0)
		return close(open(name, O_WRONLY | O_CREAT, 0644));
	if (strcmp(operation, "statfs") == 0)
		return statfs(".", &disk);
	return unlink(name);
}

int main(int argc, char **argv)
{
	if (argc != 3 || chdir(argv[2]) < 0)
		errx(2, "usage: volume-load WORK DIRECTORY");
	const char *kind = strchr(argv[1], '-') ?: "";
	double start = now_us();

	writes = strncmp(argv[1], "write", strlen("write")) == 0;
	if (strcmp(kind, "-files") == 0)
		return printf("%f\n", many_files()) < 0;
	if (strcmp(kind, "-stream") == 0)
		move_file(0, piece, PIECE_SIZE, STREAM_SIZE);
	else if (strcmp(kind, "-appends") == 0)
		move_file(0, piece, 100, APPENDS * 100);
	for (int i = 0; !*kind && i < REPEATS; i++)
		if (operate(argv[1], i) < 0)
			err(1, "%s", argv[1]);
	return printf("%f\n", (now_us() - start) / (*kind ? 1 : REPEATS)) < 0;
}
