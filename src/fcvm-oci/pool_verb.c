/* `fcvm-oci pool`: becomes the fcvm-pool that keeps VMs of one size ready. */
#include <inttypes.h>

#include "child/program.h"
#include "commands.h"
#include "pod.h"
#include "pool.h"
#include "settings.h"
#include "text/parse.h"

static const char *memory, *cpus;

/* Each member has its device in a namespace of its own, until a pod takes it. */
static int spell_command(struct size size, int64_t count, struct fcvm_list *argv,
			 struct fcvm_error *err)
{
	int r = fcvm_add_companion("fcvm-pool", argv, err);

	fcvm_list_add(argv, "pods");
	fcvm_list_printf(argv, "--name=%s", pool_name_of(size).text);
	fcvm_list_printf(argv, "--pool=%" PRId64, count);
	r = r ?: fcvm_add_companion("fcvm-net", argv, err);
	fcvm_list_add(argv, "--require-tap");
	r = r ?: pod_spell_runner(argv, err);
	pod_spell_machine(size, argv);
	fcvm_list_add(argv, "--pooled");
	return r;
}

static int keep_pool(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	struct size size = { 0 };
	int64_t count;

	if (fcvm_parse_number(operands[0], 1, FCVM_MAX_POOL_SIZE, &count, err) < 0)
		return fcvm_fail_within(err, -EINVAL, "COUNT");
	/* A device moves only between namespaces of one owner. */
	if (geteuid() != 0)
		return fcvm_fail(err, -EPERM,
				 "a pool must be in its engine's user namespace; run it as root, "
				 "or under `podman unshare`");
	int r = settings_load(err) ?: size_parse(memory, cpus, &size, err) ?: fcvm_store_open(&store, err);
	if (r == 0)
		r = pod_check_host(&store, err) ?: spell_command(size, count, &argv, err);
	if (r < 0)
		return r;
	if (!argv.items || argv.failed)
		return fcvm_fail_memory(err);
	execv(argv.items[0], argv.items);
	return fcvm_fail_errno(err, "run %s", argv.items[0]);
}

static const struct fcvm_option options[] = {
	{ "memory", "SIZE", "for pods with this limit (default: those with none)", fcvm_as_text,
	  &memory },
	{ "cpus", "CPUS", "the same", fcvm_as_text, &cpus },
	{ 0 },
};

const struct cli_command pool_command = {
	"pool",
	"COUNT",
	"Keep so many VMs ready for pods. Print this process's id when they are.",
	options,
	1,
	1,
	keep_pool,
};
