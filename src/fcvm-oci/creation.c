#include "creation.h"

#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "adoption.h"
#include "cgroup.h"
#include "cli/process.h"
#include "cli/report.h"
#include "commands.h"
#include "core/clock.h"
#include "core/io.h"
#include "mirror.h"
#include "pod.h"
#include "shares.h"
#include "snapshot.h"
#include "stand_in.h"

#define VM_EXIT_LIMIT_MS 30000

struct creation {
	struct creation_order *order;
	int command;

	struct fcvm_list cgroups;
	struct oom_switch oom_switch;
	struct container owner;	   /* of its VM, until it is made, if that is another */
	struct fcvm_runner runner; /* if not */
	struct fcvm_memory_client memory;
	struct shares shares;
	struct stand_in stand_in;
};

static const struct container *owner_of(const struct creation *creation)
{
	return creation->owner.fd >= 0 ? &creation->owner : &creation->order->container;
}

/*
 * The kubelet prefers the figures of a cgroup that has a container's id for a name to those of the
 * runtime, and they would be the stand-in's.
 */
static int enter_own_cgroup(struct creation *creation, struct fcvm_error *err)
{
	const struct config *config = &creation->order->config;
	char name[32];

	snprintf(name, sizeof(name), "fcvm-%.24s", creation->order->container.id);
	FCVM_AUTO_CLOSE int holder = cgroup_make(
		config->cgroup_path, config_has_cri_type(config, "container") ? name : NULL,
		global_options.uses_systemd, &creation->cgroups, err);
	struct fcvm_error ignored;

	fcvm_json_set_strings(creation->order->container.record, "cgroups", &creation->cgroups);
	int r = container_save(&creation->order->container, holder < 0 ? &ignored : err);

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
		 config_has_cri_type(config, "sandbox")
			 ? 0
			 : config->process.order.container.oom_score_adj);
	fcvm_write_setting(AT_FDCWD, "/proc/self/oom_score_adj", score);
}

/* The servers of a container that joins go into the owner's cgroup, as they may outlive it. */
static int find_vm(struct creation *creation, struct fcvm_error *err)
{
	struct container *owner = &creation->owner;
	FCVM_AUTO_CLOSE int network = -1;
	FCVM_AUTO_LIST struct fcvm_list owners_cgroups = { 0 };
	struct container *container = &creation->order->container;
	const struct config *config = &creation->order->config;

	int r = pod_open_network(container, config, &network, owner, err);
	if (r == 0 && owner->fd < 0 && snapshot_is_asked_for(config))
		r = snapshot_fetch(container, config, &creation->memory, err);
	if (r == 0)
		r = pod_enter_network(container, config, network, owner->fd >= 0, err);
	if (r < 0)
		return r;
	if (owner->fd >= 0) {
		fcvm_json_strings(owner->record, "cgroups", &owners_cgroups);
		return pod_join(container, owner, err) ?: cgroup_enter(&owners_cgroups, err);
	}
	take_oom_score(config);
	r = enter_own_cgroup(creation, err)
		    ?: cgroup_place(&creation->cgroups, &config->resources, err);
	return r ?: pod_start(container, config, &creation->cgroups, &creation->runner, err);
}

/* The seccomp profile is compiled while the VM starts. */
static int prepare_host(struct creation *creation, struct fcvm_error *err)
{
	struct container *container = &creation->order->container;
	struct config *config = &creation->order->config;

	fcvm_json_set_number(container->record, "pid", getpid());
	int r = container_save(container, err) ?: find_vm(creation, err);
	if (r == 0)
		r = pod_check_resources(container, &config->resources, err)
			    ?: config_compile_seccomp(config, err);
	if (r == 0 && pod_is_owned_by(container))
		r = pod_await(container, &creation->runner, err);
	fcvm_memory_client_close(&creation->memory);
	if (r == 0)
		r = adoption_prepare(container, owner_of(creation), config, err)
			    ?: shares_open(&creation->shares, container, config,
					   creation->order->bundle, err);
	if (r < 0 || pod_is_owned_by(container))
		return r;
	take_oom_score(config);
	return enter_own_cgroup(creation, err);
}

