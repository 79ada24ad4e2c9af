#include "workload.h"

#include <string.h>

#include "cli/terminal.h"
#include "core/variables.h"
#include "health_check.h"
#include "secrets.h"
#include "spec/container.h"
#include "spec/process.h"

static int apply_spec(struct workload *workload, const struct fcvm_spec *spec,
		      struct fcvm_error *err)
{
	const struct fcvm_process_spec *given = &spec->process;
	struct fcvm_process *process = &workload->process;
	bool had_no_input = spec->launch.vm_fd >= 0 && !(process->flags & FCVM_PROCESS_STDIN);

	int r = fcvm_process_apply(given, process, err);
	if (r < 0)
		return r;
	/* A VM keeps its settings, so the -i of a later start only attaches to what is there. */
	if (had_no_input)
		process->flags &= ~(uint64_t)FCVM_PROCESS_STDIN;
	workload->is_attached = !spec->launch.is_detached && !spec->launch.only_creates;
	workload->takes_input = workload->is_attached && given->is_interactive && !had_no_input;
	bool has_our_input = workload->takes_input && spec->launch.input_fd == STDIN_FILENO;

	workload->takes_terminal =
		has_our_input && cli_terminal_is_wanted(process) && isatty(STDIN_FILENO);
	return cli_terminal_offer(process, has_our_input && given->has_terminal, err);
}

/* Docker's rules: an entrypoint that the user gives drops the image's command too. */
static void choose_command(const struct fcvm_spec *spec, const cJSON *defaults,
			   struct workload *workload)
{
	const char *entrypoint = spec->container.entrypoint;
	struct fcvm_list *argv = &workload->process.argv;

	if (!entrypoint)
		fcvm_json_strings(defaults, "Entrypoint", argv);
	if (argv->count == 1 && !argv->items[0][0])
		fcvm_list_free(argv);
	if (entrypoint && *entrypoint)
		fcvm_list_add(argv, entrypoint);
	workload->entrypoint_length = argv->count;
	if (!entrypoint && spec->process.command.count == 0)
		fcvm_json_strings(defaults, "Cmd", argv);
	fcvm_list_extend(argv, &spec->process.command);
}

static char *copy_if_set(const char *text)
{
	return *text ? strdup(text) : NULL;
}

static void take_defaults(const cJSON *defaults, struct fcvm_process *process)
{
	FCVM_AUTO_LIST struct fcvm_list env = { 0 };

	fcvm_json_strings(defaults, "Env", &env);
	fcvm_env_merge(&process->env, &env);
	process->user = copy_if_set(fcvm_json_text(defaults, "User"));
	process->directory = copy_if_set(fcvm_json_text(defaults, "WorkingDir"));
}

static void describe(const struct fcvm_process *process, cJSON *config)
{
	fcvm_json_set_strings(config, "command", &process->argv);
	fcvm_json_set_text(config, "user", process->user ?: "");
	fcvm_json_set_text(config, "workdir", process->directory ?: "/");
	fcvm_json_set_flag(config, "tty", process->flags & FCVM_PROCESS_TERMINAL);
	fcvm_json_set_flag(config, "interactive", process->flags & FCVM_PROCESS_STDIN);
}

/* The reverse, for the last two. `config` is empty unless the VM has a source. */
static void inherit_streams(const cJSON *config, struct fcvm_process *process)
{
	if (fcvm_json_flag(config, "tty"))
		process->flags |= FCVM_PROCESS_TERMINAL;
	if (fcvm_json_flag(config, "interactive"))
		process->flags |= FCVM_PROCESS_STDIN;
}

/* On the full base Podman has made the container before the agent hears of these. */
static int shape_container(const struct fcvm_spec *spec, struct fcvm_container_order *order,
			   struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	int r = fcvm_container_apply(&spec->container, order, err);
	if (r < 0 || !spec->machine.has_base)
		return r;
	struct fcvm_container_order for_podman = *order;

	for_podman.sysctls = for_podman.groups = (struct fcvm_list){ 0 };
	fcvm_container_order_encode(&for_podman, &fields);
	if (fields.length == 0)
		return 0;
	return fcvm_fail(err, -ENOTSUP,
			 "on the full base Podman makes the container, which rules out --cap-add, "
			 "--cap-drop, --device, --ipc none, --oom-score-adj, --read-only, "
			 "--security-opt, --shm-size and --ulimit");
}

