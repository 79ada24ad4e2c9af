#include "api/host.h"

#include <string.h>

#include "child/program.h"
#include "config.h"
#include "text/parse.h"

const char *fcvm_version(void)
{
	return FCVM_VERSION;
}

/* PATH serves an installation that has been moved. */
static int find_programs(struct fcvm_host *host, struct fcvm_error *err)
{
	host->programs =
		fcvm_find_program_in(FCVM_BINDIR, "fcvm-run") ?: fcvm_find_program("fcvm-run");
	if (!host->programs)
		return fcvm_fail(err, -ENOENT,
				 "fcvm-run is neither in %s nor on PATH; install fcvm",
				 FCVM_BINDIR);
	*strrchr(host->programs, '/') = '\0';
	return 0;
}

/* If the caller is a service, it is not for a runner to say when that is ready. */
static int copy_environment(struct fcvm_host *host, struct fcvm_error *err)
{
	for (char **each = environ; each && *each; each++)
		if (!fcvm_after_prefix(*each, "FCVM_BASE_DIR=") &&
		    !fcvm_after_prefix(*each, "NOTIFY_SOCKET="))
			fcvm_list_add(&host->environment, *each);
	fcvm_list_printf(&host->environment, "FCVM_BASE_DIR=%s", host->store.path);
	return host->environment.failed ? fcvm_fail_memory(err) : 0;
}

int fcvm_host_new(const char *base_dir, struct fcvm_host **ret_host, struct fcvm_error *err)
{
	struct fcvm_host *host = malloc(sizeof(*host));

	if (!host)
		return fcvm_fail_memory(err);
	*host = (struct fcvm_host){ FCVM_STORE_INIT };
	int r = base_dir ? fcvm_store_open_at(base_dir, &host->store, err)
			 : fcvm_store_open(&host->store, err);
	if (r == 0)
		r = find_programs(host, err) ?: copy_environment(host, err);
	if (r < 0)
		fcvm_host_free(host);
	else
		*ret_host = host;
	return r;
}

void fcvm_host_free(struct fcvm_host *host)
{
	if (!host)
		return;
	fcvm_store_close(&host->store);
	fcvm_list_free(&host->environment);
	free(host->programs);
	free(host);
}

void fcvm_host_add_program(const struct fcvm_host *host, const char *name, struct fcvm_list *argv)
{
	fcvm_list_printf(argv, "%s/%s", host->programs, name);
}
