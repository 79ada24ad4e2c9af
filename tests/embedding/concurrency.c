/* Cases that do several things at once. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "embedder.h"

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

void time_outs_and_polling(void)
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
void threads(void)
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
