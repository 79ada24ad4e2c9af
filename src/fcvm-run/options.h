#pragma once

#include "cli/process_options.h"
#include "control/limits.h"
#include "text/mount.h"
#include "text/resolver.h"

/* Which of the caller's proxy variables the guest gets. */
enum proxy_policy {
	PROXIES_WITHOUT_PASSWORDS,
	PROXIES_ALL,
	PROXIES_NONE,
};

/* What is not given is 0, or for the start period negative. */
struct health_options {
	const char *url, *command;
	bool is_off;
	int64_t interval_ms, timeout_ms, retries, start_period_ms;
};

struct run_options {
	const char *image, *snapshot;
	int64_t server_pid, point_fd, snapshot_fd;
	bool no_snapshot, startup_snapshot, forkable;
	const char *name, *hostname;
	const char *vmm, *accelerator;
	int64_t vcpus, memory_mib, disk_bytes; /* 0 if not given */
	bool huge_pages, balloon;

	const char *kernel_profile, *kernel, *boot_profile;
	bool has_base;

	bool is_bare;
	const char *initrd, *kernel_arguments;
	struct fcvm_list drives;

	struct cli_process_options process;
	const char *entrypoint;
	bool privileged, under_init;
	int64_t stop_signal;
	struct fcvm_list labels;
	struct health_options health;
	struct fcvm_list command, on_restore;

	struct fcvm_mounts mounts;
	bool ignores_image_volumes, shares_volumes;

	struct fcvm_resolver resolver;
	struct fcvm_list extra_hosts;
	enum proxy_policy proxies;

	bool detach, remove, keeps_signals;
	int64_t ready_fd, leash_fd, record_fd, stream_fds[3];
	int64_t boot_timeout_ms, timeout_ms; /* the second is negative if not given */
	struct fcvm_limits limits;
};

extern struct run_options options;
extern const struct cli_option option_table[];

/* Refuses combinations that make no sense, and fills in what the environment sets. */
int options_complete(char **command, struct fcvm_error *err);
