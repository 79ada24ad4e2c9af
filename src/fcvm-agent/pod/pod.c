#include "pod/pod.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>

#include "core/clock.h"
#include "core/io.h"
#include "devices.h"
#include "modules.h"
#include "pod/adoption.h"
#include "pod/inspection.h"

struct pod_container *pod_find(const struct pod *pod, struct fcvm_bytes fields, uint16_t tag,
			       struct fcvm_error *err)
{
	char id[FCVM_CONTAINER_ID_SIZE];

	fcvm_get_text(fields, tag, id, sizeof(id));
	for (struct pod_container *container = pod->first; container; container = container->next)
		if (container->first_pid > 0 && strcmp(container->id, id) == 0)
			return container;
	fcvm_error_set(err, "container not running: %s", id);
	return NULL;
}

/* The agent has loosened these for `fcvm run`. An engine that wants that says so. */
static int prepare_guest(struct pod *pod, struct fcvm_error *err)
{
	fcvm_write_setting(AT_FDCWD, "/proc/sys/net/ipv4/ip_unprivileged_port_start", "1024");
	fcvm_write_setting(AT_FDCWD, "/proc/sys/net/ipv4/ping_group_range", "1 0");
	modules_offer_spare();
	int r = cgroup_create(&pod->cgroup, "/sys/fs/cgroup", "pod", err);

	/* A container that is started again gets the room that a snapshot's workload has now. */
	if (r == 0 && !(pod->workload->process.flags & FCVM_PROCESS_IDLE))
		cgroup_match_memory(&pod->cgroup, pod->workload->cgroup);
	return r ?: cgroup_divide(&pod->cgroup, err);
}

/* It is made here, since the agent opens the container's terminals. */
static int make_terminals(void)
{
	static const char *const settings[][2] = {
		{ "source", "devpts" }, { "ptmxmode", "0666" }, { "mode", "0620" }, { "gid", "5" }
	};
	FCVM_AUTO_CLOSE int context = fsopen("devpts", FSOPEN_CLOEXEC);

	for (size_t i = 0; i < FCVM_COUNT(settings); i++)
		if (fsconfig(context, FSCONFIG_SET_STRING, settings[i][0], settings[i][1], 0) < 0)
			return -1;
	return fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0)
		       ?: fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC);
}

/* Returns a pidfd that stays the owner's, or -1. */
static int find_owner(const struct pod *pod, struct fcvm_bytes fields, uint16_t tag,
		      struct fcvm_error *err)
{
	char id[FCVM_CONTAINER_ID_SIZE];

	fcvm_get_text(fields, tag, id, sizeof(id));
	if (strcmp(id, FCVM_POD_WORKLOAD) == 0)
		return pod_check_adoptable(pod, err) < 0 ? -1 : pod->workload->pidfd;
	const struct pod_container *owner = pod_find(pod, fields, tag, err);

	return owner ? owner->pidfd : -1;
}

/* A namespace is new unless a field names the container that has it. */
static int choose_namespaces(const struct pod *pod, struct pod_launch *launch,
			     struct fcvm_error *err)
{
	const struct {
		uint16_t tag;
		uint64_t flag;
		int *owner;
	} kinds[] = {
		{ FCVM_FIELD_PID_NAMESPACE, CLONE_NEWPID, &launch->pid_owner },
		{ FCVM_FIELD_IPC_NAMESPACE, CLONE_NEWIPC, &launch->ipc_owner },
		{ FCVM_FIELD_UTS_NAMESPACE, CLONE_NEWUTS, &launch->uts_owner },
	};

	for (size_t i = 0; i < FCVM_COUNT(kinds); i++) {
		bool is_new = !fcvm_get_bytes(launch->fields, kinds[i].tag).data;

		*kinds[i].owner = is_new ? -1 : find_owner(pod, launch->fields, kinds[i].tag, err);
		if (!is_new && *kinds[i].owner < 0)
			return fcvm_fail_within(err, -ESRCH, "join a namespace");
		launch->new_namespaces |= is_new ? kinds[i].flag : 0;
	}
	return 0;
}

