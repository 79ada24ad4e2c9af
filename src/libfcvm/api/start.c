/* Starting VMs: the chain of fcvm-net and fcvm-run that the scripts build, and for forks a point.
 */
#include <fcntl.h>
#include <string.h>

#include "api/op.h"
#include "api/source.h"
#include "api/vm.h"
#include "core/channel.h"
#include "ops/batch.h"
#include "ops/point.h"
#include "spec/options.h"
#include "store/server.h"
#include "text/parse.h"

struct start {
	struct fcvm_op op;
	const struct fcvm_host *host;
	struct fcvm_list options, command, argv;
	char *image, *snapshot; /* either may be NULL */
	struct fcvm_op *pull;	/* of the image or the snapshot, or NULL */
	char pulled_tag[FCVM_SNAPSHOT_TAG_SIZE];
	int streams[FCVM_STREAM_COUNT];
	struct fcvm_point point;
	struct fcvm_vm **ret_vms;
	size_t count;
	struct fcvm_batch batch;
	bool only_creates;
	int server; /* its process id, or 0 */
	struct fcvm_claim claim;
	int pool_fd;
};

struct order {
	const char *image, *snapshot, *reference; /* or none, for a fork */
	const char *const *command, *const *options;
	const int *streams;
	bool only_creates;
	int server;
};

static int check_option(const struct order *order, const char *word, struct fcvm_error *err)
{
	const struct fcvm_spec_option *row = fcvm_spec_find(word, fcvm_is_for_start);

	if ((order->image || order->reference) && fcvm_source_takes(word))
		return 0;
	/* One that lacks its value would take the next word for it. */
	if (!row || (row->traits & FCVM_OPTION_CALLERS) ||
	    (row->value_name && !fcvm_option_value(word)))
		return fcvm_op_refuse_option(word, err);
	return 0;
}

static void add_options(const struct fcvm_list *options, fcvm_spec_filter *takes,
			struct fcvm_list *argv)
{
	/* First, so that the program can report a bad option. */
	fcvm_list_printf(argv, "--ready-fd=%d", FCVM_READY_FD);
	if (takes == fcvm_is_for_network)
		fcvm_list_add(argv, "--network=default");
	for (size_t i = 0; i < options->count; i++)
		if (fcvm_spec_find(options->items[i], takes))
			fcvm_list_printf(argv, "--%s", options->items[i]);
}

static void add_source(const struct start *start, struct fcvm_list *argv)
{
	if (start->image)
		fcvm_list_printf(argv, "--image=%s", start->image);
	else if (start->server)
		fcvm_list_printf(argv, "--server=%d", start->server);
	else if (start->snapshot || start->pull)
		fcvm_list_printf(argv, "--snapshot=%s", start->snapshot ?: start->pulled_tag);
	else
		fcvm_list_printf(argv, "--point-fd=%d", FCVM_SOURCE_FD);
}

static void spell_chain(struct start *start)
{
	struct fcvm_list *argv = &start->argv;

	fcvm_host_add_program(start->host, "fcvm-net", argv);
	add_options(&start->options, fcvm_is_for_network, argv);
	add_source(start, argv);
	if (start->only_creates)
		fcvm_list_add(argv, "--no-ports");

	fcvm_host_add_program(start->host, "fcvm-run", argv);
	add_options(&start->options, fcvm_is_for_runner, argv);
	add_source(start, argv);
	if (start->only_creates)
		fcvm_list_add(argv, "--create");
	else
		fcvm_chain_name_streams(true, argv);
	if (start->streams[STDIN_FILENO] >= 0)
		fcvm_list_add(argv, "--interactive");
	fcvm_list_add(argv, "--");
	fcvm_list_extend(argv, &start->command);
}

static bool may_claim(struct start *start)
{
	char *const *environment = start->host->environment.items;
	struct fcvm_claim *claim = &start->claim;

	for (size_t i = 0; i < start->options.count; i++)
		if (!fcvm_claim_add_option(claim, start->options.items[i], environment))
			return false;
	if (start->streams[STDIN_FILENO] >= 0)
		fcvm_list_add(&claim->options, "interactive");
	fcvm_claim_list_settings(environment, true, &claim->settings);
	start->pool_fd = fcvm_server_find(&start->host->store, start->server);
	return true;
}

