/* The values of the options that shape a container. Each parser adds one to an order. */
#pragma once

#include "core/container_order.h"
#include "core/error.h"

typedef int fcvm_container_parser(const char *text, struct fcvm_container_order *order,
				  struct fcvm_error *err);

fcvm_container_parser fcvm_parse_ulimit; /* NAME=SOFT[:HARD] */
fcvm_container_parser fcvm_parse_sysctl; /* NAME=VALUE, with dots or slashes as for sysctl(8) */
fcvm_container_parser fcvm_parse_domain, fcvm_parse_group, fcvm_parse_device;
fcvm_container_parser fcvm_parse_ipc_mode;

/* It passes over a seccomp profile, which is the caller's to read or to compile. */
fcvm_container_parser fcvm_parse_security_option;

/* In such an option, what stands for a profile: a file's name, or in a record its text. Or NULL. */
const char *fcvm_seccomp_profile_in(const char *security_option);

/* 0-2,5 as a set of bits, each below `count`, which is at most 64. */
int fcvm_parse_number_set(const char *text, unsigned count, uint64_t *ret_set,
			  struct fcvm_error *err);
