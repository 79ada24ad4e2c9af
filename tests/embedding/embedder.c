/* Usage: embedder CASE [ARGUMENT]. Uses the installed library as a program would, and checks each
 * result. */
#define _GNU_SOURCE 1
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fcvm.h>

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define EXPECT(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define FINISH(op) fcvm_op_finish(op, FCVM_FOREVER, &err)
#define FAILS(result, code, part) EXPECT((result) == -(code) && strstr(err.message, part))

static struct fcvm_host *host;
static const char *argument;
static _Thread_local struct fcvm_error err;
static _Thread_local char printed[4096];

static _Noreturn void fail(int line, const char *condition)
{
	fprintf(stderr, "line %d: %s\nmessage: %s\noutput: %s\n", line, condition, err.message,
		printed);
	exit(EXIT_FAILURE);
}

static const char *take_text(int fd)
{
	ssize_t size = pread(fd, printed, sizeof(printed) - 1, 0);

	EXPECT(size >= 0 && close(fd) == 0);
	printed[size] = '\0';
	return printed;
}

static int prints(struct fcvm_vm *vm, const char *const *options, const char *script,
		  const char *expected)
{
	int output = memfd_create("output", MFD_CLOEXEC);

	EXPECT(FINISH(fcvm_vm_exec(vm, WORDS("sh", "-ec", script), options,
				   (int[]){ -1, output, output })) == 0);
	return strcmp(take_text(output), expected) == 0;
}

static int record_has(const struct fcvm_vm *vm, const char *part)
{
	char *json;

	EXPECT(fcvm_vm_inspect(vm, &json, &err) == 0);
	int has = strstr(json, part) != NULL;

	free(json);
	return has;
}

static struct fcvm_vm *idle(const char *const *options)
{
	struct fcvm_vm *vm;

	EXPECT(FINISH(fcvm_vm_clone(host, "idle", options, NULL, &vm)) == 0);
	return vm;
}

static void whole_life(void)
{
	struct fcvm_vm *vm, *clone, *forks[2];
	char id[FCVM_IMAGE_ID_SIZE];
	int archive = open(argument, O_RDONLY);

	struct fcvm_op *loading = fcvm_image_load(host, archive, id);

	EXPECT(close(archive) == 0 && FINISH(loading) == 0 && strlen(id) == FCVM_IMAGE_ID_SIZE - 1);
	EXPECT(FINISH(fcvm_vm_run(host, id, WORDS("sleep", "1d"),
				  WORDS("forkable", "init", "env=A=a b"), NULL, &vm)) == 0);
	EXPECT(prints(vm, NULL, "echo $A | tee /n", "a b\n"));
	EXPECT(prints(vm, WORDS("env=A=c", "user=7", "workdir=/tmp"), "echo $A $(id -u) $PWD",
		      "c 7 /tmp\n"));
	EXPECT(prints(vm, WORDS("vm"), "cat /proc/1/comm", "init\n"));

	EXPECT(FINISH(fcvm_vm_snapshot(vm, "warm", WORDS("compress"))) == 0);
	EXPECT(FINISH(fcvm_vm_clone(host, "warm", WORDS("hostname=copy"), NULL, &clone)) == 0);
	EXPECT(FINISH(fcvm_snapshot_remove(host, "warm")) == 0);
	EXPECT(prints(clone, NULL, "cat /n; hostname", "a b\ncopy\n"));

	EXPECT(FINISH(fcvm_vm_fork(vm, 2, NULL, NULL, forks)) == 0);
	EXPECT(strcmp(fcvm_vm_id(forks[0]), fcvm_vm_id(forks[1])) != 0 &&
	       record_has(forks[0], fcvm_vm_id(vm)));
	EXPECT(FINISH(fcvm_vm_stop(vm, 60000)) == 128 + SIGTERM &&
	       FINISH(fcvm_vm_wait(vm)) == 128 + SIGTERM);
	fcvm_vm_free(vm);
	EXPECT(prints(forks[0], NULL, "rm /n", "") && prints(forks[1], NULL, "cat /n", "a b\n"));

	EXPECT(FINISH(fcvm_vm_signal(clone, SIGKILL)) == 0 &&
	       FINISH(fcvm_vm_wait(clone)) == 128 + SIGKILL);
	EXPECT(FINISH(fcvm_vm_remove(forks[0])) == 0 && FINISH(fcvm_vm_remove(forks[0])) == 0);
	fcvm_vm_free(clone);
	fcvm_vm_free(forks[0]);
	fcvm_vm_free(forks[1]);
}

static void whole_life_with_children_reaped(void)
{
	signal(SIGCHLD, SIG_IGN);
	whole_life();
	FAILS(FINISH(fcvm_snapshot_remove(host, "nothing")), EIO, "no snapshot nothing");
}

static void errors(void)
{
	struct fcvm_vm *vm = idle(WORDS("name=taken")), *none = NULL;
	struct fcvm_host *no_host = NULL;

	FAILS(fcvm_host_new("/dev/null/store", &no_host, &err), ENOTDIR, "open the store");
	FAILS(fcvm_vm_open(host, "nothing", &none, &err), ENOENT, "no VM nothing");
	FAILS(FINISH(fcvm_image_load(host, -1, NULL)), EIO, "standard input");
	FAILS(FINISH(fcvm_image_pull(host, "UPPER", NULL, NULL)), EIO, "is not an image name");
	FAILS(FINISH(fcvm_vm_run(host, "--help", NULL, NULL, NULL, &none)), EIO, "--help");
	FAILS(FINISH(fcvm_vm_run(host, "fcvm:busybox", WORDS("nothing"), NULL, NULL, &none)), EIO,
	      "command not found");
	FAILS(FINISH(fcvm_vm_run(host, "fcvm:busybox", NULL, WORDS("mem=1"), NULL, &none)), EIO,
	      "--mem: \"1\"");
	FAILS(FINISH(fcvm_vm_clone(host, "idle", WORDS("publish=x"), NULL, &none)), EIO,
	      "--publish");
	FAILS(FINISH(fcvm_vm_clone(host, "idle", WORDS("label"), NULL, &none)), EINVAL,
	      "lacks its value");
	FAILS(FINISH(fcvm_vm_clone(host, "idle", WORDS("detach"), NULL, &none)), EINVAL,
	      "\"detach\"");
	FAILS(FINISH(fcvm_vm_clone(host, "idle", NULL, (int[]){ 999, -1, -1 }, &none)), EBADF,
	      "streams");
	FAILS(FINISH(fcvm_vm_fork(vm, 1, WORDS("name=taken"), NULL, &none)), EIO, "is taken");
	FAILS(FINISH(fcvm_vm_fork(vm, 0, NULL, NULL, &none)), EINVAL, "1 to 1000");
	FAILS(FINISH(fcvm_vm_snapshot(vm, "idle", NULL)), EIO, "idle");
	FAILS(FINISH(fcvm_vm_exec(vm, NULL, NULL, NULL)), EINVAL, "expected a command");
	FAILS(FINISH(fcvm_vm_exec(vm, WORDS("true"), WORDS("workdir=a"), NULL)), EINVAL,
	      "absolute");
	FAILS(FINISH(fcvm_vm_signal(vm, 0)), EINVAL, "not a signal");
	FAILS(fcvm_vm_host_port(vm, 80, &err), ENOENT, "does not publish 80/tcp");
	FAILS(FINISH(NULL), ENOMEM, "out of memory");
	EXPECT(FINISH(fcvm_vm_exec(vm, WORDS("nothing"), NULL, NULL)) == 127 &&
	       strstr(err.message, "not found"));
	EXPECT(FINISH(fcvm_vm_exec(vm, WORDS("sh", "-c", "exit 125"), NULL, NULL)) == 125 &&
	       !*err.message);

	/* The second cannot have the name, so neither stays. */
	struct fcvm_vm *twins[2] = { 0 };

	FAILS(FINISH(fcvm_vm_fork(vm, 2, WORDS("name=twin"), NULL, twins)), EIO, "is taken");
	FAILS(fcvm_vm_open(host, "twin", &none, &err), ENOENT, "no VM twin");
	EXPECT(!none && !no_host && !twins[0]);

	FAILS(FINISH(fcvm_vm_exec(vm, WORDS("sh", "-c", "echo c >/proc/sysrq-trigger"), WORDS("vm"),
				  NULL)),
	      EIO, "crashed");
	FAILS(FINISH(fcvm_vm_wait(vm)), EIO, "crashed");
	FAILS(FINISH(fcvm_vm_exec(vm, WORDS("true"), NULL, NULL)), ESRCH, "taken is not running");
	EXPECT(record_has(vm, "Kernel panic"));
	fcvm_vm_free(vm);

	int full = open("/dev/full", O_WRONLY);

	EXPECT(FINISH(fcvm_vm_run(host, "fcvm:busybox", WORDS("echo"), NULL,
				  (int[]){ -1, full, -1 }, &vm)) == 0);
	FAILS(FINISH(fcvm_vm_wait(vm)), EIO, "No space left");
	fcvm_vm_free(vm);
	close(full);
}

static void await_line(int fd, const char *expected)
{
	size_t size = 0;

	while (size < sizeof(printed) - 1 && read(fd, printed + size, 1) == 1 &&
	       printed[size] != '\n')
		size++;
	printed[size] = '\0';
	EXPECT(strcmp(printed, expected) == 0);
}

static int poll_to_the_end(struct fcvm_op *op)
{
	struct pollfd polled = { .fd = fcvm_op_fd(op), .events = POLLIN };
	int r;

	do
		EXPECT(poll(&polled, 1, -1) == 1 && fcvm_op_fd(op) == polled.fd);
	while ((r = fcvm_op_wait(op, 0, &err)) == -ETIMEDOUT);
	EXPECT(poll(&polled, 1, 0) == 1 && fcvm_op_wait(op, 0, &err) == r);
	fcvm_op_free(op);
	return r;
}

static void time_outs_and_polling(void)
{
	const char *script = "trap 'echo hung up; exit' HUP; trap 'stty size; exit 9' USR1; echo "
			     "up; sleep 1d & wait";
	const char *stubborn = "trap '' HUP; (setsid sleep 777 &); sleep 778 & echo up; wait";
	struct fcvm_vm *vm = idle(NULL), *fork = NULL;
	int ends[2];

	EXPECT(pipe(ends) == 0);
	struct fcvm_op *op = fcvm_vm_exec(vm, WORDS("sh", "-c", script), WORDS("tty"),
					  (int[]){ -1, ends[1], -1 });

	await_line(ends[0], "up\r");
	FAILS(fcvm_op_wait(op, 10, &err), ETIMEDOUT, "10 ms");
	EXPECT(poll(&(struct pollfd){ .fd = fcvm_op_fd(op), .events = POLLIN }, 1, 0) == 0);
	fcvm_exec_resize(op, 12, 34);
	fcvm_exec_signal(op, SIGUSR1);
	await_line(ends[0], "12 34\r");
	EXPECT(poll_to_the_end(op) == 9);

	EXPECT(FINISH(fcvm_vm_exec(vm, WORDS("mkfifo", "/gate"), NULL, NULL)) == 0);
	op = fcvm_vm_exec(vm, WORDS("sh", "-c", stubborn), NULL, (int[]){ -1, ends[1], -1 });
	await_line(ends[0], "up");
	FAILS(fcvm_op_finish(op, 0, &err), ETIMEDOUT, "");
	EXPECT(prints(vm, NULL, "while ps -o stat,args | grep -q '^[^Z].*sleep 77[78]'; do :; done",
		      ""));
	EXPECT(FINISH(fcvm_vm_exec(vm, WORDS("sleep", "1d"), WORDS("timeout=100ms"), NULL)) ==
		       128 + SIGKILL &&
	       strstr(err.message, "killed after 0.1 s"));

	FAILS(fcvm_op_finish(fcvm_vm_wait(vm), 0, &err), ETIMEDOUT, "");
	fcvm_op_free(fcvm_vm_clone(host, "idle", NULL, NULL, &fork));
	fcvm_op_free(fcvm_vm_fork(vm, 1, NULL, NULL, &fork));
	EXPECT(!fork && poll_to_the_end(fcvm_vm_fork(vm, 0, NULL, NULL, &fork)) == -EINVAL);
	EXPECT(poll_to_the_end(fcvm_vm_fork(vm, 1, NULL, NULL, &fork)) == 0 &&
	       prints(fork, NULL, "ls /gate", "/gate\n"));
	fcvm_vm_free(fork);
	fcvm_vm_free(vm);
	close(ends[0]);
	close(ends[1]);
}

/* The argument is a file that sets B. */
static void option_names(void)
{
	struct fcvm_vm *vm;
	char file[4096];

	snprintf(file, sizeof(file), "env-file=%s", argument);
	EXPECT(FINISH(fcvm_vm_run(host, "fcvm:busybox", NULL,
				  WORDS("cmd=sleep 1d", "cpu=1", "net=none", "dns-opt=ndots:3",
					"init=true", "privileged", "privileged=false",
					"http-proxy=false", "tty"),
				  NULL, &vm)) == 0);
	EXPECT(record_has(vm, "\"init\":true") && record_has(vm, "\"privileged\":false") &&
	       record_has(vm, "\"tty\":true") && record_has(vm, "\"network_mode\":\"none\""));
	EXPECT(prints(vm, WORDS(file, "tty=false"), "echo $B; grep ndots /etc/resolv.conf",
		      "2\noptions ndots:3\n"));
	EXPECT(FINISH(fcvm_vm_exec(vm, WORDS("sleep", "1d"), WORDS("detach"), NULL)) == 0);
	FAILS(FINISH(fcvm_vm_exec(vm, WORDS("true"), WORDS("mem=256"), NULL)), EINVAL,
	      "not an option here");
	FAILS(FINISH(fcvm_vm_exec(vm, WORDS("true"), WORDS("tty=yes"), NULL)), EINVAL,
	      "true or false");
	fcvm_vm_free(vm);
}

/* The argument is an empty directory. */
static void volumes(void)
{
	struct fcvm_vm *vm, *fork;
	char mount[4096];

	snprintf(mount, sizeof(mount), "volume=%s:/host:delegated", argument);
	EXPECT(FINISH(fcvm_vm_run(host, "fcvm:busybox", WORDS("sleep", "1d"),
				  WORDS("volume=data:/data", mount), NULL, &vm)) == 0);
	EXPECT(prints(vm, NULL, "echo parent >/data/f", ""));
	FAILS(FINISH(fcvm_vm_fork(vm, 1, NULL, NULL, &fork)), EIO, "--share-volumes");
	EXPECT(FINISH(fcvm_vm_fork(vm, 1, WORDS("share-volumes"), NULL, &fork)) == 0);
	EXPECT(prints(fork, NULL, "cat /data/f; echo fork >/data/f", "parent\n"));
	fcvm_vm_free(fork);
	EXPECT(FINISH(fcvm_vm_fork(vm, 1, WORDS("map=data:/data,other:/host"), NULL, &fork)) == 0);
	EXPECT(prints(fork, NULL, "cat /data/f", "parent\n"));
	fcvm_vm_free(fork);
	EXPECT(prints(
		vm, NULL,
		"mkfifo /p; (exec 3>/host/f; echo cached >&3; : >/p; sleep 1d) >&- 2>&- & cat /p",
		""));
	fcvm_vm_free(vm);
}

static void *use_from_thread(void *parent)
{
	struct fcvm_vm *fork;

	for (int i = 0; i < 3; i++)
		EXPECT(prints(parent, NULL, "echo shared", "shared\n") &&
		       record_has(parent, "running"));
	EXPECT(FINISH(fcvm_vm_fork(parent, 1, NULL, NULL, &fork)) == 0);
	return fork;
}

/* A VM must outlive the thread that started it. */
static void threads(void)
{
	struct fcvm_vm *vm = idle(NULL);
	pthread_t each[3];
	void *fork;

	for (size_t i = 0; i < 3; i++)
		EXPECT(pthread_create(&each[i], NULL, use_from_thread, vm) == 0);
	for (size_t i = 0; i < 3; i++) {
		EXPECT(pthread_join(each[i], &fork) == 0 &&
		       prints(fork, NULL, "echo own", "own\n"));
		fcvm_vm_free(fork);
	}
	fcvm_vm_free(vm);
}

static void take_over(void)
{
	struct fcvm_vm *vm;

	EXPECT(fcvm_vm_open(host, argument, &vm, &err) == 0 &&
	       prints(vm, NULL, "echo here", "here\n"));
	printf("%d\n", fcvm_vm_host_port(vm, 80, &err));
	fcvm_vm_free(vm);

	EXPECT(fcvm_vm_open(host, argument, &vm, &err) == 0);
	struct fcvm_op *waiting = fcvm_vm_wait(vm);

	EXPECT(FINISH(fcvm_vm_stop(vm, 0)) == 128 + SIGKILL && FINISH(waiting) == 128 + SIGKILL);
	EXPECT(FINISH(fcvm_vm_wait(vm)) == 128 + SIGKILL && record_has(vm, "exited"));
	EXPECT(FINISH(fcvm_vm_remove(vm)) == 0);
	FAILS(FINISH(fcvm_vm_wait(vm)), ENOENT, "removed");
	fcvm_vm_free(vm);
}

static void die_with_two_vms(void)
{
	struct fcvm_vm *kept = idle(WORDS("name=kept", argument));

	idle(WORDS("name=tied"));
	EXPECT(fcvm_vm_detach(kept, &err) == 0);
	fcvm_vm_free(kept);
	raise(SIGKILL);
}

static void keep_files(struct fcvm_vm *vm)
{
	int archive = memfd_create("archive", MFD_CLOEXEC);
	char id[FCVM_IMAGE_ID_SIZE], loaded[FCVM_IMAGE_ID_SIZE];
	struct fcvm_vm *copy;

	EXPECT(FINISH(fcvm_vm_commit(vm, "kept", WORDS("change=CMD sleep 1d"), id)) == 0);
	EXPECT(FINISH(fcvm_vm_run(host, "kept", NULL, NULL, NULL, &copy)) == 0);
	EXPECT(prints(copy, NULL, "cat /lines", "one\ntwo\n"));
	FAILS(FINISH(fcvm_vm_suspend(copy)), EIO, "cannot be suspended");
	fcvm_vm_free(copy);

	EXPECT(FINISH(fcvm_image_save(host, WORDS("kept"), archive)) == 0);
	EXPECT(lseek(archive, 0, SEEK_SET) == 0 &&
	       FINISH(fcvm_image_load(host, archive, loaded)) == 0);
	EXPECT(strcmp(id, loaded) == 0 && ftruncate(archive, 0) == 0 &&
	       lseek(archive, 0, SEEK_SET) == 0);
	EXPECT(FINISH(fcvm_vm_export(vm, archive)) == 0 && strcmp(take_text(archive), "./") == 0);
	FAILS(FINISH(fcvm_vm_export(vm, -1)), EBADF, "needs a descriptor");
}

static int text_file(const char *text)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	EXPECT(pwrite(fd, text, strlen(text), 0) == (ssize_t)strlen(text));
	return fd;
}

