/*
 * Runs a command that nobody trusts: in a new VM, with no network, for a minute at most.
 *
 *	cc sandbox.c $(pkg-config --cflags --libs fcvm) -o sandbox
 *	echo 'echo hello' | ./sandbox fcvm:busybox sh
 */
#include <stdio.h>
#include <unistd.h>

#include <fcvm.h>

int main(int argc, char **argv)
{
	const char *const limits[] = { "network=none", "rootfs-size=1g", "timeout=1m", NULL };
	const int streams[] = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO };
	const char *const *command = (const char *const *)argv + 2;
	struct fcvm_host *host = NULL;
	struct fcvm_vm *vm = NULL;
	struct fcvm_error err;

	if (argc < 3) {
		fputs("Usage: sandbox IMAGE COMMAND...\n", stderr);
		return 125;
	}
	int r = fcvm_host_new(NULL, &host, &err);
	if (r == 0)
		r = fcvm_op_finish(fcvm_vm_run(host, argv[1], command, limits, streams, &vm),
				   FCVM_FOREVER, &err);
	if (r == 0)
		r = fcvm_op_finish(fcvm_vm_wait(vm), FCVM_FOREVER, &err);
	if (r < 0)
		fprintf(stderr, "sandbox: %s\n", err.message);

	fcvm_vm_free(vm);
	fcvm_host_free(host);
	return r < 0 ? 125 : r;
}
