/* Seccomp filters. src/filters has their lists of calls, and compiles them during the build. */
#pragma once

#include <linux/filter.h>

extern const struct sock_fprog fcvm_filter_runner, fcvm_filter_stand_in, fcvm_filter_keeper,
	fcvm_filter_resolver, fcvm_filter_gateway, fcvm_filter_volume_server,
	fcvm_filter_memory_server, fcvm_filter_family_server, fcvm_filter_disk_server,
	fcvm_filter_loader, fcvm_filter_puller, fcvm_filter_local_puller, fcvm_filter_unpacker,
	fcvm_filter_shim, fcvm_filter_slirp, fcvm_filter_vmm, fcvm_filter_served_vmm,
	fcvm_filter_exclusive_open, fcvm_filter_container;
