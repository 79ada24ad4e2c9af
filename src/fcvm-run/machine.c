#include "machine.h"

#include <string.h>

#include "cli/report.h"
#include "control/forks.h"
#include "disks.h"
#include "memory_source.h"

#define CONSOLE_LINES 20
#define MAX_CONSOLE_LINES 200

void machine_init(struct machine *machine, const struct plan *plan,
		  const struct fcvm_link_events *events, void *owner)
{
	*machine = (struct machine){
		plan,
		events,
		owner,
		.memory_client = FCVM_MEMORY_CLIENT_INIT,
		.disks.layers_fd = -1,
		.agent = AGENT_INIT,
		.arrival = -1,
		.fork_obstacle = plan->fork_obstacle,
	};
	fcvm_vmm_init(&machine->vmm, &plan->machine, -1, NULL);
}

static int boot(struct machine *machine, struct timeline *timeline, struct fcvm_error *err)
{
	int r = own_disks_hand_over(&machine->disks, machine->plan, &machine->vmm, err);
	if (r < 0)
		return r;
	timeline_step(timeline, "start the VMM");
	timeline_vmm_step(timeline, "start and configure");
	return kernel_boot(&machine->plan->kernel, machine->plan->spec, &machine->vmm,
			   &machine->boot_protocol, err);
}

static int restore(struct machine *machine, struct timeline *timeline, struct fcvm_error *err)
{
	const struct plan *plan = machine->plan;
	const struct fcvm_memory_client *client = &machine->memory_client;
	FCVM_AUTO_CLOSE int file = -1;

	timeline_step(timeline, "find the memory");
	int r = memory_source_open(plan, machine->vmm.dirfd, &machine->memory_client, &file, err)
			?: own_disks_hand_over(&machine->disks, plan, &machine->vmm, err);
	if (r < 0)
		return r;
	struct fcvm_vmm_memory memory = { file, -1, client->fd };

	if (client->fd >= 0 && client->delivery == FCVM_DELIVERY_UFFD)
		memory.handler_dirfd = client->handle;
	else if (client->fd >= 0)
		memory.file = client->handle;
	timeline_step(timeline, "start the VMM");
	timeline_vmm_step(timeline, "start and load the snapshot");
	r = fcvm_vmm_restore(&machine->vmm, &plan->kernel.vmm_command, &plan->origin.snapshot,
			     memory, err);
	if (r < 0 && !machine_has_lost_server(machine, err))
		fcvm_vmm_explain_restore(&machine->vmm, err);
	return r ?: own_disks_restore_names(&machine->disks, machine->vmm.dirfd, err);
}

int machine_start(struct machine *machine, int dirfd, bool stamps_files, struct timeline *timeline,
		  struct fcvm_error *err)
{
	const struct plan *plan = machine->plan;
	struct fcvm_vmm *vmm = &machine->vmm;
	bool boots = plan->origin.kind == ORIGIN_BOOT;

	machine_stop(machine);
	fcvm_vmm_init(vmm, &plan->machine, dirfd, plan->network.tap);
	vmm->rings = &machine->rings;
	/* A host that is slow to boot a guest is slow to start its VMM too. */
	vmm->call_limit_ms = MAX(vmm->call_limit_ms, plan->spec->launch.boot_timeout_ms);
	timeline_step(timeline, "make the disks");
	int r = disks_prepare(plan, dirfd, err)
			?: own_disks_start(&machine->disks, plan, dirfd, err);
	if (r == 0)
		r = agent_open(&machine->agent, vmm, boots, machine->events, machine->owner, err);
	if (r < 0)
		return r;
	cli_log("starting %s with %s", plan->kernel.vmm_command.items[0],
		fcvm_machine_accelerator(&plan->machine));
	r = boots ? boot(machine, timeline, err) : restore(machine, timeline, err);
	if (r < 0)
		return r;
	timeline_vmm_step(timeline, "run the guest");
	timeline_step(timeline, "wait for the agent");
	r = volume_servers_start(&machine->volumes, plan, &machine->agent.link, stamps_files, err);
	if (r < 0)
		return r;
	agent_reconnect(&machine->agent);
	cli_log("%s %s is up", fcvm_machine_vmm(&vmm->machine), vmm->machine.version);
	return 0;
}

void machine_describe(const struct machine *machine, cJSON *config)
{
	const struct fcvm_memory_client *client = &machine->memory_client;
	const char *unserved = machine->vmm.layers.count > 0 ? "file" : "own";

	fcvm_machine_to_json(&machine->vmm.machine, config);
	if (machine->vmm.machine.is_bare && machine->boot_protocol)
		fcvm_json_set_text(config, "boot_protocol", machine->boot_protocol);
	fcvm_json_set_text(config, "started_from", origin_name(&machine->plan->origin));
	fcvm_json_set_text(config, "memory_source",
			   client->fd >= 0 ? fcvm_delivery_name(client->delivery) : unserved);
	fcvm_json_set_text(config, "disk_source",
			   machine->disks.count > 0 && own_disk_is_served(&machine->disks.items[0])
				   ? "layers"
				   : "file");
	fcvm_json_set_text(config, "fork_method",
			   fcvm_forks_can_protect(client) ? FCVM_FORK_BY_PROTECTION
							  : FCVM_FORK_BY_COPY);
	fcvm_json_set(config, "memory_server_pid",
		      client->fd >= 0 ? cJSON_CreateNumber(client->pid) : cJSON_CreateNull());
}

