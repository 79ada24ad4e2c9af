#include "pod.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>

#include "child/program.h"
#include "fcvm-net/namespace.h"
#include "pool.h"
#include "settings.h"
#include "snapshot.h"
#include "store/image.h"
#include "vmm/machine.h"
#include "wiring.h"

#define IMAGE "fcvm:busybox"

int pod_check_host(const struct fcvm_store *store, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_image_close) struct fcvm_image image = { .fd = -1 };

	if (fcvm_image_open(store, IMAGE, &image, err) < 0)
		return fcvm_fail(err, -ENOENT, "the store at %s is not set up; run `fcvm setup`",
				 store->path);
	return namespace_check_tun(err);
}

/* The process whose namespace that is by its path, or 0. */
static int64_t process_in(const char *path)
{
	char *end = NULL;
	const char *digits = fcvm_after_prefix(path, "/proc/");
	int64_t pid = digits ? strtoll(digits, &end, 10) : 0;

	return pid > 0 && fcvm_after_prefix(end, "/ns/") ? pid : 0;
}

/* All that comes to the namespace would go to the VM, and not to the processes that are there. */
static int check_vacant(const char *path, const struct stat *status, struct fcvm_error *err)
{
	struct stat own = { 0 };

	stat("/proc/self/ns/net", &own);
	if (status->st_ino == own.st_ino)
		return fcvm_fail(err, -ENOTSUP, "a VM cannot share the host's network namespace");
	if (process_in(path))
		return fcvm_fail(err, -ENOTSUP,
				 "a VM cannot share the network of a process of the host: %s",
				 path);
	return 0;
}

static int note_network(struct container *container, const char *path, struct fcvm_error *err)
{
	struct stat status;

	if (stat("/proc/self/ns/net", &status) < 0)
		return fcvm_fail_errno(err, "find its network namespace");
	fcvm_json_set_number(container->record, "network_namespace", (int64_t)status.st_ino);
	fcvm_json_set_text(container->record, "network_path", path);
	return 0;
}

int pod_open_network(const struct container *container, const struct config *config, int *ret_fd,
		     struct container *owner, struct fcvm_error *err)
{
	const char *path = config->namespaces[NAMESPACE_NETWORK];
	struct stat status;

	if (!*path)
		return 0;
	*ret_fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (*ret_fd < 0 || fstat(*ret_fd, &status) < 0)
		return fcvm_fail_errno(err, "open the network namespace %.300s", path);
	if (container_find(container, "network_namespace", (int64_t)status.st_ino, owner))
		return 0;
	return check_vacant(path, &status, err);
}

int pod_enter_network(struct container *container, const struct config *config, int fd, bool has_vm,
		      struct fcvm_error *err)
{
	const char *path = config->namespaces[NAMESPACE_NETWORK];

	if (fd < 0 && unshare(CLONE_NEWNET) < 0)
		return fcvm_fail_errno(err, "make a network namespace");
	if (fd >= 0 && setns(fd, CLONE_NEWNET) < 0)
		return fcvm_fail_errno(err, "enter the network namespace %.300s", path);
	return has_vm ? 0 : note_network(container, path, err);
}

void pod_spell_machine(struct size size, struct fcvm_list *argv)
{
	fcvm_list_add(argv, "--image=" IMAGE);
	fcvm_list_add(argv, "--log-driver=none");
	fcvm_list_printf(argv, "--mem=%" PRId64, size_memory_mib(size));
	fcvm_list_printf(argv, "--cpus=%" PRId64, size.cpus);
}

int pod_spell_runner(struct fcvm_list *argv, struct fcvm_error *err)
{
	static const char *const fixed[] = { "--pod", "--rm", "--http-proxy=false" };

	/* The VMM stays in the container's cgroup, where the engine counts it. */
	if (setenv("FCVM_CGROUP", "none", true) < 0)
		return fcvm_fail_memory(err);
	int r = fcvm_add_companion("fcvm-run", argv, err);
	if (r < 0)
		return r;
	for (size_t i = 0; i < FCVM_COUNT(fixed); i++)
		fcvm_list_add(argv, fixed[i]);
	fcvm_list_printf(argv, "--ready-fd=%d", FCVM_READY_FD);
	return 0;
}

static int start_runner(const struct fcvm_list *argv, struct fcvm_runner *runner,
			struct fcvm_error *err)
{
	if (setenv("FCVM_TAP", POD_TAP, true) < 0 ||
	    setenv("FCVM_UNPRIVILEGED_TAP", POD_TAP, true) < 0)
		return fcvm_fail_memory(err);
	return wiring_add_tap(err)
		       ?: fcvm_runner_start(
				  runner,
				  &(struct fcvm_chain){ argv, environ, -1, (int[]){ -1, -1, -1 } },
				  err);
}

int pod_start(struct container *container, const struct config *config,
	      const struct fcvm_list *cgroups, struct fcvm_runner *runner, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	const cJSON *snapshot = snapshot_of(container);
	char label[FCVM_CONTAINER_ID_SIZE + 32];
	struct size size = size_of_machine(fcvm_json_number(snapshot, "memory_mib"),
					   fcvm_json_number(snapshot, "cpus"));

	int r = snapshot ? 0 : size_choose(config, cgroups, &size, err);
	if (r == 0)
		r = fcvm_store_open(&store, err);
	if (r < 0)
		return r;
	fcvm_json_set_text(container->record, "store", store.path);
	fcvm_json_set_number(container->record, "room_bytes", size.room_bytes);
	fcvm_json_set_number(container->record, "cpus", size.cpus);
	r = pod_check_host(&store, err) ?: container_save(container, err) ?: pod_spell_runner(&argv, err);
	snprintf(label, sizeof(label), "label=fcvm.container=%s", container->id);
	if (r < 0 || (!snapshot && pool_claim(&store, size, label, cgroups, runner)))
		return r;
	if (snapshot)
		fcvm_list_printf(&argv, "--snapshot=%s", fcvm_json_text(snapshot, "tag"));
	else
		pod_spell_machine(size, &argv);
	fcvm_list_printf(&argv, "--%s", label);
	fcvm_chain_name_streams(true, &argv);
	return start_runner(&argv, runner, err);
}