static void life_cycle(void)
{
	int input = text_file("one\n"), output[2], later = text_file("");
	struct fcvm_vm *vm;

	EXPECT(FINISH(fcvm_vm_create(host, "fcvm:busybox",
				     WORDS("sh", "-c", "head -n 1 >>/lines; cat /lines; exit 6"),
				     WORDS("interactive", "name=a"), &vm)) == 0);
	FAILS(FINISH(fcvm_vm_wait(vm)), EIO, "it is created");
	EXPECT(pipe2(output, O_CLOEXEC) == 0);
	EXPECT(FINISH(fcvm_vm_start(vm, NULL, (int[]){ input, output[1], -1 })) == 0);
	EXPECT(close(input) == 0 && close(output[1]) == 0 && FINISH(fcvm_vm_wait(vm)) == 6);
	EXPECT(read(output[0], printed, sizeof(printed)) == 4 && close(output[0]) == 0);

	EXPECT(FINISH(fcvm_vm_start(vm, NULL, NULL)) == 0);
	EXPECT(FINISH(fcvm_vm_pause(vm)) == 0 && record_has(vm, "\"paused\""));
	EXPECT(FINISH(fcvm_vm_unpause(vm)) == 0 && FINISH(fcvm_vm_suspend(vm)) == 0);
	EXPECT(FINISH(fcvm_vm_start(vm, WORDS("cold"), NULL)) == 0);
	EXPECT(FINISH(fcvm_vm_restart(vm, WORDS("timeout=0"))) == 0);
	input = text_file("two\n");
	EXPECT(FINISH(fcvm_vm_attach(vm, (int[]){ input, later, -1 })) == 6);
	EXPECT(close(input) == 0 && strcmp(take_text(later), "one\ntwo\n") == 0);
	keep_files(vm);
	fcvm_vm_free(vm);
}

