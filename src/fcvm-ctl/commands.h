#pragma once

#include "cli/command.h"
#include "store/vmdir.h"

extern const struct cli_command exec_command, attach_command, fork_command;
extern const struct cli_command start_command, restart_command;
extern const struct cli_command pause_command, unpause_command, suspend_command;
extern const struct cli_command list_command, inspect_command;
extern const struct cli_command logs_command, stats_command, port_command;
extern const struct cli_command stop_command, kill_command, wait_command, remove_command;
extern const struct cli_command snapshot_create_command, snapshot_list_command,
	snapshot_remove_command;
extern const struct cli_command snapshot_verify_command, snapshot_export_command,
	snapshot_import_command;
extern const struct cli_command volume_create_command, volume_list_command, volume_remove_command;
extern const struct cli_command network_create_command, network_list_command,
	network_remove_command, network_fork_command;
extern const struct cli_command system_df_command, system_prune_command;
extern const struct cli_command container_prune_command, volume_prune_command;
extern const struct cli_command events_command, info_command, rename_command, top_command,
	update_command;
extern const struct cli_command network_prune_command;
extern const struct cli_command config_command, has_image_command;

/* The store, opened on first use and kept until the program ends. */
int open_store(const struct fcvm_store **ret_store, struct fcvm_error *err);

/* Opens the VM that `name` stands for or, if that is NULL, the one whose runner is `pid`. */
int open_vm(const char *name, int64_t pid, struct fcvm_vmdir *vm, struct fcvm_error *err);
