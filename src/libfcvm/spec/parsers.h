/* The parsers that only a VM's options need, each with the type of its `target`. */
#pragma once

#include "text/option.h"

fcvm_option_parser fcvm_as_choice;	/* an enum: `max` if the switch is on, and else `min` */
fcvm_option_parser fcvm_as_host_access; /* enum fcvm_host_access */
fcvm_option_parser fcvm_as_files;	/* enum fcvm_files */
fcvm_option_parser fcvm_as_descriptor;	/* int: one that is open, and becomes close-on-exec */

/* int64_t, from `min` to `max`. Both round up. */
fcvm_option_parser fcvm_as_cpus, fcvm_as_mebibytes;

/* bool */
fcvm_option_parser fcvm_as_base, fcvm_as_image_volumes;

/* const char * */
fcvm_option_parser fcvm_as_hostname, fcvm_as_health_url, fcvm_as_kernel_arguments;
fcvm_option_parser fcvm_as_restart_policy; /* NULL for "no" */
fcvm_option_parser fcvm_as_keys, fcvm_as_network;

/* struct fcvm_list: the first replaces what it has, and the others add to it. */
fcvm_option_parser fcvm_as_command_line;
fcvm_option_parser fcvm_as_label, fcvm_as_alias, fcvm_as_address, fcvm_as_resolver_word,
	fcvm_as_hosts_entry;
fcvm_option_parser fcvm_as_variable, fcvm_as_variables, fcvm_as_variables_file;
