/*
 * Making a container. The stand-in does most of it, as it alone enters the container's namespace
 * and cgroup. The command stays outside to run the hooks.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cgroup.h"
#include "cli/process.h"
#include "cli/report.h"
#include "commands.h"
#include "core/clock.h"
#include "core/io.h"
#include "hooks.h"
#include "pod.h"
#include "shares.h"
#include "size.h"
#include "stand_in.h"
#include "text/format.h"

#define CRI_TYPE "io.kubernetes.cri.container-type"
#define VM_EXIT_LIMIT_MS 30000

static const char *bundle = ".", *pid_path, *console_socket;
static int64_t preserved_count;
static bool is_ignored;

struct creation {
	struct container container;
	struct config config;
	int bundle;
	int command; /* the socket to it */

	struct stand_in stand_in;
	struct fcvm_list cgroups;
	struct oom_switch oom_switch;
	struct fcvm_runner runner; /* if the container is its VM's owner */
	struct shares shares;
};

static bool is_cri(const struct config *config, const char *type)
{
	return strcmp(fcvm_json_text(config->annotations, CRI_TYPE), type) == 0;
}

/*
 * The kubelet prefers the figures of a cgroup that has a container's id for a name to those of the
 * runtime, and they would be the stand-in's.
 */
static int enter_own_cgroup(struct creation *creation, struct fcvm_error *err)
{
	const struct config *config = &creation->config;
	char name[32];

	snprintf(name, sizeof(name), "fcvm-%.24s", creation->container.id);
	FCVM_AUTO_CLOSE int holder =
		cgroup_make(config->cgroup_path, is_cri(config, "container") ? name : NULL,
			    global_options.uses_systemd, &creation->cgroups, err);
	struct fcvm_error ignored;

	fcvm_json_set_strings(creation->container.record, "cgroups", &creation->cgroups);
	int r = container_save(&creation->container, holder < 0 ? &ignored : err);

	if (holder < 0 || r < 0)
		return holder < 0 ? holder : r;
	creation->oom_switch = cgroup_open_oom_switch(&creation->cgroups);
	return cgroup_enter(&creation->cgroups, err);
}

/* An engine's own score, or a sandbox's, would keep the host from ever killing a VM for memory. */
static void take_oom_score(const struct config *config)
{
	char score[32];

	snprintf(score, sizeof(score), "%" PRId64,
		 is_cri(config, "sandbox") ? 0 : config->process.order.container.oom_score_adj);
	fcvm_write_setting(AT_FDCWD, "/proc/self/oom_score_adj", score);
}

/* The servers of a container that joins go into the owner's cgroup, as they may outlive it. */
static int find_vm(struct creation *creation, struct fcvm_error *err)
{
	AUTO_CONTAINER struct container owner = CONTAINER_INIT;
	FCVM_AUTO_LIST struct fcvm_list owners_cgroups = { 0 };
	struct container *container = &creation->container;
	const struct config *config = &creation->config;

	int r = pod_enter_network(container, config, &owner, err);
	if (r < 0)
		return r;
	if (owner.fd >= 0) {
		fcvm_json_strings(owner.record, "cgroups", &owners_cgroups);
		return pod_join(container, &owner, err) ?: cgroup_enter(&owners_cgroups, err);
	}
	take_oom_score(config);
	r = enter_own_cgroup(creation, err)
		    ?: cgroup_place(&creation->cgroups, &config->resources, err);
	return r ?: pod_start(container, config, &creation->cgroups, &creation->runner, err);
}

static int make_in_guest(struct creation *creation, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	struct container *container = &creation->container;
	struct config *config = &creation->config;

	int r = pod_name_namespaces(container, config, &fields, err)
			?: shares_open(&creation->shares, container, config, creation->bundle, err);
	if (r == 0 && pod_is_owned_by(container)) {
		config->process.order.flags |= FCVM_PROCESS_ENDS_VM;
	} else if (r == 0) {
		take_oom_score(config);
		r = enter_own_cgroup(creation, err);
	}
	if (r == 0)
		r = config_encode(config, container->id, &fields, err)
			    ?: container_connect(container, &creation->stand_in.control, err);
	if (r == 0 && (r = stand_in_start(&creation->stand_in, &fields, err)) < 0)
		shares_explain_failure(&creation->shares, err);
	return r;
}

/* The hooks and the seccomp profile take their time while the VM starts. */
static int make_container(struct creation *creation, struct fcvm_error *err)
{
	struct container *container = &creation->container;
	struct config *config = &creation->config;

	fcvm_close_strays((int[]){ container->fd, creation->bundle, creation->command }, 3);
	cli_allow_many_files();
	fcvm_json_set_number(container->record, "pid", getpid());

	int r = container_save(container, err)
			?: stand_in_prepare(&creation->stand_in, &config->process, console_socket,
					    err);
	if (r == 0)
		r = find_vm(creation, err)
			    ?: pod_check_resources(container, &config->resources, err);
	if (r == 0)
		r = stand_in_tell(creation->command, 0, err) ?: config_compile_seccomp(config, err);
	if (r == 0 && pod_is_owned_by(container))
		r = pod_await(container, &creation->runner, err);
	if (r == 0)
		r = stand_in_hear(creation->command, err) ?: make_in_guest(creation, err);
	return r;
}

static struct fcvm_exit supervise(struct creation *creation)
{
	const struct fcvm_subprocess *runner = &creation->runner.process;

	fcvm_close(&creation->command);
	fcvm_close(&creation->bundle);
	config_free(&creation->config);
	malloc_trim(0);

	struct fcvm_exit exit = stand_in_wait(&creation->stand_in, creation->shares.root_server);

	if (exit.out_of_memory)
		return exit;
	const struct fcvm_error heard = exit.error;

