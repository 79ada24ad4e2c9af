#include "shares.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <linux/magic.h>

#include "child/program.h"
#include "core/clock.h"
#include "core/io.h"
#include "core/mount_order.h"
#include "tree.h"

#define SERVER_EXIT_LIMIT_MS 10000

/* The server's descriptors. */
enum {
	STREAM_FD = 3,
	TREE_FD,
};

/* Only files come across. A socket or a FIFO of the host has its other end in the host's kernel. */
static int check_bind(struct config *config, struct mount *mount, int bundle,
		      struct fcvm_error *err)
{
	struct fcvm_pod_mount *order = &mount->order;
	const char *path = mount->host_path;
	FCVM_AUTO_CLOSE int fd = openat(bundle, path, O_PATH | O_CLOEXEC);
	struct statfs system;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || fstatfs(fd, &system) < 0)
		return fcvm_fail_errno(err, "%.300s", path);
	const char *device =
		S_ISCHR(status.st_mode) ? config_allow_device(config, status.st_rdev) : NULL;

	if (device) {
		order->kind = FCVM_POD_MOUNT_DEVICE;
		snprintf(order->source, sizeof(order->source), "%s", device);
		/* The agent makes that node. */
		if (strcmp(device, order->target) == 0)
			order->target[0] = '\0';
	} else if (strcmp(order->target, CGROUPS) == 0) {
		order->kind = FCVM_POD_MOUNT_NEW;
		strcpy(order->type, "cgroup2");
	} else if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode)) {
		return fcvm_fail(err, -ENOTSUP, "a VM cannot have the host's %s %.300s",
				 S_ISSOCK(status.st_mode)   ? "socket"
				 : S_ISFIFO(status.st_mode) ? "FIFO"
							    : "device",
				 path);
	} else if (system.f_type == PROC_SUPER_MAGIC || strcmp(path, "/dev") == 0) {
		return fcvm_fail(err, -ENOTSUP, "a VM cannot have the host's %.300s", path);
	}
	return 0;
}

int shares_check(struct config *config, int bundle, struct fcvm_error *err)
{
	for (struct mount *mount = config->mounts; mount < config->mounts + config->mount_count;
	     mount++) {
		int r = mount->host_path ? check_bind(config, mount, bundle, err) : 0;

		if (r < 0)
			return fcvm_fail_within(err, r, "mount %.300s", mount->order.target);
	}
	return 0;
}

/* The engine made it only so that containers can share memory, which the guest does faster. */
static bool is_shared_memory(const struct mount *mount, int tree, uint64_t *ret_bytes)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct statfs system;

	if (strcmp(mount->order.target, "/dev/shm") != 0 || fstatfs(tree, &system) < 0 ||
	    system.f_type != TMPFS_MAGIC || strstr(mount->host_path, "/kubernetes.io~"))
		return false;
	*ret_bytes = system.f_blocks * (uint64_t)system.f_bsize;
	return fcvm_list_dir(tree, ".", &names) == 0 && names.count == 0;
}

/* How a bind mount is served. Those that agree on this and on their source are one share. */
struct terms {
	bool is_root;
	bool follows_host; /* in its later mounts */
	bool is_read_only;
	bool has_writable_parts; /* so only the host's kernel can keep the rest read-only */
};

/*
 * The root gets its mount points before it becomes read-only. An emptyDir must be one share for its
 * writers and its readers, or a socket in it would not join them.
 */
static struct terms choose_terms(int bundle, const struct mount *mount, bool is_root)
{
	struct terms terms = { is_root, mount->order.propagation & MS_SLAVE };

	terms.is_read_only = (mount->order.flags & MS_RDONLY) && !is_root &&
			     !strstr(mount->host_path, "/volumes/kubernetes.io~empty-dir/");
	terms.has_writable_parts =
		terms.is_read_only && !terms.follows_host && tree_has_writable_parts(bundle, mount);
	return terms;
}

static int describe_share(const struct mount *mount, int tree, struct terms terms,
			  struct fcvm_mount_order *order)
{
	struct stat status;
	uint64_t bytes;

	if (fstat(tree, &status) < 0)
		return fcvm_errno();
	*order =
		(struct fcvm_mount_order){ .flags = S_ISDIR(status.st_mode) ? 0 : FCVM_ORDER_FILE };
	snprintf(order->source, sizeof(order->source), "%ju:%ju:%d%d%d%d", (uintmax_t)status.st_dev,
		 (uintmax_t)status.st_ino, mount->is_recursive, terms.follows_host,
		 terms.is_read_only, terms.has_writable_parts);
	snprintf(order->target, sizeof(order->target), "%s", mount->order.target);
	if (is_shared_memory(mount, tree, &bytes)) {
		order->kind = FCVM_ORDER_TMPFS;
		snprintf(order->options, sizeof(order->options), "mode=1777,size=%" PRIu64, bytes);
	}
	return 0;
}

/* What a container makes is the engine's to commit, so set-uid files and the root's nodes are real.
 */
