#include "pool.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cgroup.h"
#include "cli/report.h"
#include "core/io.h"
#include "wiring.h"

struct pool_name pool_name_of(struct size size)
{
	struct pool_name name;

	snprintf(name.text, sizeof(name.text), "pods-%" PRId64 "m-%" PRId64 "cpu",
		 size_memory_mib(size), size.cpus);
	return name;
}

/* A runner has one thread, so the file lists all its children. They have none themselves. */
static int list_processes(int pidfd, struct fcvm_buffer *pids, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer about = { 0 };
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", pidfd);
	fcvm_read_file(AT_FDCWD, path, FCVM_MIB, &about);
	const char *line = strstr(fcvm_buffer_text(&about) ?: "", "\nPid:");
	long pid = line ? strtol(line + strlen("\nPid:"), NULL, 10) : 0;

	snprintf(path, sizeof(path), "/proc/%ld/task/%ld/children", pid, pid);
	int r = fcvm_read_file(AT_FDCWD, path, FCVM_MIB, pids);

	fcvm_buffer_printf(pids, "%ld", pid);
	if (r < 0)
		return fcvm_fail_code(err, r, "read %s", path);
	return pids->failed ? fcvm_fail_memory(err) : 0;
}

/* They take what they would have inherited from this one. */
static int take_processes(int pidfd, const struct fcvm_list *cgroups, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer pids = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer score = { 0 };
	char path[64];

	int r = list_processes(pidfd, &pids, err);

	fcvm_read_file(AT_FDCWD, "/proc/self/oom_score_adj", FCVM_KIB, &score);
	for (char *rest = fcvm_buffer_text(&pids), *pid; r == 0 && (pid = strsep(&rest, " "));) {
		snprintf(path, sizeof(path), "/proc/%s/oom_score_adj", pid);
		fcvm_write_setting(AT_FDCWD, path, fcvm_buffer_text(&score) ?: "");
		r = cgroup_admit(cgroups, pid, err);
	}
	return r;
}

bool pool_claim(const struct fcvm_store *store, struct size size, const char *option,
		const struct fcvm_list *cgroups, struct fcvm_runner *runner)
{
	FCVM_AUTO_CLOSE int home =
		fcvm_store_open_object(store, FCVM_STORE_SERVERS, pool_name_of(size).text);
	FCVM_AUTO_CLAIM struct fcvm_claim claim = FCVM_CLAIM_INIT;
	const struct fcvm_chain chain = {
		.source_fd = -1, .streams = (int[]){ -1, -1, -1 }, .claim = &claim, .pool_fd = home
	};
	struct fcvm_error why;

	if (home < 0) {
		cli_log("there is no pool %s", pool_name_of(size).text);
		return false;
	}
	fcvm_list_add(&claim.options, option);
	fcvm_claim_list_settings(environ, false, &claim.settings);
	int r = fcvm_runner_start(runner, &chain, &why);
	if (r == 0)
		r = take_processes(runner->process.pidfd, cgroups, &why)
			    ?: wiring_take_tap(runner->process.pidfd, &why);
	if (r == 0)
		return true;
	cli_log("the pool gave no VM: %s", why.message);
	fcvm_runner_end(runner, store);
	fcvm_runner_close(runner);
	return false;
}
