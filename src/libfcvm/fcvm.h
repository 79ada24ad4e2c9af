/*
 * libfcvm: run OCI images in microVMs, snapshot them, and clone or fork them. See libfcvm(3).
 *
 * Whatever can take a while is an operation. Its function returns at once and never fails; waiting
 * for the operation gives the result, or a negative errno and a message.
 *
 * Arguments are copied, descriptors too, and stay the caller's. An operation writes its `ret_`
 * argument only as it succeeds, so that must last until then. Free operations before their VM, and
 * VMs before their host.
 *
 * Threads may share a host, and a VM until it is freed. An operation is for one thread at a time.
 */
#ifndef FCVM_H
#define FCVM_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fcvm_host;
struct fcvm_op;
struct fcvm_vm;

/* One line for the user. */
struct fcvm_error {
	char message[1024];
};

/* A time-out that never comes. */
#define FCVM_FOREVER (-1)

/* Room for an image's id. */
#define FCVM_IMAGE_ID_SIZE 72

/* Room for the digest of a manifest in a registry, and for a snapshot's tag. */
#define FCVM_DIGEST_SIZE 72
#define FCVM_SNAPSHOT_TAG_SIZE 129

const char *fcvm_version(void);

/* Opens a store that `fcvm setup` has prepared: the user's own if `base_dir` is NULL. */
int fcvm_host_new(const char *base_dir, struct fcvm_host **ret_host, struct fcvm_error *err);
void fcvm_host_free(struct fcvm_host *host);

/*
 * Returns the result: 0, an exit status or a negative errno. After -ETIMEDOUT the operation goes
 * on, and can be waited for again. The message that comes with a success is a warning, or empty.
 */
int fcvm_op_wait(struct fcvm_op *op, int timeout_ms, struct fcvm_error *err);

/*
 * For an operation that has failed, a negative errno that says more than a result of -EIO does,
 * such as -ENOENT for an image that is missing. It is 0 for any other.
 */
int fcvm_op_cause(const struct fcvm_op *op);

/* Its warnings so far, from 0 on, and then NULL. Each lasts until it is waited for again. */
const char *fcvm_op_warning(const struct fcvm_op *op, size_t index);

/* A descriptor of the operation's. Whenever it is readable, wait with a time-out of 0. */
int fcvm_op_fd(struct fcvm_op *op);

/* Cancels an operation that is still under way. */
void fcvm_op_free(struct fcvm_op *op);

/* Waits, and then frees. */
int fcvm_op_finish(struct fcvm_op *op, int timeout_ms, struct fcvm_error *err);

/*
 * In what follows, `options` are a program's long options without their dashes, such as "mem=256".
 * They and `command` end with NULL. `streams` are a standard input, output and error, with -1 for
 * none. Any of the three may be NULL, and so may `ret_id`, `ret_digest` and `ret_tag`.
 */

enum fcvm_listing {
	FCVM_LIST_VMS,
	FCVM_LIST_IMAGES,
	FCVM_LIST_SNAPSHOTS,
	FCVM_LIST_VOLUMES,
	FCVM_LIST_NETWORKS,
	FCVM_LIST_USAGE,
};

/* What the matching verb prints with --json. The caller frees it with free(3). */
struct fcvm_op *fcvm_host_list(struct fcvm_host *host, enum fcvm_listing listing,
			       const char *const *options, char **ret_json);

struct fcvm_op *fcvm_image_load(struct fcvm_host *host, int archive_fd,
				char ret_id[FCVM_IMAGE_ID_SIZE]);
struct fcvm_op *fcvm_image_pull(struct fcvm_host *host, const char *image,
				const char *const *options, char ret_id[FCVM_IMAGE_ID_SIZE]);

/* With no `destination`, the image goes to its own name. */
struct fcvm_op *fcvm_image_push(struct fcvm_host *host, const char *image, const char *destination,
				const char *const *options, char ret_digest[FCVM_DIGEST_SIZE]);

