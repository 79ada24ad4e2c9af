/* The parsers that only a VM's options need, each with the type of its `target`. */
#pragma once

#include "text/option.h"

fcvm_option_parser fcvm_as_choice;	/* an enum: `max` if the switch is on, and else `min` */
fcvm_option_parser fcvm_as_host_access; /* enum fcvm_host_access */
fcvm_option_parser fcvm_as_files;	/* enum fcvm_files */
fcvm_option_parser fcvm_as_descriptor;	/* int: one that is open, and becomes close-on-exec */

/* int64_t */
fcvm_option_parser fcvm_as_cpus;      /* billionths of up to `max` */
fcvm_option_parser fcvm_as_mebibytes; /* from `min` to `max`, rounded up */
fcvm_option_parser fcvm_as_swap_size; /* bytes, or -1 */

/* bool */
fcvm_option_parser fcvm_as_base, fcvm_as_image_volumes;

/* const char * */
fcvm_option_parser fcvm_as_hostname, fcvm_as_health_url, fcvm_as_kernel_arguments;
fcvm_option_parser fcvm_as_restart_policy; /* NULL for "no" */
fcvm_option_parser fcvm_as_keys, fcvm_as_network;
fcvm_option_parser fcvm_as_word;       /* one of those in the name of its value, such as a|b */
fcvm_option_parser fcvm_as_number_set; /* each below `max` */
fcvm_option_parser fcvm_as_domain, fcvm_as_ipc_mode;

/* struct fcvm_mounts */
fcvm_option_parser fcvm_as_mount_fields;

/* struct fcvm_list: the first replaces what it has, and the others add to it. */
fcvm_option_parser fcvm_as_command_line;
fcvm_option_parser fcvm_as_label, fcvm_as_alias, fcvm_as_address, fcvm_as_resolver_word,
	fcvm_as_hosts_entry;
fcvm_option_parser fcvm_as_variable, fcvm_as_variables, fcvm_as_variables_file;
fcvm_option_parser fcvm_as_labels_file, fcvm_as_annotation, fcvm_as_stream;
fcvm_option_parser fcvm_as_capability, fcvm_as_ulimit, fcvm_as_sysctl, fcvm_as_group,
	fcvm_as_device;
fcvm_option_parser
	fcvm_as_security_option; /* a profile's text takes the place of its file's name */