/* From here on pod_watch() clears it away, unless it gets a first process. */
static struct pod_container *add_container(struct pod *pod, struct fcvm_bytes fields,
					   struct fcvm_error *err)
{
	FCVM_AUTO_FREE struct pod_container *container = malloc(sizeof(*container));

	if (!container) {
		fcvm_error_set(err, "out of memory");
		return NULL;
	}
	*container = (struct pod_container){ pod->first,
					     .cgroup = &container->own_cgroup,
					     .own_cgroup = { -1, -1, -1, -1 },
					     .pidfd = -1,
					     .gate = -1,
					     .terminals = -1 };
	fcvm_get_text(fields, FCVM_FIELD_CONTAINER, container->id, sizeof(container->id));
	snprintf(container->cgroup_name, sizeof(container->cgroup_name), "%u", ++pod->made_count);
	fcvm_buffer_append(&container->start, fields.data, fields.length);
	if ((container->start.failed ? fcvm_fail_memory(err)
				     : shares_take(&pod->shares, fields, err)) < 0) {
		fcvm_buffer_free(&container->start);
		return NULL;
	}
	return pod->first = FCVM_TAKE(container);
}

static int limit(const struct cgroup *cgroup, const struct fcvm_process *process,
		 struct fcvm_error *err)
{
	int r = cgroup_configure(cgroup, &process->container.cgroup_settings, err);

	if (r < 0 || (process->flags & FCVM_PROCESS_PRIVILEGED))
		return r;
	return devices_filter(cgroup, process->container.flags, err);
}

static int make_container(struct pod *pod, struct fcvm_process *process, struct fcvm_bytes fields,
			  struct spawned *ret, struct fcvm_error *err)
{
	struct pod_launch entry = { fields, CLONE_NEWNS };
	int gate[2];

	int r = pod->made_count == 0 ? prepare_guest(pod, err) : 0;
	if (r == 0)
		r = choose_namespaces(pod, &entry, err);
	if (r < 0)
		return r;
	struct pod_container *container = add_container(pod, fields, err);

	if (!container)
		return -EIO;
	r = cgroup_make(container->cgroup, pod->cgroup.fd, container->cgroup_name, err)
		    ?: limit(container->cgroup, process, err);
	if (r < 0)
		return r;
	entry.terminals = container->terminals = make_terminals();
	if (entry.terminals < 0 || pipe2(gate, O_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "prepare the container");
	entry.gate = gate[0];
	container->gate = gate[1];

	struct launch launch = { process, LAUNCH_IN_POD, container->cgroup, &process->container,
				 .pod = &entry };

	r = spawn_process(&launch, ret, &container->pidfd, err);
	close(gate[0]);
	container->first_pid = r == 0 ? ret->pid : 0;
	return r;
}

/* Of the container's settings, only its seccomp profile is not among an exec's own. */
static int join_container(const struct pod *pod, struct fcvm_process *process,
			  struct fcvm_bytes fields, struct spawned *ret, struct fcvm_error *err)
{
	const struct pod_container *container = pod_find(pod, fields, FCVM_FIELD_CONTAINER, err);

	if (!container)
		return -ESRCH;
	if (container->is_adopted && container->gate >= 0)
		return fcvm_fail(err, -EAGAIN,
				 "nothing can run in a snapshot's container before its start");
	const int first = container->pidfd;
	const struct pod_launch entry = {
		fields, 0, first, first, first, container->terminals, -1
	};
	struct launch launch = { process, LAUNCH_IN_POD, container->cgroup, &process->container,
				 .pod = &entry };
	struct fcvm_bytes filter =
		fcvm_get_bytes(fcvm_bytes_of(&container->start), FCVM_FIELD_FILTER);