/* The handle's own runner then knows only of the first run. */
static void detached_vm_starts_again(void)
{
	struct fcvm_vm *vm = idle(NULL);

	EXPECT(fcvm_vm_detach(vm, &err) == 0 && prints(vm, NULL, "echo kept >/f", ""));
	EXPECT(FINISH(fcvm_vm_stop(vm, 0)) == 128 + SIGKILL &&
	       FINISH(fcvm_vm_start(vm, NULL, NULL)) == 0);
	EXPECT(record_has(vm, "\"running\"") && prints(vm, NULL, "cat /f", "kept\n"));
	struct fcvm_op *waiting = fcvm_vm_wait(vm);

	EXPECT(fcvm_op_wait(waiting, 100, &err) == -ETIMEDOUT);
	EXPECT(FINISH(fcvm_vm_remove(vm)) == 0 && FINISH(waiting) == 128 + SIGKILL);
	fcvm_vm_free(vm);
}

static void pull(void)
{
	char id[FCVM_IMAGE_ID_SIZE];

	EXPECT(FINISH(fcvm_image_pull(host, argument, NULL, id)) == 0);
	puts(id);
}

static void disk_volume(void)
{
	struct fcvm_vm *parent, *child;

	EXPECT(FINISH(fcvm_volume_create(host, "data", WORDS("driver=disk", "size=64m"))) == 0);
	EXPECT(FINISH(fcvm_vm_run(host, "fcvm:busybox", WORDS("sleep", "1d"),
				  WORDS("volume=data:/data"), NULL, &parent)) == 0);
	EXPECT(FINISH(fcvm_vm_exec(parent, WORDS("touch", "/data/f"), NULL, NULL)) == 0);
	EXPECT(FINISH(fcvm_vm_fork(parent, 1, NULL, NULL, &child)) == 0);
	EXPECT(FINISH(fcvm_vm_exec(child, WORDS("rm", "/data/f"), NULL, NULL)) == 0);
	EXPECT(FINISH(fcvm_vm_exec(
		       parent, WORDS("sh", "-c", "grep -q '/data ext4' /proc/mounts && rm /data/f"),
		       NULL, NULL)) == 0);
	FAILS(FINISH(fcvm_volume_remove(host, "data")), EIO, "in use");
	fcvm_vm_free(parent);
	EXPECT(FINISH(fcvm_volume_remove(host, "data")) == 0);
	fcvm_vm_free(child);
}

