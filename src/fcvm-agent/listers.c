#include "listers.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "core/io.h"
#include "paths.h"

#define MAX_THREADS 24
#define STACK_SIZE (128 * FCVM_KIB)

static int volume_root, queue[2] = { -1, -1 };
static unsigned thread_count;
static atomic_uint unfinished;

/* The kernel asks for the next batch's attributes only if it sees the last one's used. */
static void list(const char *path)
{
	FCVM_AUTO_CLOSE int fd = path_open_beneath(volume_root, path, O_RDONLY | O_DIRECTORY);
	_Alignas(struct dirent64) char batch[8 * FCVM_KIB];
	struct stat ignored;

	for (ssize_t size; (size = getdents64(fd, batch, sizeof(batch))) > 0;) {
		const struct dirent64 *last = (const void *)batch;

		for (ssize_t at = 0; at < size; at += last->d_reclen)
			last = (const void *)(batch + at);
		fstatat(fd, last->d_name, &ignored, AT_SYMLINK_NOFOLLOW);
	}
}

static void *run(void *unused)
{
	for (char path[PATH_MAX]; recv(queue[0], path, sizeof(path), 0) > 0; unfinished--)
		list(path);
	return unused;
}

static void add_thread(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	thread_count += pthread_create(&thread, &attributes, run, NULL) == 0;
	pthread_attr_destroy(&attributes);
}

void listers_add(int root, const char *path)
{
	if (queue[0] < 0) {
		volume_root = root;
		socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, queue);
	}
	if (strlen(path) >= PATH_MAX || unfinished >= 2 * MAX_THREADS)
		return;
	if (++unfinished > thread_count && thread_count < MAX_THREADS)
		add_thread();
	if (send(queue[1], path, strlen(path) + 1, MSG_DONTWAIT) < 0)
		unfinished--;
}
