/* The verbs of the runtime, which but for the last two are runc's. */
#pragma once

#include "cli/command.h"
#include "container.h"

/* What comes before the verb. */
struct global_options {
	const char *root;
	bool uses_systemd;
};

extern struct global_options global_options;

extern const struct cli_command create_command, start_command, kill_command, delete_command,
	pause_command, resume_command, update_command, exec_command, state_command, list_command,
	ps_command, events_command, features_command, check_command, pool_command;

/* Tells the engine of a failure that does not make the command fail. */
void warn(const struct fcvm_error *err);

/* Ends the container, whatever its state, and removes all that it has. */
int destroy_container(const char *id, struct fcvm_error *err);
