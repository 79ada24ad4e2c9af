/* Cases of errors, their causes, and warnings. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "embedder.h"

void errors(void)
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

void causes_and_warnings(void)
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
