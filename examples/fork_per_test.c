/*
 * Prepares one VM, and runs each test in a fork of it, several at a time. Each test has the
 * processes, memory and files that the set-up left, and nothing that another test did.
 *
 *	cc fork_per_test.c $(pkg-config --cflags --libs fcvm) -o fork_per_test
 *	./fork_per_test fcvm:busybox 'echo 1 >/n' 'rm /n' 'grep -q 1 /n'
 */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include <fcvm.h>

#define AT_ONCE 4
#define SET_UP_LIMIT_MS 600000

struct slot {
	const char *test; /* NULL if the slot is free */
	struct fcvm_vm *fork;
	struct fcvm_op *op; /* first the fork, and then the test */
	int is_testing;
};

static struct fcvm_op *run_script(struct fcvm_vm *vm, const char *script)
{
	const char *const command[] = { "sh", "-ec", script, NULL };
	const int streams[] = { -1, STDERR_FILENO, STDERR_FILENO };

	return fcvm_vm_exec(vm, command, NULL, streams);
}

/* Returns 1 if the slot's test has just failed. */
static int advance(struct slot *slot)
{
	struct fcvm_error err;
	int r = fcvm_op_wait(slot->op, 0, &err);

	if (r == -ETIMEDOUT)
		return 0;
	fcvm_op_free(slot->op);
	if (r == 0 && !slot->is_testing) {
		slot->op = run_script(slot->fork, slot->test);
		slot->is_testing = 1;
		return 0;
	}
	printf("%s %s%s%s\n", r == 0 ? "ok  " : "FAIL", slot->test, r < 0 ? ": " : "",
	       r < 0 ? err.message : "");
	fcvm_vm_free(slot->fork);
	*slot = (struct slot){ 0 };
	return r != 0;
}

static int run_tests(struct fcvm_vm *parent, char **tests)
{
	const char *const options[] = { "timeout=10m", NULL };
	struct slot slots[AT_ONCE] = { 0 };
	int failures = 0;

	for (;;) {
		struct pollfd polled[AT_ONCE];
		nfds_t count = 0;
		int patience_ms = -1;

		for (struct slot *slot = slots; slot < slots + AT_ONCE; slot++) {
			if (slot->test)
				failures += advance(slot);
			if (!slot->test && *tests) {
				slot->test = *tests++;
				slot->op = fcvm_vm_fork(parent, 1, options, NULL, &slot->fork);
			}
			if (slot->test)
				polled[count++] = (struct pollfd){ .fd = fcvm_op_fd(slot->op),
								   .events = POLLIN };
			/* Out of descriptors, an operation can still be asked. */
			if (slot->test && polled[count - 1].fd < 0)
				patience_ms = 100;
		}
		if (count == 0)
			return failures;
		poll(polled, count, patience_ms);
	}
}

int main(int argc, char **argv)
{
	const char *const idle[] = { "sleep", "1d", NULL };
	const char *const options[] = { "forkable", "init", "entrypoint=", NULL };
	struct fcvm_host *host = NULL;
	struct fcvm_vm *parent = NULL;
	struct fcvm_error err;

	if (argc < 4) {
		fputs("Usage: fork_per_test IMAGE SET-UP TEST...\n", stderr);
		return 125;
	}
	int r = fcvm_host_new(NULL, &host, &err);
	if (r == 0)
		r = fcvm_op_finish(fcvm_vm_run(host, argv[1], idle, options, NULL, &parent),
				   SET_UP_LIMIT_MS, &err);
	if (r == 0)
		r = fcvm_op_finish(run_script(parent, argv[2]), SET_UP_LIMIT_MS, &err);
	if (r != 0)
		fprintf(stderr, "fork_per_test: the set-up failed%s%s\n", *err.message ? ": " : "",
			err.message);
	int status = r != 0 ? 125 : run_tests(parent, argv + 3) > 0;

	fcvm_vm_free(parent);
	fcvm_host_free(host);
	return status;
}
