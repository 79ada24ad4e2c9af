/* What the tests of engines need in a container, and busybox cannot do. It is linked statically. */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
	SEGMENT_KEY = 0x6663,
	SEGMENT_SIZE = 4096
};

static void end(int number)
{
	(void)number;
	_exit(0);
}

/* As a pod's first process, it inherits orphans. */
static int idle(void)
{
	signal(SIGTERM, end);
	signal(SIGINT, end);
	signal(SIGCHLD, SIG_IGN);
	for (;;)
		pause();
}

static int hold_memory(const char *mib)
{
	size_t size = strtoul(mib, NULL, 10) << 20;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		err(1, "mmap");
	memset(memory, 1, size);
	dprintf(STDOUT_FILENO, "holding\n");
	return idle();
}

static struct sockaddr_un address_of(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	return address;
}

static int greet_callers(const char *path)
{
	struct sockaddr_un address = address_of(path);
	int listener = socket(AF_UNIX, SOCK_STREAM, 0);
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, 8) < 0)
		err(1, "listen on %s", path);
	for (int caller; (caller = accept(listener, NULL, NULL)) >= 0; close(caller))
		dprintf(caller, "hello\n");
	err(1, "accept");
}

static int call(const char *path)
{
	struct sockaddr_un address = address_of(path);
	char greeting[16] = "";
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    read(fd, greeting, sizeof(greeting) - 1) < 0)
		err(1, "call %s", path);
	return fputs(greeting, stdout) < 0;
}

static char *attach_segment(int flags)
{
	int id = shmget(SEGMENT_KEY, SEGMENT_SIZE, flags | 0600);
	char *segment = shmat(id, NULL, 0);
	if (id < 0 || segment == MAP_FAILED)
		err(1, "attach the segment");
	return segment;
}

int main(int argc, char **argv)
{
	const char *verb = argc > 1 ? argv[1] : "";
	if (argc == 2 && !strcmp(verb, "idle"))
		return idle();
	if (argc == 2 && !strcmp(verb, "uid"))
		return printf("Effective uid: %u\n", geteuid()) < 0;
	if (argc == 2 && !strcmp(verb, "read-segment"))
		return puts(attach_segment(0)) < 0;
	if (argc == 3 && !strcmp(verb, "write-segment"))
		return snprintf(attach_segment(IPC_CREAT), SEGMENT_SIZE, "%s", argv[2]) < 0;
	if (argc == 3 && !strcmp(verb, "hold"))
		return hold_memory(argv[2]);
	if (argc == 3 && !strcmp(verb, "listen"))
		return greet_callers(argv[2]);
	if (argc == 3 && !strcmp(verb, "call"))
		return call(argv[2]);
	errx(2, "usage: idle | uid | read-segment | write-segment TEXT | hold MIB | listen PATH | "
		"call PATH");
}
