/* VMs' records as Docker's --format sees them. */
#pragma once

#include "cli/format.h"

/* "running", or "exited (137, oom)". */
const char *view_status(const cJSON *record, char text[64]);

/* For `inspect`; and for `ps`, with whole ids or short ones. */
cli_viewer view_vm, view_vm_with_short_id;

/* The same as the first, with the command and the variables from the VM's definition. */
cli_viewer view_vm_with_definition;
