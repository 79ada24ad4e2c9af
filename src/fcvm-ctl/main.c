/* fcvm-ctl: talks to running VMs and to the store. */
#include "commands.h"

static struct fcvm_store store = FCVM_STORE_INIT;

int open_store(const struct fcvm_store **ret_store, struct fcvm_error *err)
{
	int r = store.fd >= 0 ? 0 : fcvm_store_open(&store, err);

	if (r < 0)
		fcvm_store_close(&store);
	*ret_store = &store;
	return r;
}

int open_vm(const char *name, int64_t pid, struct fcvm_vmdir *vm, struct fcvm_error *err)
{
	const struct fcvm_store *opened;

	if (!name == !pid)
		return fcvm_fail(err, -EINVAL, "name one VM, or give its --pid; see --help");
	int r = open_store(&opened, err);
	if (r < 0)
		return r;
	return name ? fcvm_vmdir_open(opened, name, vm, err)
		    : fcvm_vmdir_open_by_pid(opened, (pid_t)pid, vm, err);
}

int main(int argc, char **argv)
{
	static const struct cli_command *const commands[] = {
		&exec_command,
		&attach_command,
		&list_command,
		&inspect_command,
		&logs_command,
		&stats_command,
		&port_command,
		&top_command,
		&events_command,
		&rename_command,
		&update_command,
		&start_command,
		&restart_command,
		&pause_command,
		&unpause_command,
		&suspend_command,
		&stop_command,
		&kill_command,
		&wait_command,
		&remove_command,
		&fork_command,
		&snapshot_create_command,
		&snapshot_list_command,
		&snapshot_remove_command,
		&snapshot_verify_command,
		&snapshot_export_command,
		&snapshot_import_command,
		&volume_create_command,
		&volume_list_command,
		&volume_remove_command,
		&volume_prune_command,
		&network_create_command,
		&network_list_command,
		&network_remove_command,
		&network_prune_command,
		&network_fork_command,
		&container_prune_command,
		&system_prune_command,
		&system_df_command,
		&info_command,
		&has_image_command,
		&config_command,
		NULL,
	};

	(void)argc;
	return cli_main("fcvm-ctl", commands, argv);
}
