#include "pod/enter.h"

#include <ctype.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/io.h"
#include "core/variables.h"
#include "pod/files.h"
#include "privileges.h"
#include "sysctls.h"

static bool is_first(const struct launch *launch)
{
	return launch->pod->gate >= 0;
}

/* It may wait for long, and must not keep a share's device or another job's stream open. */
static void close_agents_files(const struct launch *launch, int outcome_fd)
{
	const struct pod_launch *pod = launch->pod;
	const int kept[] = {
		outcome_fd, pod->ipc_owner,	pod->uts_owner,	    pod->terminals,
		pod->gate,  launch->streams[0], launch->streams[1], launch->streams[2]
	};

	fcvm_close_strays(kept, FCVM_COUNT(kept));
}

static int make_container(const struct launch *launch, struct fcvm_error *err)
{
	const struct pod_launch *pod = launch->pod;
	struct fcvm_bytes name = fcvm_get_bytes(pod->fields, FCVM_FIELD_HOSTNAME);

	/* Only now is the process in the cgroup that is to be the namespace's root. */
	if (unshare(CLONE_NEWCGROUP) < 0 ||
	    (pod->ipc_owner >= 0 && setns(pod->ipc_owner, CLONE_NEWIPC) < 0) ||
	    (pod->uts_owner >= 0 && setns(pod->uts_owner, CLONE_NEWUTS) < 0))
		return fcvm_fail_errno(err, "enter its namespaces");
	if (name.length > 0 && sethostname((const char *)name.data, name.length) < 0)
		return fcvm_fail_errno(err, "set its host name");
	return sysctls_write(&launch->container->sysctls, err);
}

/* Before the root changes, since a container need not have /proc. */
static int take_oom_score(struct fcvm_container_order *order, struct fcvm_error *err)
{
	int r = privileges_set_oom_score(order->oom_score_adj, err);

	order->oom_score_adj = 0;
	return r;
}

static int arrive(const struct launch *launch, struct fcvm_error *err)
{
	const int kinds = CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP;

	int r = take_oom_score(&launch->process->container, err);
	if (r < 0)
		return r;
	if (is_first(launch))
		return make_container(launch, err) ?: files_enter(launch, err);
	return setns(launch->pod->ipc_owner, kinds) < 0
		       ? fcvm_fail_errno(err, "enter the container")
		       : 0;
}

/* The engine has chosen all the groups. /etc/passwd gives only the home. */
static int find_account(const struct launch *launch, struct account *account,
			struct fcvm_error *err)
{
	const struct fcvm_list *groups = &launch->container->groups;
	int r = account_look_up(launch->process->user, &(struct fcvm_list){ 0 }, account, err);

	account->group_count = 0;
	for (size_t i = 0; i < groups->count && r == 0; i++)
		r = account_join(account, groups->items[i], "", err);
	return r;
}

static int prepare(const struct launch *launch, struct fcvm_error *err)
{
	struct fcvm_bytes given = fcvm_get_bytes(launch->pod->fields, FCVM_FIELD_CREDENTIALS);
	struct fcvm_process *process = launch->process;
	struct fcvm_credentials credentials;
	struct account account;

	if (given.length != sizeof(credentials))
		return fcvm_fail(err, -EPROTO, "the process has no credentials");
	memcpy(&credentials, given.data, sizeof(credentials));

	int r = find_account(launch, &account, err)
			?: launch_connect_streams(launch, account.uid, err);
	if (r < 0)
		return r;
	if (chdir(process->directory) < 0)
		return fcvm_fail_errno(err, "chdir to %.300s", process->directory);
	fcvm_env_default(&process->env, "HOME", account.home);
	if (process->env.failed)
		return fcvm_fail_memory(err);
	return privileges_bound(credentials.bounding, err)
		       ?: privileges_become(&account, launch->container, &credentials, err);
}

static int check_program(const char *path, char *const *argv, char *const *env)
{
	struct stat status;

	(void)argv, (void)env;
	if (stat(path, &status) < 0)
		return -1;
	errno = EACCES;
	return S_ISREG(status.st_mode) ? eaccess(path, X_OK) : -1;
}

/* Engines choose their own exit status by these words, in this case. */
static int blame_command(const char *command, int code, struct fcvm_error *err)
{
	const char *cause = code == -ENOENT && !strchr(command, '/')
				    ? "executable file not found in $PATH"
				    : strerror(-code);

	fcvm_error_set(err, "exec: \"%.300s\": %c%s", command, tolower(cause[0]), cause + 1);
	return code == -ENOENT ? FCVM_EXIT_NOT_FOUND : FCVM_EXIT_CANNOT_RUN;
}

/* Returns only if the command cannot be run, with the status for that. */
static int try_launch(const struct launch *launch, int *outcome_fd, struct fcvm_error *err)
{
	const struct fcvm_process *process = launch->process;
	sigset_t none;
	char byte;

	if (arrive(launch, err) < 0 || prepare(launch, err) < 0)
		return FCVM_EXIT_FAILURE;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);

	int r = is_first(launch) ? launch_search(process, check_program) : 0;

	if (r == 0 && is_first(launch)) {
		fcvm_close(outcome_fd);
		if (read(launch->pod->gate, &byte, 1) != 1)
			_exit(FCVM_EXIT_FAILURE);
	}
	return blame_command(process->argv.items[0], r ?: launch_search(process, execve), err);
}

_Noreturn void pod_enter(struct launch *launch, int outcome_fd)
{
	struct fcvm_error err = { "" };

	close_agents_files(launch, outcome_fd);
	int status = try_launch(launch, &outcome_fd, &err);

	if (outcome_fd >= 0)
		fcvm_write_all(outcome_fd, &err, sizeof(err));
	else
		dprintf(STDERR_FILENO, "%s\n", err.message);
	_exit(status);
}
