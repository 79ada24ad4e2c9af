/* What the cases share. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "embedder.h"

struct fcvm_host *host;
const char *argument;
_Thread_local struct fcvm_error err;
_Thread_local char printed[4096];

_Noreturn void fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: %s\nmessage: %s\noutput: %s\n", file, line, condition, err.message,
		printed);
	exit(EXIT_FAILURE);
}

const char *take_text(int fd)
{
	ssize_t size = pread(fd, printed, sizeof(printed) - 1, 0);

	EXPECT(size >= 0 && close(fd) == 0);
	printed[size] = '\0';
	return printed;
}

int prints(struct fcvm_vm *vm, const char *const *options, const char *script, const char *expected)
{
	int output = memfd_create("output", MFD_CLOEXEC);

	EXPECT(FINISH(fcvm_vm_exec(vm, WORDS("sh", "-ec", script), options,
				   (int[]){ -1, output, output })) == 0);
	return strcmp(take_text(output), expected) == 0;
}

int record_has(const struct fcvm_vm *vm, const char *part)
{
	char *json;

	EXPECT(fcvm_vm_inspect(vm, &json, &err) == 0);
	int has = strstr(json, part) != NULL;

	free(json);
	return has;
}

struct fcvm_vm *idle(const char *const *options)
{
	struct fcvm_vm *vm;

	EXPECT(FINISH(fcvm_vm_clone(host, "idle", options, NULL, &vm)) == 0);
	return vm;
}

int lists(enum fcvm_listing listing, const char *const *options, const char *part)
{
	char *json;

	EXPECT(FINISH(fcvm_host_list(host, listing, options, &json)) == 0);
	int has = strstr(json, part) != NULL;

	free(json);
	return has;
}

int cause_of(struct fcvm_op *op)
{
	EXPECT(fcvm_op_wait(op, FCVM_FOREVER, &err) < 0);
	int cause = fcvm_op_cause(op);

	EXPECT(!fcvm_op_warning(op, 0));
	fcvm_op_free(op);
	return -cause;
}