static int start_server(struct shares *shares, int stream, int tree, struct terms terms,
			struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *program = fcvm_find_companion("fcvm-fusepipe");
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	struct fcvm_subprocess server = FCVM_SUBPROCESS_INIT;

	fcvm_list_add(&argv, program ?: "fcvm-fusepipe");
	fcvm_list_add(&argv, "serve");
	fcvm_list_printf(&argv, "--fd=%d", STREAM_FD);
	fcvm_list_printf(&argv, "--keep-fd=%d", TREE_FD);
	fcvm_list_add(&argv, "--acl");
	fcvm_list_add(&argv,
		      terms.is_read_only && !terms.has_writable_parts ? "--read-only" : "--suid");
	if (terms.is_root)
		fcvm_list_add(&argv, "--dev");
	fcvm_list_add(&argv, fcvm_fd_path(TREE_FD).text);

	const int fds[] = { -1, -1, -1, [STREAM_FD] = stream, [TREE_FD] = tree };
	int r = fcvm_subprocess_start(&server, &argv, environ, fds, FCVM_COUNT(fds), err);

	fcvm_buffer_append(&shares->servers, &server, sizeof(server));
	if (terms.is_root)
		shares->root_server = server.pidfd;
	return r;
}

static int open_share(struct shares *shares, const struct container *container, struct mount *mount,
		      int bundle, bool is_root, bool is_adopted, struct fcvm_error *err)
{
	FCVM_AUTO_CONTROL struct fcvm_control control = FCVM_CONTROL_INIT;
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	const struct terms terms = choose_terms(bundle, mount, is_root);
	FCVM_AUTO_CLOSE int tree = terms.follows_host
					   ? openat(bundle, mount->host_path, O_PATH | O_CLOEXEC)
					   : tree_copy(bundle, mount, terms.is_read_only);
	FCVM_AUTO_CLOSE int servers_end = -1;
	FCVM_AUTO_CLOSE int runners_end = fcvm_open_socket_pair(SOCK_STREAM, &servers_end);
	struct fcvm_mount_order order;
	struct fcvm_bytes answer = { 0 };

	if (tree < 0 || runners_end < 0 || describe_share(mount, tree, terms, &order) < 0)
		return fcvm_fail_errno(err, "open %.300s", mount->host_path);
	if (is_adopted && order.kind == FCVM_ORDER_TMPFS) {
		snprintf(mount->order.data, sizeof(mount->order.data), "%.100s", order.options);
		mount->order.flags |= MS_NOSUID | MS_NODEV | MS_NOEXEC;
		mount_keep(mount, true);
		return 0;
	}
	fcvm_mount_order_encode(&order, &fields);
	mount->is_left_to_host = terms.has_writable_parts;
	if (order.kind != FCVM_ORDER_VOLUME)
		mount->host_path = NULL;

	const struct fcvm_passed_fds passed = { { runners_end }, order.kind == FCVM_ORDER_VOLUME };
	int r = container_connect(container, &control, err)
			?: fcvm_control_exchange(&control, FCVM_FRAME_MOUNT, &fields, &passed,
						 &answer, err);
	if (r < 0)
		return r;
	mount->order.share = (uint32_t)fcvm_get_number(answer, FCVM_FIELD_SHARE, 0);
	fcvm_buffer_append(&shares->holds, &(int){ fcvm_take_fd(&control.fd) }, sizeof(int));

	return fcvm_get_number(answer, FCVM_FIELD_TAKES_REQUESTS, 0)
		       ? start_server(shares, servers_end, tree, terms, err)
		       : 0;
}

int shares_open(struct shares *shares, const struct container *container, struct config *config,
		int bundle, struct fcvm_error *err)
{
	for (size_t i = 0; i < config->mount_count; i++) {
		struct mount *mount = &config->mounts[i];
		int r = mount->order.kind == FCVM_POD_MOUNT_SHARE
				? open_share(shares, container, mount, bundle, i == 0,
					     config_adopts(config), err)
				: 0;

		if (r < 0)
			return fcvm_fail_within(err, r, "mount %.300s", mount->order.target);
	}
	return shares->holds.failed || shares->servers.failed ? fcvm_fail_memory(err) : 0;
}

bool shares_explain_failure(const struct shares *shares, struct fcvm_error *err)
{
	const struct fcvm_subprocess *servers = (const void *)shares->servers.data;

	for (size_t i = 0; i < shares->servers.length / sizeof(*servers); i++) {
		if (servers[i].pidfd >= 0 && fcvm_wait_fd(servers[i].pidfd, POLLIN, 0) == 0) {
			fcvm_subprocess_last_words(&servers[i], "it was killed", err);
			fcvm_error_prefix(err, "the server of a mount has ended");
			return true;
		}
	}
	return false;
}

void shares_close(struct shares *shares)
{
	int *holds = (void *)shares->holds.data;

	for (size_t i = 0; i < shares->holds.length / sizeof(*holds); i++)
		fcvm_close(&holds[i]);
	if (shares->root_server >= 0)
		fcvm_wait_fd(shares->root_server, POLLIN, fcvm_now_ms() + SERVER_EXIT_LIMIT_MS);
	fcvm_buffer_free(&shares->holds);
	fcvm_buffer_free(&shares->servers);
}