static int begin_batch(struct start *start)
{
	const struct fcvm_host *host = start->host;
	bool claims = start->server && may_claim(start);
	const struct fcvm_chain chain = { &start->argv,
					  host->environment.items,
					  start->point.snapshot.fd,
					  start->only_creates ? NULL : start->streams,
					  .ends_when_ready = start->only_creates,
					  .claim = claims ? &start->claim : NULL,
					  start->pool_fd };

	spell_chain(start);
	return fcvm_batch_begin(&start->batch, &host->store, chain, start->count, &start->op.error)
		       ?: fcvm_op_await(&start->op, fcvm_batch_fd(&start->batch));
}

/* The caller's array changes only once nothing can fail any more. */
static int hand_over(struct start *start)
{
	struct fcvm_vm *vms[FCVM_MAX_FORKS];
	struct fcvm_error why;
	size_t made = 0;
	int r = 0;

	while (made < start->count &&
	       (r = fcvm_vm_new(start->host, start->batch.runners[made].id, &vms[made], &why)) == 0)
		made++;
	if (r < 0) {
		while (made > 0)
			fcvm_vm_free(vms[--made]);
		return fcvm_fail(&start->op.error, r, "%s", why.message);
	}
	fcvm_batch_commit(&start->batch);
	for (size_t i = 0; i < made; i++) {
		if (!start->only_creates)
			vms[i]->runner = start->batch.runners[i];
		start->ret_vms[i] = vms[i];
	}
	return 0;
}

/* A task has one step, so the pull is over by now. */
static int finish_pull(struct start *start)
{
	struct fcvm_op *op = &start->op;
	struct fcvm_error why;

	int r = fcvm_op_wait(start->pull, 0, &why);

	fcvm_list_extend(&op->warnings, &start->pull->warnings);
	op->cause = start->pull->cause;
	return r < 0 ? fcvm_fail(&op->error, r, "%s", why.message) : begin_batch(start);
}

static int step(struct fcvm_op *op)
{
	struct start *start = (struct start *)op;

	if (!start->batch.runners && start->pull)
		return finish_pull(start);
	if (!start->batch.runners)
		return fcvm_point_receive(&start->point, &op->error) ?: begin_batch(start);
	int r = fcvm_batch_step(&start->batch, &op->error);

	fcvm_list_free(&op->warnings);
	if (start->pull)
		fcvm_list_extend(&op->warnings, &start->pull->warnings);
	fcvm_list_extend(&op->warnings, &start->batch.warnings);
	op->cause = start->batch.cause;
	if (r < 0)
		return r;
	int fd = fcvm_batch_fd(&start->batch);

	return fd >= 0 ? fcvm_op_await(op, fd) : hand_over(start);
}

static void release(struct fcvm_op *op)
{
	struct start *start = (struct start *)op;

	fcvm_batch_close(&start->batch);
	fcvm_point_close(&start->point);
	fcvm_close(&start->pool_fd);
	fcvm_claim_free(&start->claim);
	fcvm_op_free(start->pull);
	fcvm_list_free(&start->options);
	fcvm_list_free(&start->command);
	fcvm_list_free(&start->argv);
	free(start->image);
	free(start->snapshot);
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++)
		fcvm_close(&start->streams[i]);
}

static int take_order(struct start *start, const struct order *order, struct fcvm_error *err)
{
	if (start->count < 1 || start->count > FCVM_MAX_FORKS)
		return fcvm_fail(err, -EINVAL, "a fork makes 1 to %d VMs", FCVM_MAX_FORKS);
	for (const char *const *option = order->options; option && *option; option++) {
		if (check_option(order, *option, err) < 0)
			return -EINVAL;
		fcvm_list_add(&start->options, *option);
	}
	for (const char *const *word = order->command; word && *word; word++)
		fcvm_list_add(&start->command, *word);
	for (size_t i = 0; order->streams && i < FCVM_STREAM_COUNT; i++)
		if (order->streams[i] >= 0 &&
		    (start->streams[i] = fcntl(order->streams[i], F_DUPFD_CLOEXEC, 0)) < 0)
			return fcvm_fail_errno(err, "pass its streams on");
	if (order->image)
		start->image = strdup(fcvm_after_prefix(order->image, "docker://") ?: order->image);
	if (order->snapshot)
		start->snapshot = strdup(order->snapshot);
	if (!order->image != !start->image || !order->snapshot != !start->snapshot ||
	    start->options.failed || start->command.failed)
		return fcvm_fail_memory(err);
	return 0;
}

