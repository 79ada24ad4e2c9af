/* A pool of VMs for pods, which fcvm-oci finds by a name that says their size. */
#include <fcntl.h>

#include "commands.h"
#include "core/io.h"
#include "pool.h"
#include "store/server.h"
#include "text/parse.h"

static const char *name;
static int64_t size;

/* The socket keeps the directory from being empty, which would let another replace it. */
static int appear_in_store(struct pool *pool, struct fcvm_stage *home, struct fcvm_error *err)
{
	fcvm_server_sweep(&pool->store);
	int r = fcvm_stage_begin(&pool->store, home, err) ?: pool_listen(pool, home->fd, err);
	if (r == 0)
		r = fcvm_stage_publish(home, FCVM_STORE_SERVERS, name, false, err);
	return r == -EEXIST ? fcvm_fail(err, r, "the pool %s is running already", name) : r;
}

static int keep(char **chain, struct fcvm_error *err)
{
	FCVM_CLEANUP(pool_free) struct pool pool = POOL_INIT;
	FCVM_AUTO_STAGE struct fcvm_stage home = FCVM_STAGE_INIT;

	if (!name || !fcvm_is_valid_name(name) || size == 0)
		return fcvm_fail(err, -EINVAL, "give --name and --pool; see --help");
	pool.is_for_pods = true;
	while (*chain)
		fcvm_list_add(&pool.chain, *chain++);
	int r = pool_prepare(&pool, err) ?: appear_in_store(&pool, &home, err);
	if (r < 0)
		return r;
	r = pool_run(&pool, (size_t)size, err);
	fcvm_store_remove(&pool.store, FCVM_STORE_SERVERS, name, home.fd,
			  &(struct fcvm_error){ "" });
	return r;
}

static const struct fcvm_option options[] = {
	{ "name", "NAME", "be found by this name", fcvm_as_text, &name },
	{ "pool", "COUNT", "keep so many ready", fcvm_as_number, &size, 1, FCVM_MAX_POOL_SIZE },
	{ 0 },
};

const struct cli_command pods_command = {
	"pods",	 "CHAIN...", "Keep VMs ready for fcvm-oci. Print this process's id when they are.",
	options, 1,	     CLI_ANY_NUMBER,
	keep,
};