int pod_await(struct container *container, struct fcvm_runner *runner, struct fcvm_error *err)
{
	char path[PATH_MAX];

	if (fcvm_runner_await(runner) != 0) {
		fcvm_subprocess_last_words(&runner->process, "its runner was killed", err);
		return fcvm_fail_within(err, -EIO, "start its VM");
	}
	snprintf(path, sizeof(path), "%s/" FCVM_STORE_VMS "/" FCVM_VM_NAME_PREFIX "%.*s",
		 fcvm_json_text(container->record, "store"), FCVM_SHORT_ID_LENGTH, runner->id);
	return container_join(container, path, err);
}

int pod_join(struct container *container, const struct container *owner, struct fcvm_error *err)
{
	const char *vm_path = fcvm_json_text(owner->record, "vm");

	if (!*vm_path)
		return fcvm_fail(err, -EAGAIN,
				 "container %s, whose network it shares, is still being created",
				 owner->id);
	fcvm_json_set_number(container->record, "room_bytes",
			     fcvm_json_number(owner->record, "room_bytes"));
	fcvm_json_set_number(container->record, "cpus", fcvm_json_number(owner->record, "cpus"));
	if (snapshot_of(owner))
		fcvm_json_set(container->record, "snapshot",
			      cJSON_Duplicate(snapshot_of(owner), true));
	return container_join(container, vm_path, err);
}

int pod_check_resources(const struct container *container, const struct resources *resources,
			struct fcvm_error *err)
{
	int64_t room_bytes = fcvm_json_number(container->record, "room_bytes");

	if (resources->memory_bytes > room_bytes)
		return fcvm_fail(
			err, -ENOTSUP,
			"its VM was sized for %" PRId64 " MiB of memory, and cannot grow; %s",
			room_bytes >> 20,
			snapshot_of(container) ? "take the snapshot of a VM with a higher -m"
					       : "give the pod or its first "
						 "container a higher limit from the start, or "
						 "raise " SETTING_MEMORY " in oci.conf");
	if (!pod_is_owned_by(container) && (*resources->cpus || *resources->nodes))
		return fcvm_fail(err, -ENOTSUP,
				 "one container of a VM cannot have \"cpus\" or \"mems\" of the "
				 "host to itself");
	return 0;
}

/* More than the host has would be no gain under runc either. */
int pod_check_update(const struct container *container, const struct resources *resources,
		     struct fcvm_error *err)
{
	int64_t cpus = fcvm_json_number(container->record, "cpus");

	if (cpus < MIN(get_nprocs(), FCVM_MAX_VCPUS) &&
	    (resources->quota_us - 1) / resources->period_us >= cpus)
		return fcvm_fail(err, -ENOTSUP,
				 "its VM was sized for %" PRId64 " of the CPUs, and cannot grow",
				 cpus);
	return pod_check_resources(container, resources, err);
}

int pod_name_namespaces(const struct container *container, const struct config *config,
			struct fcvm_buffer *fields, struct fcvm_error *err)
{
	static const uint16_t tags[NAMESPACE_KINDS] = {
		[NAMESPACE_PID] = FCVM_FIELD_PID_NAMESPACE,
		[NAMESPACE_IPC] = FCVM_FIELD_IPC_NAMESPACE,
		[NAMESPACE_UTS] = FCVM_FIELD_UTS_NAMESPACE,
	};

	/* A running process cannot move into a sandbox's, so the sandbox joins the workload's. */
	bool joins_workload = snapshot_of(container) && config_has_cri_type(config, "sandbox");

	for (size_t kind = NAMESPACE_PID; kind < NAMESPACE_KINDS; kind++) {
		AUTO_CONTAINER struct container other = CONTAINER_INIT;
		const char *path = config->namespaces[kind];

		if (!*path && joins_workload && kind != NAMESPACE_PID)
			fcvm_put_text(fields, tags[kind], FCVM_POD_WORKLOAD);
		if (!*path)
			continue;
		if (!process_in(path) ||
		    !container_find(container, "pid", process_in(path), &other) ||
		    strcmp(fcvm_json_text(other.record, "vm"),
			   fcvm_json_text(container->record, "vm")) != 0)
			return fcvm_fail(
				err, -ENOTSUP,
				"a VM cannot share the namespace %.300s, which is not that of "
				"a container in the same network",
				path);
		fcvm_put_text(fields, tags[kind], other.id);
	}
	return 0;
}

void pod_clear(const struct container *container)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	const char *store_path = fcvm_json_text(container->record, "store");
	const char *name = basename(fcvm_json_text(container->record, "vm"));
	struct fcvm_error ignored;

	if (!*store_path || fcvm_store_open_at(store_path, &store, &ignored) < 0)
		return;
	if (*name && fcvm_vmdir_open(&store, name, &vm, &ignored) == 0)
		fcvm_vmdir_wait(&vm, &ignored);
	fcvm_vmdir_close(&vm);
	fcvm_vmdir_sweep(&store);
}