/* Writes images as one OCI and Docker archive. `images` ends with NULL. */
struct fcvm_op *fcvm_image_save(struct fcvm_host *host, const char *const *images, int archive_fd);

/*
 * These four are done once the VMs take commands. A VM ends with its handle or its process. The
 * first pulls its image only if "pull=" says so. The third clones a snapshot in a registry.
 */
struct fcvm_op *fcvm_vm_run(struct fcvm_host *host, const char *image, const char *const *command,
			    const char *const *options, const int streams[3],
			    struct fcvm_vm **ret_vm);
struct fcvm_op *fcvm_vm_clone(struct fcvm_host *host, const char *tag, const char *const *options,
			      const int streams[3], struct fcvm_vm **ret_vm);
struct fcvm_op *fcvm_vm_clone_from(struct fcvm_host *host, const char *reference,
				   const char *const *options, const int streams[3],
				   struct fcvm_vm **ret_vm);
struct fcvm_op *fcvm_vm_fork(struct fcvm_vm *vm, size_t count, const char *const *options,
			     const int streams[3], struct fcvm_vm *ret_vms[]);

/* A clone from `fcvm snapshot serve`: a member of its pool if one fits, and else a plain one. */
struct fcvm_op *fcvm_vm_claim(struct fcvm_host *host, int server_pid, const char *const *options,
			      const int streams[3], struct fcvm_vm **ret_vm);

/* Makes a VM for fcvm_vm_start(). It stays until it is removed, with or without a handle. */
struct fcvm_op *fcvm_vm_create(struct fcvm_host *host, const char *image,
			       const char *const *command, const char *const *options,
			       struct fcvm_vm **ret_vm);

/* For one that is created, stopped or suspended. It is done once the VM takes commands. */
struct fcvm_op *fcvm_vm_start(struct fcvm_vm *vm, const char *const *options, const int streams[3]);
struct fcvm_op *fcvm_vm_restart(struct fcvm_vm *vm, const char *const *options);

/* A handle to a VM that exists, by name or id. Freeing it leaves the VM alone. */
int fcvm_vm_open(struct fcvm_host *host, const char *name, struct fcvm_vm **ret_vm,
		 struct fcvm_error *err);

/* Lets the VM outlive its handle and its process, as after `fcvm run -d`. */
int fcvm_vm_detach(struct fcvm_vm *vm, struct fcvm_error *err);
void fcvm_vm_free(struct fcvm_vm *vm);

/* It lasts as long as the handle. */
const char *fcvm_vm_id(const struct fcvm_vm *vm);

/* The VM's record as JSON, which the caller frees with free(3). */
int fcvm_vm_inspect(const struct fcvm_vm *vm, char **ret_json, struct fcvm_error *err);

/* Returns the host's port that leads to a published TCP port of the guest. */
int fcvm_vm_host_port(const struct fcvm_vm *vm, int guest_port, struct fcvm_error *err);

/*
 * The result is the command's exit status, or for the second the workload's. Cancelling that only
 * detaches. The third gives the command a terminal that leads to `fd`, such as a socket. The two
 * functions after them steer any of these, and ignore other operations.
 */
struct fcvm_op *fcvm_vm_exec(struct fcvm_vm *vm, const char *const *command,
			     const char *const *options, const int streams[3]);
struct fcvm_op *fcvm_vm_attach(struct fcvm_vm *vm, const int streams[3]);
struct fcvm_op *fcvm_vm_exec_terminal(struct fcvm_vm *vm, const char *const *command,
				      const char *const *options, int fd, unsigned short rows,
				      unsigned short columns);
void fcvm_exec_signal(struct fcvm_op *op, int number);
void fcvm_exec_resize(struct fcvm_op *op, unsigned short rows, unsigned short columns);