static int cause_of(struct fcvm_op *op)
{
	EXPECT(fcvm_op_wait(op, FCVM_FOREVER, &err) < 0);
	int cause = fcvm_op_cause(op);

	EXPECT(!fcvm_op_warning(op, 0));
	fcvm_op_free(op);
	return -cause;
}

static void causes_and_warnings(void)
{
	struct fcvm_vm *vm = idle(WORDS("name=taken", "publish=8080:80")), *other;

	EXPECT(cause_of(fcvm_vm_run(host, "nothing", NULL, NULL, NULL, &other)) == ENOENT);
	EXPECT(cause_of(fcvm_vm_clone(host, "nothing", NULL, NULL, &other)) == ENOENT);
	EXPECT(cause_of(fcvm_vm_clone(host, "idle", WORDS("network=nothing"), NULL, &other)) ==
	       ENOENT);
	EXPECT(cause_of(fcvm_vm_clone(host, "idle", WORDS("name=taken"), NULL, &other)) == EEXIST);
	EXPECT(cause_of(fcvm_vm_clone(host, "idle", WORDS("publish=8080:80"), NULL, &other)) ==
	       EADDRINUSE);
	EXPECT(cause_of(fcvm_vm_clone(host, "idle", WORDS("timeout=x"), NULL, &other)) == EINVAL);
	EXPECT(cause_of(fcvm_vm_snapshot(vm, "idle", NULL)) == EEXIST);
	EXPECT(cause_of(fcvm_vm_copy_out(vm, "/nothing", "copy", NULL)) == ENOENT);
	EXPECT(cause_of(fcvm_volume_remove(host, "nothing")) == ENOENT);
	EXPECT(cause_of(fcvm_host_list(host, (enum fcvm_listing)99, NULL, NULL)) == EINVAL);
	fcvm_vm_free(vm);

	/* The test has set a proxy with a password. */
	struct fcvm_op *op =
		fcvm_vm_run(host, "fcvm:busybox", WORDS("sleep", "1d"),
			    WORDS("startup-snapshot", "health-cmd=true", "interactive"), NULL, &vm);

	EXPECT(fcvm_op_wait(op, FCVM_FOREVER, &err) == 0 && fcvm_op_cause(op) == 0);
	for (size_t i = 0; fcvm_op_warning(op, i); i++)
		puts(fcvm_op_warning(op, i));
	fcvm_op_free(op);
	fcvm_vm_free(vm);
}

