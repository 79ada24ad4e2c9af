/* Cases that take a VM from its start to its end. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "embedder.h"

void whole_life(void)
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

void whole_life_with_children_reaped(void)
{
	signal(SIGCHLD, SIG_IGN);
	whole_life();
	FAILS(FINISH(fcvm_snapshot_remove(host, "nothing")), EIO, "no snapshot nothing");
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

void life_cycle(void)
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
void detached_vm_starts_again(void)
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

void take_over(void)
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

void die_with_two_vms(void)
{
	struct fcvm_vm *kept = idle(WORDS("name=kept", argument));

	idle(WORDS("name=tied"));
	EXPECT(fcvm_vm_detach(kept, &err) == 0);
	fcvm_vm_free(kept);
	raise(SIGKILL);
}

/* The argument is the process id of a server with a pool of two. */
void claims(void)
{
	int server = (int)strtol(argument, NULL, 10), output = memfd_create("output", MFD_CLOEXEC);
	struct fcvm_vm *vm;

	EXPECT(FINISH(fcvm_vm_claim(host, server,
				    WORDS("hostname=one", "exec=sh -c 'hostname; exit 4'"),
				    (int[]){ -1, output, -1 }, &vm)) == 0);
	EXPECT(FINISH(fcvm_vm_wait(vm)) == 4 && strcmp(take_text(output), "one\n") == 0);
	EXPECT(record_has(vm, "\"from_pool\":true"));
	fcvm_vm_free(vm);

	EXPECT(FINISH(fcvm_vm_claim(host, server, WORDS("name=stays"), NULL, &vm)) == 0);
	EXPECT(record_has(vm, "\"from_pool\":true") && prints(vm, NULL, "echo up", "up\n"));
	EXPECT(fcvm_vm_detach(vm, &err) == 0);
	fcvm_vm_free(vm);

	EXPECT(FINISH(fcvm_vm_claim(host, server, WORDS("network=none"), NULL, &vm)) == 0);
	EXPECT(record_has(vm, "\"from_pool\":false"));
	fcvm_vm_free(vm);
	FAILS(FINISH(fcvm_vm_claim(host, server, WORDS("name=stays"), NULL, &vm)), EIO, "is taken");
}

static double milliseconds(clockid_t clock)
{
	struct timespec now;

	EXPECT(clock_gettime(clock, &now) == 0);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* This process's, and that of each in the list. */
static double cpu_milliseconds(const char *pids)
{
	double sum = milliseconds(CLOCK_PROCESS_CPUTIME_ID);
	clockid_t clock;

	for (char *rest; *pids; pids = rest) {
		EXPECT(clock_getcpuclockid((pid_t)strtol(pids, &rest, 10), &clock) == 0);
		sum += milliseconds(clock);
	}
	return sum;
}

/*
 * For the benchmark. The argument has a server's process id, and then those of its members' runners
 * and keepers. It prints the time to the first output, and all their CPU time until the clone runs.
 */
void time_claim(void)
{
	double cpu_before = cpu_milliseconds(argument), start = milliseconds(CLOCK_MONOTONIC);
	struct fcvm_vm *vm;
	int ends[2];
	char byte;

	EXPECT(pipe(ends) == 0);
	EXPECT(FINISH(fcvm_vm_claim(host, (int)strtol(argument, NULL, 10),
				    WORDS("exec=/bin/echo hello"), (int[]){ -1, ends[1], -1 },
				    &vm)) == 0);
	double cpu = cpu_milliseconds(argument) - cpu_before;

	EXPECT(read(ends[0], &byte, 1) == 1);
	printf("%f %f\n", milliseconds(CLOCK_MONOTONIC) - start, cpu);
	EXPECT(FINISH(fcvm_vm_wait(vm)) == 0 && record_has(vm, "\"from_pool\":true"));
	fcvm_vm_free(vm);
	EXPECT(close(ends[0]) == 0 && close(ends[1]) == 0);
}