/* Writes the workload's output so far or, with "follow", until its end. Either may be -1. */
struct fcvm_op *fcvm_vm_logs(struct fcvm_vm *vm, const char *const *options, int output_fd,
			     int error_fd);

/* Files to and from a container, running or not. The last two take and give a tar. */
struct fcvm_op *fcvm_vm_copy_in(struct fcvm_vm *vm, const char *host_path, const char *guest_path,
				const char *const *options);
struct fcvm_op *fcvm_vm_copy_out(struct fcvm_vm *vm, const char *guest_path, const char *host_path,
				 const char *const *options);
struct fcvm_op *fcvm_vm_put_archive(struct fcvm_vm *vm, int archive_fd, const char *guest_path,
				    const char *const *options);
struct fcvm_op *fcvm_vm_get_archive(struct fcvm_vm *vm, const char *guest_path, int archive_fd,
				    const char *const *options);

/* It fails if the VM ends first. */
struct fcvm_op *fcvm_vm_wait_healthy(struct fcvm_vm *vm);

/* The result of these two is the workload's exit status. */
struct fcvm_op *fcvm_vm_wait(struct fcvm_vm *vm);
struct fcvm_op *fcvm_vm_stop(struct fcvm_vm *vm, int grace_ms);

struct fcvm_op *fcvm_vm_signal(struct fcvm_vm *vm, int number);
struct fcvm_op *fcvm_vm_pause(struct fcvm_vm *vm);
struct fcvm_op *fcvm_vm_unpause(struct fcvm_vm *vm);

/* With "allow-egress=", changes where it may connect. What that forbids has ended by then. */
struct fcvm_op *fcvm_vm_update(struct fcvm_vm *vm, const char *const *options);

/* Saves the VM into its own directory, and ends its processes. */
struct fcvm_op *fcvm_vm_suspend(struct fcvm_vm *vm);

/* The container's files as a new image, whose name may be NULL, or as a tar. */
struct fcvm_op *fcvm_vm_commit(struct fcvm_vm *vm, const char *image, const char *const *options,
			       char ret_id[FCVM_IMAGE_ID_SIZE]);
struct fcvm_op *fcvm_vm_export(struct fcvm_vm *vm, int archive_fd);

/* Ends the VM if it runs, and removes it with its disk and log. */
struct fcvm_op *fcvm_vm_remove(struct fcvm_vm *vm);

struct fcvm_op *fcvm_vm_snapshot(struct fcvm_vm *vm, const char *tag, const char *const *options);
struct fcvm_op *fcvm_snapshot_remove(struct fcvm_host *host, const char *tag);

/* A snapshot to and from a registry. With "lazy", a pull is done once clones can start. */
struct fcvm_op *fcvm_snapshot_push(struct fcvm_host *host, const char *tag, const char *reference,
				   const char *const *options, char ret_digest[FCVM_DIGEST_SIZE]);
struct fcvm_op *fcvm_snapshot_pull(struct fcvm_host *host, const char *reference,
				   const char *const *options,
				   char ret_tag[FCVM_SNAPSHOT_TAG_SIZE]);

/* Makes a named volume, unless it exists. With "driver=disk" it is forked without a copy. */
struct fcvm_op *fcvm_volume_create(struct fcvm_host *host, const char *name,
				   const char *const *options);
struct fcvm_op *fcvm_volume_remove(struct fcvm_host *host, const char *name);

/* A VM joins a network with the option "network=NAME". */
struct fcvm_op *fcvm_network_create(struct fcvm_host *host, const char *name,
				    const char *const *options);
struct fcvm_op *fcvm_network_remove(struct fcvm_host *host, const char *name);

/* Forks all its members as of one instant. The copies are detached. `ret_json` may be NULL. */
struct fcvm_op *fcvm_network_fork(struct fcvm_host *host, const char *name, const char *new_name,
				  const char *const *options, char **ret_json);

#ifdef __cplusplus
}
#endif

#endif