static int lists(enum fcvm_listing listing, const char *const *options, const char *part)
{
	char *json;

	EXPECT(FINISH(fcvm_host_list(host, listing, options, &json)) == 0);
	int has = strstr(json, part) != NULL;

	free(json);
	return has;
}

static void type_at_a_terminal(struct fcvm_vm *vm)
{
	int ends[2];

	EXPECT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
	struct fcvm_op *op = fcvm_vm_exec_terminal(
		vm, WORDS("sh", "-c", "read n; stty size; exit $n"), NULL, ends[1], 31, 97);

	EXPECT(close(ends[1]) == 0 && write(ends[0], "7\r", 2) == 2 && FINISH(op) == 7);
	memset(printed, 0, sizeof(printed));
	EXPECT(recv(ends[0], printed, sizeof(printed) - 1, MSG_WAITALL) > 0 && close(ends[0]) == 0);
	EXPECT(strcmp(printed, "7\r\n31 97\r\n") == 0);
}

static void files_logs_and_listings(void)
{
	int archive = memfd_create("archive", MFD_CLOEXEC),
	    output = memfd_create("output", MFD_CLOEXEC),
	    errors = memfd_create("errors", MFD_CLOEXEC);
	struct fcvm_vm *vm;

	EXPECT(FINISH(fcvm_vm_run(
		       host, "fcvm:busybox",
		       WORDS("sh", "-c", "echo out; echo a: err >&2; touch /up; sleep 1d"),
		       WORDS("label=job=1", "health-cmd=test -e /up"), NULL, &vm)) == 0);
	EXPECT(FINISH(fcvm_vm_wait_healthy(vm)) == 0 && record_has(vm, "\"healthy\""));
	EXPECT(FINISH(fcvm_vm_copy_in(vm, "a:b", "/given", NULL)) == 0);
	EXPECT(FINISH(fcvm_vm_get_archive(vm, "/given", archive, NULL)) == 0);
	EXPECT(lseek(archive, 0, SEEK_SET) == 0 &&
	       FINISH(fcvm_vm_put_archive(vm, archive, "/tmp", NULL)) == 0);
	EXPECT(FINISH(fcvm_vm_copy_out(vm, "/tmp/given", "-", NULL)) == 0 && close(archive) == 0);
	type_at_a_terminal(vm);

	EXPECT(lists(FCVM_LIST_VMS, WORDS("filter=label=job=1"), fcvm_vm_id(vm)));
	EXPECT(!lists(FCVM_LIST_VMS, WORDS("all", "filter=label=job=2"), fcvm_vm_id(vm)));
	EXPECT(lists(FCVM_LIST_IMAGES, NULL, "fcvm:busybox") &&
	       lists(FCVM_LIST_SNAPSHOTS, NULL, "\"idle\""));
	EXPECT(lists(FCVM_LIST_VOLUMES, NULL, "[]") &&
	       lists(FCVM_LIST_USAGE, WORDS("verbose"), "idle"));

	EXPECT(FINISH(fcvm_vm_logs(vm, NULL, output, errors)) == 0 && !*err.message);
	EXPECT(strcmp(take_text(output), "out\n") == 0 &&
	       strcmp(take_text(errors), "a: err\n") == 0);
	FAILS(fcvm_op_finish(fcvm_vm_logs(vm, WORDS("follow"), -1, -1), 100, &err), ETIMEDOUT,
	      "100 ms");
	fcvm_vm_free(vm);
}