/* The pull comes before fcvm-net, whose namespace may not reach the registry. */
static int begin_from_store(struct start *start, const struct order *order, struct fcvm_error *err)
{
	int r = 0;

	if (start->image)
		r = fcvm_source_pull_image(start->host, start->image, order->options, &start->pull,
					   err);
	else if (order->reference)
		r = fcvm_source_pull_snapshot(start->host, order->reference, order->options,
					      start->pulled_tag, &start->pull, err);
	if (r < 0)
		return r;
	if (!start->pull)
		return begin_batch(start);
	return start->pull->awaited >= 0 ? fcvm_op_await(&start->op, start->pull->awaited)
					 : finish_pull(start);
}

static bool is_mount(const struct fcvm_spec_option *row)
{
	return row->member.type == FCVM_MEMBER_MOUNTS;
}

/* The point needs no copy of a volume that the forks will point elsewhere. */
static int request_point(struct start *start, const struct fcvm_vm *parent,
			 const char *const *options, struct fcvm_error *err)
{
	FCVM_AUTO_SPEC struct fcvm_spec spec = FCVM_SPEC_INIT;
	int r = 0;

	for (; options && *options && r == 0; options++) {
		const struct fcvm_spec_option *row = fcvm_spec_find(*options, is_mount);

		r = row ? fcvm_spec_set(&spec, row, fcvm_option_value(*options), err) : 0;
	}
	if (r == 0)
		r = fcvm_point_request(&start->host->store, &parent->dir, &spec.container.mounts,
				       &start->point, err);
	return r ?: fcvm_op_await(&start->op, start->point.control.fd);
}

static struct fcvm_op *begin(const struct fcvm_host *host, const struct fcvm_vm *parent,
			     struct order order, size_t count, struct fcvm_vm **ret_vms)
{
	static const struct fcvm_op_kind kind = { sizeof(struct start), step, release };
	struct start *start = fcvm_op_new(&kind);

	if (!start)
		return NULL;
	struct fcvm_op *op = &start->op;

	*start = (struct start){
		*op,
		host,
		.streams = { -1, -1, -1 },
		.point = FCVM_POINT_INIT,
		.ret_vms = ret_vms,
		.count = count,
		.only_creates = order.only_creates,
		.server = order.server,
		.claim = FCVM_CLAIM_INIT,
		.pool_fd = -1,
	};
	int r = take_order(start, &order, &op->error);
	if (r == 0)
		r = parent ? request_point(start, parent, order.options, &op->error)
			   : begin_from_store(start, &order, &op->error);
	return fcvm_op_begin(op, r);
}

struct fcvm_op *fcvm_vm_run(struct fcvm_host *host, const char *image, const char *const *command,
			    const char *const *options, const int streams[3],
			    struct fcvm_vm **ret_vm)
{
	return begin(host, NULL, (struct order){ image, NULL, NULL, command, options, streams }, 1,
		     ret_vm);
}

struct fcvm_op *fcvm_vm_create(struct fcvm_host *host, const char *image,
			       const char *const *command, const char *const *options,
			       struct fcvm_vm **ret_vm)
{
	return begin(host, NULL,
		     (struct order){ image, NULL, NULL, command, options, .only_creates = true }, 1,
		     ret_vm);
}

struct fcvm_op *fcvm_vm_clone(struct fcvm_host *host, const char *tag, const char *const *options,
			      const int streams[3], struct fcvm_vm **ret_vm)
{
	return begin(host, NULL,
		     (struct order){ .snapshot = tag, .options = options, .streams = streams }, 1,
		     ret_vm);
}

struct fcvm_op *fcvm_vm_claim(struct fcvm_host *host, int server_pid, const char *const *options,
			      const int streams[3], struct fcvm_vm **ret_vm)
{
	if (server_pid <= 0)
		return fcvm_op_refuse(-EINVAL, "a server's process id is above 0");
	return begin(host, NULL,
		     (struct order){ .options = options, .streams = streams, .server = server_pid },
		     1, ret_vm);
}

struct fcvm_op *fcvm_vm_clone_from(struct fcvm_host *host, const char *reference,
				   const char *const *options, const int streams[3],
				   struct fcvm_vm **ret_vm)
{
	return begin(
		host, NULL,
		(struct order){ .reference = reference, .options = options, .streams = streams }, 1,
		ret_vm);
}

struct fcvm_op *fcvm_vm_fork(struct fcvm_vm *vm, size_t count, const char *const *options,
			     const int streams[3], struct fcvm_vm *ret_vms[])
{
	return begin(vm->host, vm, (struct order){ .options = options, .streams = streams }, count,
		     ret_vms);
}