int workload_from_image(struct workload *workload, const struct fcvm_spec *spec,
			const struct origin *origin, cJSON *config, struct fcvm_error *err)
{
	struct fcvm_process *process = &workload->process;
	const cJSON *defaults = fcvm_image_defaults(&origin->image);

	choose_command(spec, defaults, workload);
	if (process->argv.count == 0)
		return fcvm_fail(err, -EINVAL, "image %s has no command; give one after its name",
				 fcvm_json_text(config, "image"));
	take_defaults(defaults, process);
	inherit_streams(config, process);
	if (spec->container.is_privileged)
		process->flags |= FCVM_PROCESS_PRIVILEGED;
	if (spec->container.has_init)
		process->flags |= FCVM_PROCESS_UNDER_INIT;

	int r = apply_spec(workload, spec, err) ?: shape_container(spec, &process->container, err);
	if (r == 0)
		r = health_check_choose(&spec->container.health, defaults, config,
					&workload->health_check, err);
	if (r < 0)
		return r;
	workload->has_health_check = workload->health_check.length > 0;
	if (spec->launch.wants_startup_snapshot && !workload->has_health_check)
		return fcvm_fail(
			err, -EINVAL,
			"--startup-snapshot needs --health-check, --health-cmd or an image "
			"with a HEALTHCHECK, to know when the workload is up");
	describe(process, config);
	return 0;
}

/* Listings show the kernel's arguments as its command. */
int workload_of_bare_machine(struct workload *workload, const struct fcvm_spec *spec, cJSON *config,
			     struct fcvm_error *err)
{
	fcvm_list_add(&workload->process.argv, spec->machine.kernel_arguments ?: "");
	inherit_streams(config, &workload->process);
	int r = apply_spec(workload, spec, err);

	describe(&workload->process, config);
	return r;
}

static const char *find_obstacle_to_pod(const struct origin *origin,
					const struct fcvm_machine *machine)
{
	if (machine->is_bare)
		return "it is from `fcvm boot`, and has no container";
	if (fcvm_json_number(origin->snapshot.record, "link_version") <
	    FCVM_LINK_VERSION_WITH_ADOPTION)
		return "its agent is from an older fcvm; take it again of a new VM";
	if (secrets_exist(fcvm_json_get(origin_config(origin), "network")))
		return "it was taken with --secret, and a pod has its engine's network";
	if (machine->has_base)
		return "its container is Podman's; take it again without --base full";
	return machine->has_nic
		       ? NULL
		       : "it has no network card; take it again on a host with /dev/net/tun";
}

/* The source's will be a container's, so an idle command beside that keeps the VM open. */
int workload_of_pod(struct workload *workload, const struct origin *origin,
		    const struct fcvm_machine *machine, struct fcvm_error *err)
{
	const char *obstacle = find_obstacle_to_pod(origin, machine);

	if (obstacle)
		return fcvm_fail(err, -ENOTSUP, "%s cannot be a pod: %s", origin->title, obstacle);
	fcvm_list_add(&workload->process.argv, "idle");
	workload->process.flags = FCVM_PROCESS_IN_VM;
	return 0;
}

int workload_of_source(struct workload *workload, const struct fcvm_spec *spec,
		       const struct origin *origin, struct fcvm_error *err)
{
	const cJSON *config = origin_config(origin);
	bool has_command = spec->process.command.count > 0,
	     has_terminal = fcvm_json_flag(config, "tty");

	/* With no command, the process is the workload, which has a terminal or not already. */
	if (!has_command && !has_terminal && spec->process.has_terminal)
		return fcvm_fail(err, -EINVAL, "the workload of %s has no terminal; drop -t",
				 origin->title);
	fcvm_list_extend(&workload->process.argv, &spec->process.command);
	workload->has_health_check = health_check_is_recorded(config);
	if (!has_command)
		inherit_streams(config, &workload->process);
	return apply_spec(workload, spec, err);
}

void workload_make_idle(struct workload *workload)
{
	struct fcvm_container_order *container = &workload->process.container;
	uint64_t kept_flags = container->flags & FCVM_CONTAINER_READ_ONLY;

	/* A setting that keeps the workload from starting must not keep its files out of reach. */
	fcvm_container_order_free(container);
	container->flags = kept_flags;
	workload->process.flags &= FCVM_PROCESS_PRIVILEGED | FCVM_PROCESS_IN_VM;
	workload->process.flags |= FCVM_PROCESS_IDLE;
	workload->has_health_check = false;
	fcvm_buffer_free(&workload->health_check);
}

int workload_encode(struct workload *workload, const struct fcvm_spec *spec, struct fcvm_error *err)
{
	const struct fcvm_process hook = { spec->container.on_restore,
					   .authority = workload->process.authority };

	workload->process.flags |= FCVM_PROCESS_ENDS_VM;
	int r = fcvm_process_encode(&workload->process, &workload->start, err);

	/* In a pod, fcvm-oci runs it when the container starts. */
	return r == 0 && hook.argv.count > 0 && !spec->launch.is_pod
		       ? fcvm_process_encode(&hook, &workload->on_restore, err)
		       : r;
}

void workload_free(struct workload *workload)
{
	fcvm_process_free(&workload->process);
	fcvm_buffer_free(&workload->start);
	fcvm_buffer_free(&workload->on_restore);
	fcvm_buffer_free(&workload->health_check);
}