/* Tools that enter what they take for the container's namespaces must not land in the host's. */
static pid_t fork_stand_in(struct container *container, struct fcvm_error *err)
{
	pid_t pid = unshare(CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS) ?: fork();

	if (pid <= 0)
		return pid < 0 ? fcvm_fail_errno(err, "start its stand-in") : 0;
	fcvm_json_set_number(container->record, "pid", pid);
	return container_save(container, err) ?: pid;
}

static int make_in_guest(struct creation *creation, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	const struct container *container = &creation->order->container;
	struct config *config = &creation->order->config;

	if (pod_is_owned_by(container))
		config->process.order.flags |= FCVM_PROCESS_ENDS_VM;
	int r = pod_name_namespaces(container, config, &fields, err)
			?: config_encode(config, container->id, &fields, err);
	if (r == 0)
		r = container_connect(container, &creation->stand_in.control, err);
	if (r == 0 && (r = stand_in_start(&creation->stand_in, &fields, err)) < 0)
		shares_explain_failure(&creation->shares, err);
	r = adoption_conclude(container, owner_of(creation), config, r, err);
	container_close(&creation->owner);
	return r;
}

static int make_container(struct creation *creation, struct fcvm_error *err)
{
	const struct creation_order *order = creation->order;

	int r = stand_in_prepare(&creation->stand_in, &order->config.process, order->console_socket,
				 err);

	/* The command speaks first, or it would take a failure for the other process's word. */
	r = stand_in_hear(creation->command, r < 0 ? &(struct fcvm_error){ "" } : err) ?: r;
	if (r == 0)
		r = make_in_guest(creation, err)
			    ?: mirror_enter(&order->config, order->bundle, err);
	return r ?: stand_in_confine(err);
}

static void explain_end(const struct creation *creation, struct fcvm_exit *exit)
{
	const struct fcvm_subprocess *runner = &creation->runner.process;
	const struct fcvm_error heard = exit->error;

	if (runner->pidfd >= 0 && heard.message[0])
		fcvm_subprocess_last_words(runner, heard.message, &exit->error);
	else if (!heard.message[0] && exit->status == FCVM_EXIT_SIGNALLED + SIGKILL)
		shares_explain_failure(&creation->shares, &exit->error);
	if (exit->error.message[0])
		cli_report("%s", exit->error.message);
}

static struct fcvm_exit supervise(struct creation *creation)
{
	fcvm_close(&creation->command);
	fcvm_close(&creation->order->bundle);
	config_free(&creation->order->config);
	malloc_trim(0);

	struct fcvm_exit exit = stand_in_wait(&creation->stand_in, creation->shares.root_server);

	if (!exit.out_of_memory)
		explain_end(creation, &exit);
	return exit;
}

/* The engine takes this exit for the container's, and may then count on all being gone. */
static _Noreturn void finish(struct creation *creation, struct fcvm_exit exit)
{
	const struct fcvm_runner *runner = &creation->runner;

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

_Noreturn void creation_run(struct creation_order *order, int command)
{
	struct creation creation = { order,
				     command,
				     .oom_switch = { -1, -1 },
				     .owner = CONTAINER_INIT,
				     .runner = FCVM_RUNNER_INIT,
				     .memory = FCVM_MEMORY_CLIENT_INIT,
				     .shares = SHARES_INIT,
				     .stand_in = STAND_IN_INIT };
	struct fcvm_exit failure = { FCVM_EXIT_FAILURE };
	struct fcvm_error *err = &failure.error;

	fcvm_close_strays((int[]){ order->container.fd, order->bundle, command }, 3);
	cli_allow_many_files();

	pid_t pid = prepare_host(&creation, err) ?: fork_stand_in(&order->container, err);

	if (pid != 0 && stand_in_tell(command, pid, err) > 0)
		_exit(EXIT_SUCCESS);
	if (pid != 0 || stand_in_tell(command, make_container(&creation, err), err) < 0)
		finish(&creation, failure);
	finish(&creation, supervise(&creation));
}
