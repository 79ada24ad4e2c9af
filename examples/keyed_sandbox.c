/*
 * Runs a job that nobody trusts, and that needs packages and one API. Its set-up reaches only the
 * index. The job then reaches only the API, with the caller's $API_KEY, which it never sees.
 *
 *	cc keyed_sandbox.c $(pkg-config --cflags --libs fcvm) -o keyed-sandbox
 *	./keyed-sandbox python:3 pypi.org:443,files.pythonhosted.org:443 'pip install requests' \
 *		api.example.com python3 <job.py
 */
#include <stdio.h>
#include <unistd.h>

#include <fcvm.h>

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static struct fcvm_error err;

static int finish(struct fcvm_op *op)
{
	return fcvm_op_finish(op, FCVM_FOREVER, &err);
}

int main(int argc, char **argv)
{
	const int for_set_up[] = { -1, STDERR_FILENO, STDERR_FILENO };
	const int for_job[] = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO };
	char to_index[4096], to_api[512], secret[512];
	struct fcvm_host *host = NULL;
	struct fcvm_vm *vm = NULL;

	if (argc != 6) {
		fputs("Usage: keyed-sandbox IMAGE INDEX-HOSTS SET-UP API-HOST JOB\n", stderr);
		return 125;
	}
	snprintf(to_index, sizeof(to_index), "allow-egress=%s", argv[2]);
	snprintf(to_api, sizeof(to_api), "allow-egress=%s:443", argv[4]);
	snprintf(secret, sizeof(secret), "secret=API_KEY@%s", argv[4]);

	int r = fcvm_host_new(NULL, &host, &err);
	if (r == 0)
		r = finish(fcvm_vm_run(host, argv[1], WORDS("sleep", "1d"),
				       WORDS(to_index, secret, "timeout=10m"), NULL, &vm));
	if (r == 0)
		r = finish(fcvm_vm_exec(vm, WORDS("sh", "-c", argv[3]), NULL, for_set_up));
	if (r == 0)
		r = finish(fcvm_vm_update(vm, WORDS(to_api)));
	if (r == 0)
		r = finish(fcvm_vm_exec(vm, WORDS("sh", "-c", argv[5]), NULL, for_job));
	if (r < 0)
		fprintf(stderr, "keyed-sandbox: %s\n", err.message);
	/* What was refused often explains a failure. */
	if (r > 0)
		finish(fcvm_vm_logs(vm, WORDS("network"), STDERR_FILENO, -1));

	fcvm_vm_free(vm);
	fcvm_host_free(host);
	return r < 0 ? 125 : r;
}