static void networks(void)
{
	struct fcvm_vm *copy;
	char *json;

	EXPECT(FINISH(fcvm_network_create(host, "app", WORDS("internal"))) == 0);
	EXPECT(cause_of(fcvm_network_create(host, "app", NULL)) == EEXIST);
	struct fcvm_vm *db = idle(WORDS("network=app", "name=db")),
		       *web = idle(WORDS("network=app", "name=web", "network-alias=front"));

	EXPECT(prints(db, NULL, "mkdir /www; echo parent >/www/who; httpd -h /www", ""));
	EXPECT(lists(FCVM_LIST_NETWORKS, NULL, "\"front\""));
	EXPECT(FINISH(fcvm_network_fork(host, "app", "test", WORDS("rm"), &json)) == 0);
	EXPECT(strstr(json, "\"test-db\"") && fcvm_vm_open(host, "test-web", &copy, &err) == 0);
	free(json);
	EXPECT(prints(db, NULL, "echo changed >/www/who", ""));
	EXPECT(prints(web, NULL, "wget -Y off -qO- db/who", "changed\n"));
	EXPECT(prints(copy, NULL, "wget -Y off -qO- db/who", "parent\n"));
	EXPECT(cause_of(fcvm_network_remove(host, "app")) == EBUSY);
	fcvm_vm_free(copy);
	fcvm_vm_free(db);
	fcvm_vm_free(web);
	EXPECT(FINISH(fcvm_network_remove(host, "app")) == 0);
}