	if (runner->pidfd >= 0 && heard.message[0])
		fcvm_subprocess_last_words(runner, heard.message, &exit.error);
	else if (!exit.error.message[0] && exit.status == FCVM_EXIT_SIGNALLED + SIGKILL)
		shares_explain_failure(&creation->shares, &exit.error);
	if (exit.error.message[0])
		cli_report("%s", exit.error.message);
	return exit;
}

static _Noreturn void be_stand_in(struct creation *creation)
{
	struct fcvm_exit exit = { FCVM_EXIT_FAILURE };
	struct fcvm_runner *runner = &creation->runner;

	if (stand_in_tell(creation->command, make_container(creation, &exit.error), &exit.error) ==
	    0)
		exit = supervise(creation);
	fcvm_control_close(&creation->stand_in.control);
	if (runner->process.pidfd >= 0) {
		fcvm_runner_dismiss(runner);
		fcvm_wait_fd(runner->process.pidfd, POLLIN, fcvm_now_ms() + VM_EXIT_LIMIT_MS);
	}
	shares_close(&creation->shares);
	if (exit.out_of_memory)
		cgroup_run_out_of_memory(creation->oom_switch);
	_exit(exit.status);
}

static int read_bundle(struct creation *creation, struct fcvm_error *err)
{
	struct config *config = &creation->config;
	cJSON *json = NULL;

	creation->bundle = fcvm_open_dir(AT_FDCWD, bundle);
	if (creation->bundle < 0)
		return fcvm_fail_code(err, creation->bundle, "open the bundle %s", bundle);
	int r = reader_load(creation->bundle, "config.json", &json, err)
			?: config_read(json, config, err);
	if (r == 0)
		r = size_check_annotations(config, err)
			    ?: shares_check(config, creation->bundle, err);
	if (r == 0 && process_has_terminal(&config->process) != !!console_socket)
		return fcvm_fail(err, -EINVAL, "a terminal and --console-socket go together");
	return r;
}

static void copy_member(const cJSON *json, const char *key, cJSON *record)
{
	if (cJSON_IsObject(fcvm_json_get(json, key)))
		fcvm_json_set(record, key, cJSON_Duplicate(fcvm_json_get(json, key), true));
}

static void note_path(int bundle_fd, const char *path, const char *key, cJSON *record)
{
	FCVM_AUTO_CLOSE int fd = openat(bundle_fd, path, O_PATH | O_CLOEXEC);
	FCVM_AUTO_FREE char *whole = realpath(fcvm_fd_path(fd).text, NULL);

	fcvm_json_set_text(record, key, whole);
}

static void describe(const struct creation *creation)
{
	const struct config *config = &creation->config;
	cJSON *record = creation->container.record;

	note_path(creation->bundle, ".", "bundle", record);
	note_path(creation->bundle, config->mounts[0].host_path, "rootfs", record);
	fcvm_json_set_text(record, "created", fcvm_format_now().text);
	copy_member(config->json, "annotations", record);
	copy_member(config->json, "hooks", record);
	copy_member(config->json, "process", record);
}

static int accompany(struct creation *creation, pid_t stand_in, struct fcvm_error *err)
{
	const struct container *container = &creation->container;
	int r = stand_in_hear(creation->command, err);

	fcvm_json_set_number(container->record, "pid", stand_in);
	if (r == 0)
		r = hooks_run(container, "prestart", STATUS_CREATING, err)
			    ?: hooks_run(container, "createRuntime", STATUS_CREATING, err);
	if (r < 0)
		return r;
	/* If it has failed meanwhile, its reason is waiting. */
	stand_in_tell(creation->command, 0, err);
	r = stand_in_hear(creation->command, err) ?: stand_in_write_pid(pid_path, stand_in, err);
	if (r == 0 && (r = container_set_mark(container, CONTAINER_CREATED, true)) < 0)
		return fcvm_fail_code(err, r, "note that it is created");
	return r;
}

static int create(char **operands, struct fcvm_error *err)
{
	struct creation creation = { CONTAINER_INIT,
				     .bundle = -1,
				     .command = -1,
				     .stand_in = STAND_IN_INIT,
				     .oom_switch = { -1, -1 },
				     .runner = FCVM_RUNNER_INIT,
				     .shares = SHARES_INIT };
	struct fcvm_error later;

	int r = read_bundle(&creation, err);
	if (r == 0)
		r = container_make(global_options.root, operands[0], &creation.container, err);
	if (r < 0) {
		config_free(&creation.config);
		return r;
	}
	describe(&creation);
	pid_t pid = stand_in_fork(&creation.command, err);

	if (pid == 0)
		be_stand_in(&creation);
	r = pid < 0 ? pid : accompany(&creation, pid, err);
	fcvm_close(&creation.command);
	container_close(&creation.container);
	config_free(&creation.config);
	if (r < 0 && destroy_container(operands[0], &later) < 0)
		warn(&later);
	return r;
}

static const struct fcvm_option options[] = {
	{ "bundle", "DIR", "where config.json is (default: here)", fcvm_as_text, &bundle },
	{ "pid-file", "FILE", "write the stand-in's process id here", fcvm_as_text, &pid_path },
	{ "console-socket", "PATH", "send the terminal's master here", fcvm_as_text,
	  &console_socket },
	{ "preserve-fds", "0", "no descriptor can be passed into a VM", fcvm_as_number,
	  &preserved_count, 0, 0 },
	{ "no-pivot", NULL, "means nothing in a VM", fcvm_as_flag, &is_ignored },
	{ "no-new-keyring", NULL, "the same", fcvm_as_flag, &is_ignored },
	{ 0 },
};

const struct cli_command create_command = {
	"create", "ID", "Make a container, which waits for start.", options, 1, 1, create,
};