static void on_arrival(void *object, short events)
{
	struct machine *machine = object;

	(void)events;
	machine->arrival_result = fcvm_need_hear(machine->arrival, &machine->arrival_error);
	fcvm_close(&machine->arrival);
}

int machine_await_arrival(struct machine *machine, struct fcvm_error *err)
{
	const struct origin *origin = &machine->plan->origin;

	if (!origin_is_arriving(origin))
		return 1;
	if (machine->arrival_result < 0) {
		*err = machine->arrival_error;
		return origin_blame(origin, machine->arrival_result, err);
	}
	if (machine->arrival < 0)
		machine->arrival = fcvm_need_send(origin->fetcher, &(struct fcvm_need){ 0 }, err);
	if (machine->arrival >= 0)
		return 0;
	return origin_is_arriving(origin) ? origin_blame(origin, machine->arrival, err) : 1;
}

int64_t machine_watch(struct machine *machine, struct fcvm_loop *loop)
{
	struct fcvm_child *process = &machine->vmm.process;
	int64_t deadline_ms = agent_watch(&machine->agent, loop);

	fcvm_loop_watch(loop, &process->messages.fd, POLLIN, fcvm_tail_read, &process->messages);
	fcvm_loop_watch(loop, &process->pidfd, POLLIN, fcvm_loop_set_flag,
			&machine->vmm_has_exited);
	fcvm_loop_watch(loop, &machine->memory_client.fd, POLLIN, fcvm_loop_set_flag,
			&machine->memory_has_failed);
	machine->arrival_result = 0;
	fcvm_loop_watch(loop, &machine->arrival, POLLIN, on_arrival, machine);
	FOR_EACH_SERVED_DISK(disk, &machine->disks)
		own_disk_watch(disk, loop);
	return deadline_ms;
}

bool machine_has_lost_server(struct machine *machine, struct fcvm_error *ret_why)
{
	return own_disks_check(&machine->disks, ret_why) < 0 ||
	       fcvm_memory_client_has_failed(&machine->memory_client, ret_why);
}

int machine_check(struct machine *machine, struct fcvm_error *err)
{
	struct agent *agent = &machine->agent;
	bool vmm_is_gone = machine->vmm_has_exited || machine->vmm.process.pid == 0;

	FOR_EACH_SERVED_DISK(disk, &machine->disks)
		if (disk->has_ended || disk->failure.message[0])
			return own_disk_check(disk, err);
	if (agent->link.failure < 0) {
		*err = agent->link.error;
		return -EIO;
	}
	if (!vmm_is_gone && !machine->memory_has_failed)
		return 0;
	/* A bare machine's end is its workload's. */
	if (agent->bare.vmm && !machine->memory_has_failed) {
		bare_agent_note_end(&agent->bare);
		return 0;
	}
	fcvm_vmm_kill(&machine->vmm, err);
	return -EIO;
}

/* A panic says why in its first line, and the trace that follows may be long. */
void machine_read_console(struct machine *machine, bool wants_all, struct fcvm_list *lines)
{
	FCVM_AUTO_LIST struct fcvm_list kept = { 0 };
	bool is_wanted = wants_all;

	fcvm_tail_lines(&machine->vmm.console, MAX_CONSOLE_LINES, &kept);
	for (size_t i = 0; i < kept.count; i++) {
		is_wanted = is_wanted || kept.count - i <= CONSOLE_LINES ||
			    strstr(kept.items[i], "Kernel panic");
		if (is_wanted)
			fcvm_list_add(lines, kept.items[i]);
	}
}

bool machine_backs_forks(const struct machine *machine)
{
	return fcvm_forks_can_protect(&machine->memory_client);
}

void machine_release_forks(const struct machine *machine)
{
	struct fcvm_error err;

	if (fcvm_forks_save_shared(&machine->memory_client, &err) < 0)
		cli_log("%s", err.message);
}

void machine_stop(struct machine *machine)
{
	/* First, since a VMM cannot end while it waits for one of them. */
	own_disks_close(&machine->disks);
	if (machine->vmm.process.pid > 0) {
		fcvm_child_kill(&machine->vmm.process);
		cli_log("the VMM has ended");
	}
	agent_close(&machine->agent);
	fcvm_vmm_finish(&machine->vmm);
	fcvm_memory_client_close(&machine->memory_client);
	volume_servers_stop(&machine->volumes);
	machine->vmm_has_exited = machine->memory_has_failed = false;
}

void machine_free(struct machine *machine)
{
	fcvm_rings_close(&machine->rings);
	fcvm_close(&machine->arrival);
}
