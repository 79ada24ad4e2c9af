/* Starting VMs: the chain of fcvm-net and fcvm-run that the scripts build, and for forks a point.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "api/op.h"
#include "api/options.h"
#include "api/vm.h"
#include "control/point.h"
#include "control/ready.h"
#include "core/channel.h"

/* The runner's descriptors. */
enum {
	READY_FD = 3,
	LEASH_FD,
	RECORD_FD,
	POINT_FD,
	INPUT_FD,
	OUTPUT_FD,
	ERROR_FD,
	FD_COUNT
};
_Static_assert(FD_COUNT <= FCVM_MAX_SUBPROCESS_FDS, "fcvm_subprocess_start() passes them all");

struct start {
	struct fcvm_op op;
	const struct fcvm_host *host;
	struct fcvm_list argv;
	int streams[FCVM_STREAM_COUNT];
	struct fcvm_point point;
	struct fcvm_vm **ret_vms;
	size_t count, launched, ready;
	struct fcvm_vm *vms[FCVM_MAX_FORKS];
};

struct order {
	const char *source, *source_value; /* an option of fcvm-run */
	const char *const *command, *const *options;
	const int *streams;
};

static const char *const for_network[] = {
	"network",   "publish",	     "no-host-access",	    "host-access",
	"host-port", "allow-egress", "default-host-access", NULL
};

/* Any other option that had no value would take the next word for one. */
static const char *const switches[] = {
	"balloon",
	"default-host-access",
	"forkable",
	"host-access",
	"http-proxy",
	"hugepages",
	"init",
	"no-healthcheck",
	"no-host-access",
	"no-http-proxy",
	"no-snapshot",
	"privileged",
	"rm",
	"share-volumes",
	"startup-snapshot",
	NULL,
};

/* The library gives these itself. */
static const char *const reserved[] = {
	"error-fd", "image",	 "input-fd", "leash-fd", "output-fd", "point-fd",
	"ready-fd", "record-fd", "server",   "snapshot", NULL,
};

static bool is_allowed(const char *option)
{
	return strchr(option, '=') ? !fcvm_option_is_among(option, reserved)
				   : fcvm_option_is_among(option, switches);
}

static void add_options(struct fcvm_list *argv, const struct order *order, bool is_for_network)
{
	/* First, so that the program can report a bad option. */
	fcvm_list_printf(argv, "--ready-fd=%d", READY_FD);
	if (is_for_network)
		fcvm_list_add(argv, "--network=default");
	for (const char *const *option = order->options; option && *option; option++)
		if (fcvm_option_is_among(*option, for_network) == is_for_network)
			fcvm_list_printf(argv, "--%s", *option);
	if (!order->source)
		fcvm_list_printf(argv, "--point-fd=%d", POINT_FD);
	else if (!is_for_network || !fcvm_option_value(order->source, "image"))
		fcvm_list_printf(argv, "--%s=%s", order->source, order->source_value);
}

static void spell_chain(struct start *start, const struct order *order)
{
	struct fcvm_list *argv = &start->argv;

	fcvm_host_add_program(start->host, "fcvm-net", argv);
	add_options(argv, order, true);
	fcvm_host_add_program(start->host, "fcvm-run", argv);
	fcvm_list_printf(argv, "--leash-fd=%d", LEASH_FD);
	fcvm_list_printf(argv, "--record-fd=%d", RECORD_FD);
	fcvm_list_printf(argv, "--input-fd=%d", INPUT_FD);
	fcvm_list_printf(argv, "--output-fd=%d", OUTPUT_FD);
	fcvm_list_printf(argv, "--error-fd=%d", ERROR_FD);
	if (start->streams[STDIN_FILENO] >= 0)
		fcvm_list_add(argv, "--interactive");
	add_options(argv, order, false);
	fcvm_list_add(argv, "--");
	for (const char *const *word = order->command; word && *word; word++)
		fcvm_list_add(argv, *word);
}

/* Returns the runner's end. */
static int open_pair(int *ret_own)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	*ret_own = ends[0];
	return ends[1];
}

static int launch(struct start *start, struct fcvm_error *err)
{
	struct fcvm_vm *vm = start->vms[start->launched] = fcvm_vm_new(start->host);

	if (!vm)
		return fcvm_fail_memory(err);
	start->launched++;
	FCVM_AUTO_CLOSE int ready = open_pair(&vm->ready), leash = open_pair(&vm->leash);

	vm->last_record = memfd_create("record", MFD_CLOEXEC);
	if (ready < 0 || leash < 0 || vm->last_record < 0)
		return fcvm_fail_errno(err, "make a runner's descriptors");
	const int fds[FD_COUNT] = {
		-1,
		-1,
		-1,
		ready,
		leash,
		vm->last_record,
		start->point.snapshot.fd,
		start->streams[STDIN_FILENO],
		start->streams[STDOUT_FILENO],
		start->streams[STDERR_FILENO],
	};

	return fcvm_subprocess_start(&vm->runner, start->host, &start->argv, fds, FD_COUNT, err);
}

