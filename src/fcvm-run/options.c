#include "options.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "store/snapshot.h"
#include "text/address.h"
#include "text/env.h"
#include "text/health_url.h"
#include "text/parse.h"
#include "text/words.h"
#include "vmm/machine.h"

#define DEFAULT_BOOT_TIMEOUT_MS 120000
#define MIN_DISK_BYTES ((int64_t)16 << 20)
#define MAX_DISK_BYTES ((int64_t)8 << 40)

struct run_options options = {
	.point_fd = -1,
	.snapshot_fd = -1,
	.ready_fd = -1,
	.leash_fd = -1,
	.record_fd = -1,
	.timeout_ms = -1,
	.health.start_period_ms = -1,
	.stream_fds = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO },
};

static int parse_fd(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	int64_t fd;

	int r = fcvm_parse_number(value, STDERR_FILENO + 1, INT_MAX, &fd, err);
	if (r < 0)
		return r;
	if (fcntl((int)fd, F_SETFD, FD_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "%d", (int)fd);
	*(int64_t *)option->target = fd;
	return 0;
}

static int parse_cpus(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_parse_cpus(value, FCVM_MAX_VCPUS, option->target, err);
}

static int parse_memory(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	const int64_t mib = FCVM_MIB;
	int64_t bytes;

	int r = fcvm_parse_size(value, FCVM_MIN_MEMORY_MIB * mib, FCVM_MAX_MEMORY_MIB * mib, &bytes,
				err);
	if (r == 0)
		*(int64_t *)option->target = (bytes + mib - 1) / mib;
	return r;
}

static int parse_hostname(const struct cli_option *option, const char *value,
			  struct fcvm_error *err)
{
	if (!fcvm_is_valid_name(value) || strlen(value) > HOST_NAME_MAX)
		return fcvm_fail(
			err, -EINVAL,
			"\"%.200s\" is not a host name: use up to %d letters, digits, '.' and '-'",
			value, HOST_NAME_MAX);
	return cli_text(option, value, err);
}

static int parse_command_line(const struct cli_option *option, const char *value,
			      struct fcvm_error *err)
{
	fcvm_list_free(option->target);
	return fcvm_split_command_line(value, option->target, err);
}

static int parse_label(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	if (!*value || *value == '=')
		return fcvm_fail(err, -EINVAL, "a label needs a key, as in KEY=value");
	return cli_append(option, value, err);
}

static int parse_health_url(const struct cli_option *option, const char *value,
			    struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer trial = { 0 };

	return fcvm_health_url_encode(value, &trial, err) ?: cli_text(option, value, err);
}

static int parse_server(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	struct fcvm_address address;

	return fcvm_address_parse(value, &address, err)
		       ?: cli_append(option, fcvm_address_format(&address).text, err);
}

static int parse_word(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_resolver_check_word(value, err) ?: cli_append(option, value, err);
}

static int parse_host(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer trial = { 0 };

	return fcvm_hosts_add_entry(value, &trial, err) ?: cli_append(option, value, err);
}

static int parse_base(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	if (strcmp(value, "small") != 0 && strcmp(value, "full") != 0)
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is not small or full", value);
	*(bool *)option->target = strcmp(value, "full") == 0;
	return 0;
}

static int parse_arguments(const struct cli_option *option, const char *value,
			   struct fcvm_error *err)
{
	for (const char *c = value; *c; c++)
		if (*c < ' ' || *c > '~')
			return fcvm_fail(err, -EINVAL, "a kernel takes one line of ASCII");
	return cli_text(option, value, err);
}

/* `min` is the policy. */
static int parse_proxies(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	(void)value, (void)err;
	options.proxies = (enum proxy_policy)option->min;
	return 0;
}

static int parse_image_volumes(const struct cli_option *option, const char *value,
			       struct fcvm_error *err)
{
	/* Earlier releases of Podman call the first "bind". */
	if (strcmp(value, "anonymous") != 0 && strcmp(value, "bind") != 0 &&
	    strcmp(value, "ignore") != 0)
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is not anonymous or ignore", value);
	*(bool *)option->target = strcmp(value, "ignore") == 0;
	return 0;
}

const struct cli_option option_table[] = {
	{ "image", "IMAGE", "boot a VM that runs this image", cli_text, &options.image },
	{ "snapshot", "TAG", "start a clone of this snapshot", cli_text, &options.snapshot },
	{ "server", "PID", "or of the one that this fcvm-uffd serves", cli_number,
	  &options.server_pid, 1, INT_MAX },
	{ "point-fd", "FD", "or a fork, from the point with this directory", cli_number,
	  &options.point_fd, 3, INT_MAX },
	{ "bare", NULL, "or boot --kernel with no agent, on its console", cli_flag,
	  &options.is_bare },
	{ "initrd", "FILE", "with --bare, its initial RAM disk", cli_text, &options.initrd },
	{ "append", "ARGUMENTS", "with --bare, add these to its command line", parse_arguments,
	  &options.kernel_arguments },
	{ "drive", "FILE[:ro]", "with --bare, give it this disk", cli_append, &options.drives },
	{ "kernel", "FILE", "boot this kernel", cli_text, &options.kernel },
	{ "kernel-profile", "NAME", "boot the guest that set-up made of this profile", cli_name,
	  &options.kernel_profile },
	{ "base", "small|full", "what is around the container: the agent alone, or a whole system",
	  parse_base, &options.has_base },
	{ "boot-profile", "FILE", "draw a flame chart of the start, as SVG", cli_text,
	  &options.boot_profile },
	{ "forkable", NULL, "have its forks protect its memory, and not copy it", cli_flag,
	  &options.forkable },
	{ "no-snapshot", NULL, "boot, and neither use the cache nor add to it", cli_flag,
	  &options.no_snapshot },
	{ "startup-snapshot", NULL, "resume where the same run was first healthy", cli_flag,
	  &options.startup_snapshot },
	{ "name", "NAME", "the VM's name", cli_name, &options.name },
	{ "hostname", "NAME", "its host name (default: its short id)", parse_hostname,
	  &options.hostname },
	{ "vmm", "NAME", "firecracker or qemu (default: the best that works)", cli_text,
	  &options.vmm },
	{ "accelerator", "NAME", "kvm or tcg, whatever set-up found", cli_text,
	  &options.accelerator },
	{ "cpus", "COUNT", "virtual CPUs (default: 1)", parse_cpus, &options.vcpus },
	{ "mem", "MIB", "memory in MiB (default: 512)", cli_number, &options.memory_mib,
	  FCVM_MIN_MEMORY_MIB, FCVM_MAX_MEMORY_MIB },
	{ "memory", "SIZE", "the same with a unit, such as 2g", parse_memory, &options.memory_mib },
	{ "rootfs-size", "SIZE", "room for the container's writes (default: 16g)", cli_size,
	  &options.disk_bytes, MIN_DISK_BYTES, MAX_DISK_BYTES },
	{ "hugepages", NULL, "make its memory of the host's 2 MiB pages", cli_flag,
	  &options.huge_pages },
	{ "balloon", NULL, "return the memory that the guest frees", cli_flag, &options.balloon },
	{ "volume", "HOST:GUEST[:OPTIONS]", "share a directory, a file or a named volume",
	  cli_mount, &options.mounts, FCVM_MOUNT_BIND },
	{ "map", "LIST", "the same for several", cli_mounts, &options.mounts, FCVM_MOUNT_BIND },
	{ "disk", "FILE:GUEST[:ro]", "mount a disk image", cli_mounts, &options.mounts,
	  FCVM_MOUNT_DISK },
	{ "disk-dir", "DIR:GUEST[:ro]", "mount a copy of a directory, as a disk", cli_mounts,
	  &options.mounts, FCVM_MOUNT_DISK_DIR },
	{ "nfs", "ADDRESS:PATH:GUEST[:OPTIONS]", "mount an NFS export", cli_mount, &options.mounts,
	  FCVM_MOUNT_NFS },
	{ "image-volume", "anonymous|ignore", "what becomes of the image's VOLUMEs",
	  parse_image_volumes, &options.ignores_image_volumes },
	{ "share-volumes", NULL, "let a clone write to the host's paths, as its source does",
	  cli_flag, &options.shares_volumes },
	CLI_PROCESS_OPTIONS(options.process),
	{ "on-restore", "STRING", "run this command whenever the workload is resumed",
	  parse_command_line, &options.on_restore },
	{ "command-line", "STRING", "the command, as a shell would read it", parse_command_line,
	  &options.command },
	{ "entrypoint", "PROGRAM", "replace the image's entrypoint and command", cli_text,
	  &options.entrypoint },
	{ "privileged", NULL, "give the container all of the guest", cli_flag,
	  &options.privileged },
	{ "init", NULL, "run the workload under a PID 1 that reaps orphans", cli_flag,
	  &options.under_init },
	{ "stop-signal", "SIGNAL", "replace the image's stop signal", cli_signal,
	  &options.stop_signal },
	{ "label", "KEY[=VALUE]", "add a label to the VM's record", parse_label, &options.labels },
	{ "health-check", "URL", "be healthy once this answers in the guest", parse_health_url,
	  &options.health.url },
	{ "health-cmd", "COMMAND", "or once this succeeds in the container", cli_text,
	  &options.health.command },
	{ "no-healthcheck", NULL, "do not run the image's HEALTHCHECK", cli_flag,
	  &options.health.is_off },
	{ "health-interval", "DURATION", "the time between checks", cli_duration,
	  &options.health.interval_ms },
	{ "health-timeout", "DURATION", "how long one may take", cli_duration,
	  &options.health.timeout_ms },
	{ "health-retries", "COUNT", "so many failures in a row make it unhealthy", cli_number,
	  &options.health.retries, 1, INT_MAX },
	{ "health-start-period", "DURATION", "failures do not count until then, or its first pass",
	  cli_duration, &options.health.start_period_ms },
	{ "dns", "ADDRESS", "use this name server", parse_server, &options.resolver.servers },
	{ "dns-search", "DOMAIN", "search this domain", parse_word, &options.resolver.search },
	{ "dns-option", "OPTION", "set this option of the resolver", parse_word,
	  &options.resolver.options },
	{ "add-host", "NAME:ADDRESS", "add a line to /etc/hosts", parse_host,
	  &options.extra_hosts },
	{ "http-proxy", NULL, "pass the proxy variables on, with their passwords", parse_proxies,
	  .min = PROXIES_ALL },
	{ "no-http-proxy", NULL, "pass none of them on", parse_proxies, .min = PROXIES_NONE },
	{ "no-sig-proxy", NULL, "let a signal end the VM, and pass none on", cli_flag,
	  &options.keeps_signals },
	{ "detach", NULL, "leave the caller's session; log the output only", cli_flag,
	  &options.detach },
	{ "rm", NULL, "with --detach, keep no status or log", cli_flag, &options.remove },
	{ "ready-fd", "FD", "write \"ready ID\" or \"failed STATUS\" here", parse_fd,
	  &options.ready_fd },
	{ "leash-fd", "FD", "end the VM at this one's EOF, or detach it at a byte", parse_fd,
	  &options.leash_fd },
	{ "record-fd", "FD", "write the VM's last record here", parse_fd, &options.record_fd },
	{ "input-fd", "FD", "the workload's standard input", parse_fd,
	  &options.stream_fds[STDIN_FILENO] },
	{ "output-fd", "FD", "its standard output", parse_fd, &options.stream_fds[STDOUT_FILENO] },
	{ "error-fd", "FD", "its standard error", parse_fd, &options.stream_fds[STDERR_FILENO] },
	{ "boot-timeout", "DURATION", "how long the guest may take to come up (default: 2m)",
	  cli_duration, &options.boot_timeout_ms },
	{ "timeout", "DURATION", "kill the workload after this long", cli_duration,
	  &options.timeout_ms },
	{ 0 },
};

/* Only a container that is yet to start can take these. */
static bool shapes_container(void)
{
	const struct health_options *health = &options.health;

	return options.entrypoint || options.privileged || options.under_init ||
	       options.stop_signal || options.disk_bytes || options.has_base ||
	       options.kernel_profile || options.startup_snapshot ||
	       options.ignores_image_volumes || health->url || health->command || health->is_off ||
	       health->interval_ms || health->timeout_ms || health->retries ||
	       health->start_period_ms >= 0;
}

static int check_clone(struct fcvm_error *err)
{
	const struct cli_process_options *process = &options.process;

	if (shapes_container() || options.accelerator || options.vcpus || options.memory_mib ||
	    options.huge_pages || options.balloon || options.kernel)
		return fcvm_fail(err, -EINVAL,
				 "a clone has its snapshot's size and container; drop the options "
				 "that change them");
	if (options.command.count > 0 && options.detach)
		return fcvm_fail(err, -EINVAL,
				 "a clone either runs one command or is detached; use `fcvm exec` "
				 "on a detached one");
	if (options.command.count == 0 && (process->env.count || process->env_from_files.count ||
					   process->user || process->directory))
		return fcvm_fail(err, -EINVAL,
				 "a clone's workload is running already, so -e, -u and -w need a "
				 "command to execute; add --exec");
	return 0;
}

static int check_bare(struct fcvm_error *err)
{
	const struct cli_process_options *process = &options.process;
	const struct fcvm_resolver *resolver = &options.resolver;

	if (!options.kernel)
		return fcvm_fail(err, -EINVAL, "--bare needs --kernel");
	if (shapes_container() || options.command.count || options.on_restore.count ||
	    options.mounts.count || options.hostname || options.extra_hosts.count ||
	    resolver->servers.count || resolver->search.count || resolver->options.count ||
	    options.forkable || process->env.count || process->env_from_files.count ||
	    process->user || process->directory)
		return fcvm_fail(err, -EINVAL,
				 "a bare machine has no agent and no container; drop the command "
				 "and the options for those");
	return 0;
}

int options_complete(char **command, struct fcvm_error *err)
{
	const char *boot_timeout = fcvm_getenv("FCVM_BOOT_TIMEOUT");
	const char *snapshot_fd = fcvm_getenv(FCVM_SNAPSHOT_VARIABLE);

	if (*command && options.command.count > 0)
		return fcvm_fail(err, -EINVAL,
				 "the command was given twice, as a string and as arguments");
	for (; *command; command++)
		fcvm_list_add(&options.command, *command);
	if (options.snapshot && snapshot_fd &&
	    parse_fd(&(struct cli_option){ .target = &options.snapshot_fd }, snapshot_fd, err) < 0)
		return fcvm_fail_within(err, -EINVAL, FCVM_SNAPSHOT_VARIABLE);
	options.vmm = options.vmm ?: fcvm_getenv("FCVM_VMM");
	if (!options.boot_timeout_ms && boot_timeout &&
	    fcvm_parse_duration_ms(boot_timeout, &options.boot_timeout_ms, err) < 0)
		return fcvm_fail_within(err, -EINVAL, "FCVM_BOOT_TIMEOUT");
	options.boot_timeout_ms = options.boot_timeout_ms ?: DEFAULT_BOOT_TIMEOUT_MS;
	if (fcvm_limits_read(&options.limits, err) < 0)
		return -EINVAL;

	if (options.shares_volumes && (options.image || options.is_bare))
		return fcvm_fail(err, -EINVAL, "--share-volumes is for a clone or a fork");
	if (options.process.interactive && options.process.terminal &&
	    (options.leash_fd >= 0 || options.stream_fds[STDIN_FILENO] != STDIN_FILENO))
		return fcvm_fail(err, -EINVAL,
				 "--interactive with --tty takes this process's terminal; drop "
				 "--leash-fd and --input-fd");
	if (!!options.image + !!options.snapshot + !!options.server_pid + (options.point_fd >= 0) +
		    options.is_bare !=
	    1)
		return fcvm_fail(err, -EINVAL,
				 "give one of --image, --snapshot, --server, --point-fd and "
				 "--bare; see --help");
	if (!options.is_bare &&
	    (options.initrd || options.kernel_arguments || options.drives.count))
		return fcvm_fail(err, -EINVAL, "--initrd, --append and --drive need --bare");
	if (options.forkable && options.server_pid)
		return fcvm_fail(err, -EINVAL,
				 "a forkable VM has a memory server of its own; name its snapshot "
				 "with --snapshot");
	if (options.huge_pages && options.balloon)
		return fcvm_fail(err, -EINVAL,
				 "huge pages stay reserved, so drop --hugepages or --balloon");
	options.no_snapshot = options.no_snapshot || fcvm_getenv_flag("FCVM_NO_SNAPSHOT");
	if (options.is_bare)
		return check_bare(err);
	if (!options.image)
		return check_clone(err);
	options.kernel_profile = options.kernel_profile ?: fcvm_getenv("FCVM_KERNEL_PROFILE");
	return 0;
}
