/*
 * What a VM is to be, and how one run of it is joined to its caller: all that options can say.
 * options.def has a row for each option. What was not given is zero, unless FCVM_SPEC_INIT says
 * otherwise.
 */
#pragma once

#include "control/limits.h"
#include "text/mount.h"
#include "text/parse.h"
#include "text/resolver.h"

struct fcvm_machine_spec {
	const char *vmm, *accelerator;
	int64_t vcpus; /* of an earlier run; a new VM's follow from its resources */
	int64_t memory_mib;
	bool has_huge_pages, has_balloon, is_forkable;
	const char *kernel_profile, *kernel;
	bool has_base;

	/* A bare machine boots `kernel` with no agent and no container. */
	bool is_bare;
	const char *initrd, *kernel_arguments;
	struct fcvm_list drives;
};

enum fcvm_host_access {
	FCVM_HOST_ACCESS_UNSET,
	FCVM_HOST_ACCESS_ALL,
	FCVM_HOST_ACCESS_NOT_ALL, /* a clone loses what its source had open, and keeps a denial */
	FCVM_HOST_ACCESS_DEFAULT,
	FCVM_HOST_ACCESS_DENIED,
};

/* Which of the caller's proxy variables the guest gets. */
enum fcvm_proxy_policy {
	FCVM_PROXIES_WITHOUT_PASSWORDS,
	FCVM_PROXIES_ALL,
	FCVM_PROXIES_NONE,
};

struct fcvm_network_spec {
	const char *mode; /* or the name of a network */
	const char *address;
	struct fcvm_list aliases;

	/* Each item is a list with commas. */
	struct fcvm_list published, exposed, host_ports, destinations;
	bool publishes_exposed;
	struct fcvm_list secrets, secret_files;
	enum fcvm_host_access host_access;

	struct fcvm_resolver resolver;
	struct fcvm_list extra_hosts;
	enum fcvm_proxy_policy proxies;
};

struct fcvm_health_spec {
	const char *url, *command;
	bool is_off;
	int64_t interval_ms, timeout_ms, retries, start_period_ms, start_interval_ms;
};

struct fcvm_resource_spec {
	int64_t nano_cpus, cpu_shares, cpu_period_us, cpu_quota_us;
	const char *cpu_set, *node_set;
	int64_t reserved_bytes, memory_and_swap_bytes;
	int64_t max_tasks;
};

/* Since -1 means for ever. */
#define FCVM_STOP_TIMEOUT_UNSET (-2)
#define FCVM_USUAL_STOP_TIMEOUT_S 10

struct fcvm_container_spec {
	const char *image, *entrypoint;
	bool is_privileged, has_init;
	int64_t stop_signal, stop_timeout_s, disk_bytes;
	struct fcvm_list on_restore;
	struct fcvm_health_spec health;
	struct fcvm_mounts mounts;
	struct fcvm_list volumes_from;
	bool ignores_image_volumes, shares_volumes;

	bool is_read_only;
	int64_t shm_bytes, oom_score_adj;
	const char *domain, *ipc_mode, *cgroup_namespace, *user_namespace, *systemd;
	struct fcvm_list added_capabilities, dropped_capabilities, security_options;
	struct fcvm_list ulimits, sysctls, groups, devices;
};

/* A new container's workload, or a further command in one that runs. */
struct fcvm_process_spec {
	struct fcvm_list command;
	struct fcvm_list env, env_from_files;
	const char *user, *directory;
	bool is_interactive, has_terminal;
	bool is_beside_container, is_privileged;
};

/* Which of a stopped VM's files a run is only to give access to. */
enum fcvm_files {
	FCVM_FILES_NONE,
	FCVM_FILES_ROOT,
	FCVM_FILES_ALL, /* its mounts too */
};

struct fcvm_launch_spec {
	/* A clone has one of these three, in place of an image. */
	const char *snapshot;
	int64_t server_pid;
	int point_fd;

	int vm_fd; /* and a VM that exists has this */
	bool is_cold, only_creates, records_working_set;
	bool is_held;	/* a fork of one member of a network, which runs only when all can */
	bool is_pooled; /* it runs only once it has been claimed */
	bool is_pod;	/* its workload is idle, and fcvm-oci adds containers */
	enum fcvm_files files;
	const char *detach_keys;

	bool skips_cache, wants_startup_snapshot;
	const char *boot_profile, *id_file;
	int64_t boot_timeout_ms;
	bool is_detached, leaves_nothing, keeps_signals;
	struct fcvm_list attached; /* the names of streams; if none, both outputs */
	int ready_fd, leash_fd, record_fd, input_fd, output_fd, error_fd;

	/* These come from the environment alone. */
	int snapshot_fd, keeper_fd;
	struct fcvm_limits limits;
};

struct fcvm_spec {
	const char *name, *hostname;
	struct fcvm_list labels, labels_from_files, annotations;
	int64_t timeout_ms;
	const char *restart, *log_driver;

	struct fcvm_machine_spec machine;
	struct fcvm_resource_spec resources;
	struct fcvm_network_spec network;
	struct fcvm_container_spec container;
	struct fcvm_process_spec process;
	struct fcvm_launch_spec launch;

	char *const *environment; /* the caller's, for `-e NAME`; if NULL, this process's */
	struct fcvm_list texts;	  /* those of its strings that it owns */
};

#define FCVM_SPEC_INIT                                                                             \
	{                                                                                          \
		.timeout_ms = -1, .container.stop_timeout_s = FCVM_STOP_TIMEOUT_UNSET,             \
		.container.health.start_period_ms = -1,                                            \
		.launch = { .point_fd = -1,                                                        \
			    .vm_fd = -1,                                                           \
			    .ready_fd = -1,                                                        \
			    .leash_fd = -1,                                                        \
			    .record_fd = -1,                                                       \
			    .input_fd = STDIN_FILENO,                                              \
			    .output_fd = STDOUT_FILENO,                                            \
			    .error_fd = STDERR_FILENO,                                             \
			    .snapshot_fd = -1,                                                     \
			    .keeper_fd = -1 },                                                     \
	}

/* A fork is a clone too. */
static inline bool fcvm_spec_is_clone(const struct fcvm_spec *spec)
{
	return !spec->container.image && !spec->machine.is_bare && spec->launch.vm_fd < 0;
}

bool fcvm_spec_keeps_log(const struct fcvm_spec *spec);

/* False for a standard output or error that --attach leaves out. */
bool fcvm_spec_attaches(const struct fcvm_spec *spec, int stream);

/*
 * For a VM that is to start: takes `command`, fills in what the environment sets, and refuses what
 * makes no sense.
 */
int fcvm_spec_complete(struct fcvm_spec *spec, char *const *command, struct fcvm_error *err);