static int count_descriptors(void)
{
	DIR *fds = opendir("/proc/self/fd");
	int count = 0;

	EXPECT(fds);
	while (readdir(fds))
		count++;
	closedir(fds);
	return count;
}

#define CASE(name)                                                                                 \
	{                                                                                          \
#name, name                                                                        \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		CASE(whole_life),
		CASE(whole_life_with_children_reaped),
		CASE(errors),
		CASE(time_outs_and_polling),
		CASE(threads),
		CASE(take_over),
		CASE(die_with_two_vms),
		CASE(option_names),
		CASE(volumes),
		CASE(pull),
		CASE(life_cycle),
		CASE(detached_vm_starts_again),
		CASE(disk_volume),
		CASE(causes_and_warnings),
		CASE(files_logs_and_listings),
		CASE(networks),
	};
	int descriptors = count_descriptors();
	size_t i = 0;

	EXPECT(argc > 1 && fcvm_host_new(NULL, &host, &err) == 0);
	while (strcmp(cases[i].name, argv[1]) != 0)
		EXPECT(++i < sizeof(cases) / sizeof(cases[0]));
	argument = argv[2];
	cases[i].run();
	fcvm_host_free(host);
	EXPECT(count_descriptors() == descriptors);
	EXPECT(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
	return EXIT_SUCCESS;
}