static int receive(struct fcvm_vm *vm, struct fcvm_error *err)
{
	struct fcvm_error why;

	int status = fcvm_ready_read(vm->ready, vm->id);

	fcvm_close(&vm->ready);
	fcvm_subprocess_last_words(
		&vm->runner, status == 0 ? "" : "the runner was killed before its VM was ready",
		err);
	if (status != 0)
		return -EIO;
	int r = fcvm_vmdir_open(&vm->host->store, vm->id, &vm->dir, &why);

	/* A short workload may have ended already. */
	return r == 0 || r == -ENOENT ? 0 : fcvm_fail(err, r, "%s", why.message);
}

static int go_on(struct start *start)
{
	size_t most = MIN(start->count, start->ready + fcvm_starts_at_once());

	while (start->launched < most) {
		int r = launch(start, &start->op.error);
		if (r < 0)
			return r;
	}
	if (start->ready < start->count)
		return fcvm_op_await(&start->op, start->vms[start->ready]->ready);
	while (start->launched > 0) {
		start->launched--;
		start->ret_vms[start->launched] = start->vms[start->launched];
	}
	return 0;
}

static int step(struct fcvm_op *op)
{
	struct start *start = (struct start *)op;
	int r = start->launched == 0 ? fcvm_point_receive(&start->point, &op->error)
				     : receive(start->vms[start->ready++], &op->error);

	return r ?: go_on(start);
}

static void release(struct fcvm_op *op)
{
	struct start *start = (struct start *)op;

	/* All at once, so that the waits for their ends overlap. */
	for (size_t i = 0; i < start->launched; i++)
		shutdown(start->vms[i]->leash, SHUT_RDWR);
	while (start->launched > 0)
		fcvm_vm_free(start->vms[--start->launched]);
	fcvm_point_close(&start->point);
	fcvm_list_free(&start->argv);
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++)
		fcvm_close(&start->streams[i]);
}

static int take_order(struct start *start, const struct order *order, struct fcvm_error *err)
{
	if (start->count < 1 || start->count > FCVM_MAX_FORKS)
		return fcvm_fail(err, -EINVAL, "a fork makes 1 to %d VMs", FCVM_MAX_FORKS);
	for (const char *const *option = order->options; option && *option; option++)
		if (!is_allowed(*option))
			return fcvm_option_refuse(*option, err);
	for (size_t i = 0; order->streams && i < FCVM_STREAM_COUNT; i++)
		if (order->streams[i] >= 0 &&
		    (start->streams[i] = fcntl(order->streams[i], F_DUPFD_CLOEXEC, 0)) < 0)
			return fcvm_fail_errno(err, "pass its streams on");
	spell_chain(start, order);
	return 0;
}

static int request_point(struct start *start, const struct fcvm_vm *parent,
			 const char *const *options, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_mounts_free) struct fcvm_mounts redirected = { 0 };
	const char *value;
	int r = 0;

	for (; options && *options && r == 0; options++) {
		if ((value = fcvm_option_value(*options, "volume")))
			r = fcvm_mounts_parse(&redirected, FCVM_MOUNT_BIND, value, err);
		if ((value = fcvm_option_value(*options, "map")))
			r = fcvm_mounts_parse_list(&redirected, FCVM_MOUNT_BIND, value, err);
	}
	return r
		       ?: fcvm_point_request(&start->host->store, &parent->dir, &redirected,
					     &start->point, err);
}

static struct fcvm_op *begin(const struct fcvm_host *host, const struct fcvm_vm *parent,
			     struct order order, size_t count, struct fcvm_vm **ret_vms)
{
	static const struct fcvm_op_kind kind = { sizeof(struct start), step, release };
	struct start *start = fcvm_op_new(&kind);

	if (!start)
		return NULL;
	struct fcvm_op *op = &start->op;

	*start =
		(struct start){ *op, host, { 0 }, { -1, -1, -1 }, FCVM_POINT_INIT, ret_vms, count };
	int r = take_order(start, &order, &op->error);
	if (r == 0 && parent)
		r = request_point(start, parent, order.options, &op->error)
			    ?: fcvm_op_await(op, start->point.control.fd);
	else if (r == 0)
		r = go_on(start);
	return fcvm_op_begin(op, r);
}

struct fcvm_op *fcvm_vm_run(struct fcvm_host *host, const char *image, const char *const *command,
			    const char *const *options, const int streams[3],
			    struct fcvm_vm **ret_vm)
{
	return begin(host, NULL, (struct order){ "image", image, command, options, streams }, 1,
		     ret_vm);
}

struct fcvm_op *fcvm_vm_clone(struct fcvm_host *host, const char *tag, const char *const *options,
			      const int streams[3], struct fcvm_vm **ret_vm)
{
	return begin(host, NULL, (struct order){ "snapshot", tag, NULL, options, streams }, 1,
		     ret_vm);
}

struct fcvm_op *fcvm_vm_fork(struct fcvm_vm *vm, size_t count, const char *const *options,
			     const int streams[3], struct fcvm_vm *ret_vms[])
{
	return begin(vm->host, vm, (struct order){ .options = options, .streams = streams }, count,
		     ret_vms);
}
