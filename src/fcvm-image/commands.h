#pragma once

#include "cli/command.h"
#include "store/store.h"

extern const struct cli_command pull_command, push_command, load_command, import_command;
extern const struct cli_command commit_command, export_command, save_command;
extern const struct cli_command list_command, tag_command, remove_command, prune_command;
extern const struct cli_command inspect_command, login_command, logout_command;
extern const struct cli_command guest_command, download_command, disk_command;
extern const struct cli_command kernel_command, extract_command;

/* Opens the store, and clears away what interrupted programs left in it. */
int open_store(struct fcvm_store *store, struct fcvm_error *err);
extern const struct cli_command snapshot_push_command, snapshot_pull_command;