	fcvm_buffer_append(&process->container.filter, filter.data, filter.length);
	return spawn_process(&launch, ret, NULL, err);
}

int pod_start(struct pod *pod, struct fcvm_process *process, struct fcvm_bytes fields,
	      struct spawned *ret, struct fcvm_error *err)
{
	return process->flags & FCVM_PROCESS_MAKES_CONTAINER
		       ? make_container(pod, process, fields, ret, err)
		       : join_container(pod, process, fields, ret, err);
}

int pod_check_adoptable(const struct pod *pod, struct fcvm_error *err)
{
	if (!workload_has_started(pod->workload) || workload_is_ending(pod->workload))
		return fcvm_fail(err, -ESRCH, "the snapshot's workload has ended");
	if (!pod->workload->cgroup->is_told_to_freeze)
		return fcvm_fail(err, -EALREADY, "the snapshot's workload is running already");
	return 0;
}

int pod_adopt(struct pod *pod, const struct fcvm_process *process, struct fcvm_bytes fields,
	      int *ret_outcome, struct fcvm_error *err)
{
	const struct workload *workload = pod->workload;

	int r = pod_check_adoptable(pod, err) ?: inspection_check_mounts(workload, fields, err);
	if (r == 0 && pod->made_count == 0)
		r = prepare_guest(pod, err);
	if (r < 0)
		return r;
	struct pod_container *container = add_container(pod, fields, err);

	if (!container)
		return -EIO;
	container->pidfd = fcntl(workload->pidfd, F_DUPFD_CLOEXEC, 0);
	container->terminals = fcvm_open_dir(AT_FDCWD, "/dev/pts");
	if (container->pidfd < 0 || container->terminals < 0)
		return fcvm_fail_errno(err, "prepare the container");
	r = limit(workload->cgroup, process, err)
		    ?: adoption_begin(workload, process, fields, ret_outcome, &container->gate,
				      err);
	if (r < 0)
		return r;
	container->cgroup = workload->cgroup;
	container->first_pid = workload->first.pid;
	container->is_adopted = true;
	return 0;
}

struct cgroup *pod_note_exit(struct pod *pod, pid_t pid, bool *was_killed)
{
	struct pod_container *container = pod->first;

	while (container && container->first_pid != pid)
		container = container->next;
	if (!container)
		return NULL;
	container->first_pid = 0;
	*was_killed |= container->was_killed;
	/* In a PID namespace that is not its own, the others would go on. */
	fcvm_write_setting(container->cgroup->fd, "cgroup.kill", "1");
	return container->cgroup;
}

static void free_container(struct pod *pod, struct pod_container *container)
{
	shares_release(&pod->shares, fcvm_bytes_of(&container->start));
	cgroup_remove(&container->own_cgroup, container->cgroup_name);
	fcvm_buffer_free(&container->start);
	fcvm_close(&container->pidfd);
	fcvm_close(&container->gate);
	fcvm_close(&container->terminals);
	free(container);
}

static void report_when_paused(struct pod *pod, struct pod_container *container)
{
	struct fcvm_buffer fields = { 0 };

	if (container->first_pid > 0 && !cgroup_is_frozen(container->cgroup) &&
	    fcvm_now_ms() < container->pause_deadline_ms)
		return;
	fcvm_exit_encode(&(struct fcvm_exit){ 0 }, &fields);
	fcvm_link_send_fields(pod->link, FCVM_FRAME_EXIT, container->pause_channel, &fields);
	container->pause_channel = 0;
}

int64_t pod_watch(struct pod *pod, struct fcvm_loop *loop)
{
	int64_t deadline_ms = FCVM_NEVER;

	for (struct pod_container **slot = &pod->first, *container; (container = *slot);) {
		if (container->pause_channel)
			report_when_paused(pod, container);
		if (container->first_pid == 0 && !cgroup_is_populated(container->cgroup)) {
			*slot = container->next;
			free_container(pod, container);
			continue;
		}
		if (container->pause_channel)
			deadline_ms = MIN(deadline_ms, container->pause_deadline_ms);
		if (container->pause_channel || container->first_pid == 0)
			cgroup_watch(container->cgroup, loop);
		slot = &container->next;
	}
	shares_watch(&pod->shares, loop);
	return deadline_ms;
}
