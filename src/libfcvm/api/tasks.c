/* The operations that are one run of a program each. */
#include <string.h>

#include "api/op.h"
#include "api/task.h"
#include "api/vm.h"

struct fcvm_op *fcvm_image_load(struct fcvm_host *host, int archive_fd,
				char ret_id[FCVM_IMAGE_ID_SIZE])
{
	return fcvm_task_begin(host,
			       (struct fcvm_task_order){ "fcvm-image", "load", .own_option = "ids",
							 .operand = "-", .input = &archive_fd,
							 .ret_id = ret_id });
}

struct fcvm_op *fcvm_image_pull(struct fcvm_host *host, const char *image,
				const char *const *options, char ret_id[FCVM_IMAGE_ID_SIZE])
{
	static const char *const known[] = { FCVM_REGISTRY_OPTIONS, NULL };

	return fcvm_task_begin(host,
			       (struct fcvm_task_order){ "fcvm-image", "pull", options, known,
							 .operand = image, .ret_id = ret_id });
}

struct fcvm_op *fcvm_image_push(struct fcvm_host *host, const char *image, const char *destination,
				const char *const *options, char ret_digest[FCVM_DIGEST_SIZE])
{
	static const char *const known[] = { FCVM_REGISTRY_OPTIONS, NULL };
	const char *const target[] = { destination, NULL };

	return fcvm_task_begin(host, (struct fcvm_task_order){
					     "fcvm-image", "push", options, known, .operand = image,
					     .more_operands = target, .ret_id = ret_digest });
}

struct fcvm_op *fcvm_snapshot_push(struct fcvm_host *host, const char *tag, const char *reference,
				   const char *const *options, char ret_digest[FCVM_DIGEST_SIZE])
{
	static const char *const known[] = { FCVM_REGISTRY_OPTIONS, "add", "no-trial",
					     "with-environment", NULL };
	const char *const target[] = { reference, NULL };

	return fcvm_task_begin(host, (struct fcvm_task_order){ "fcvm-image", "snapshot-push",
							       options, known, .operand = tag,
							       .more_operands = target,
							       .ret_id = ret_digest });
}

struct fcvm_op *fcvm_snapshot_pull(struct fcvm_host *host, const char *reference,
				   const char *const *options, char ret_tag[FCVM_SNAPSHOT_TAG_SIZE])
{
	static const char *const known[] = {
		FCVM_REGISTRY_OPTIONS, "cold", "lazy", "missing", "tag=", "vmm=", NULL
	};

	return fcvm_task_begin(host, (struct fcvm_task_order){ "fcvm-image", "snapshot-pull",
							       options, known, .operand = reference,
							       .ret_tag = ret_tag });
}

struct fcvm_op *fcvm_vm_snapshot(struct fcvm_vm *vm, const char *tag, const char *const *options)
{
	static const char *const known[] = { "compress", NULL };

	return fcvm_task_begin(vm->host,
			       (struct fcvm_task_order){ "fcvm-ctl", "snapshot-create", options,
							 known, "name=", vm->id, tag });
}

struct fcvm_op *fcvm_snapshot_remove(struct fcvm_host *host, const char *tag)
{
	return fcvm_task_begin(
		host, (struct fcvm_task_order){ "fcvm-ctl", "snapshot-remove", .operand = tag });
}

struct fcvm_op *fcvm_volume_create(struct fcvm_host *host, const char *name,
				   const char *const *options)
{
	static const char *const known[] = { "driver=", "label=", "size=", NULL };

	return fcvm_task_begin(host, (struct fcvm_task_order){ "fcvm-ctl", "volume-create", options,
							       known, .operand = name });
}

struct fcvm_op *fcvm_volume_remove(struct fcvm_host *host, const char *name)
{
	return fcvm_task_begin(
		host, (struct fcvm_task_order){ "fcvm-ctl", "volume-remove", .operand = name });
}

struct fcvm_op *fcvm_vm_remove(struct fcvm_vm *vm)
{
	return fcvm_task_begin(
		vm->host, (struct fcvm_task_order){ "fcvm-ctl", "remove", .own_option = "force",
						    .operand = vm->id, .may_print_nothing = true });
}

struct fcvm_op *fcvm_vm_start(struct fcvm_vm *vm, const char *const *options, const int streams[3])
{
	static const char *const known[] = { "cold", "no-snapshot", "secret-file=", "vmm=", NULL };

	return fcvm_task_begin(vm->host,
			       (struct fcvm_task_order){ "fcvm-ctl", "start", options, known,
							 .operand = vm->id, .streams = streams });
}

struct fcvm_op *fcvm_vm_restart(struct fcvm_vm *vm, const char *const *options)
{
	static const char *const known[] = { "secret-file=", "signal=", "timeout=", NULL };

	return fcvm_task_begin(vm->host, (struct fcvm_task_order){ "fcvm-ctl", "restart", options,
								   known, .operand = vm->id });
}

struct fcvm_op *fcvm_vm_update(struct fcvm_vm *vm, const char *const *options)
{
	static const char *const known[] = { "allow-egress=", NULL };

	return fcvm_task_begin(vm->host, (struct fcvm_task_order){ "fcvm-ctl", "update", options,
								   known, .operand = vm->id });
}

struct fcvm_op *fcvm_vm_suspend(struct fcvm_vm *vm)
{
	return fcvm_task_begin(
		vm->host, (struct fcvm_task_order){ "fcvm-ctl", "suspend", .operand = vm->id });
}

struct fcvm_op *fcvm_vm_commit(struct fcvm_vm *vm, const char *image, const char *const *options,
			       char ret_id[FCVM_IMAGE_ID_SIZE])
{
	static const char *const known[] = { "author=", "change=", "message=", NULL };
	const char *const name[] = { image, NULL };

	return fcvm_task_begin(vm->host,
			       (struct fcvm_task_order){ "fcvm-image", "commit", options, known,
							 .operand = vm->id, .more_operands = name,
							 .ret_id = ret_id });
}

struct fcvm_op *fcvm_vm_export(struct fcvm_vm *vm, int archive_fd)
{
	return fcvm_task_begin(vm->host,
			       (struct fcvm_task_order){ "fcvm-image", "export", .operand = vm->id,
							 .output = &archive_fd,
							 .may_print_nothing = true });
}

struct fcvm_op *fcvm_image_save(struct fcvm_host *host, const char *const *images, int archive_fd)
{
	return fcvm_task_begin(
		host, (struct fcvm_task_order){ "fcvm-image", "save", .more_operands = images,
						.output = &archive_fd, .may_print_nothing = true });
}

struct fcvm_op *fcvm_vm_wait_healthy(struct fcvm_vm *vm)
{
	return fcvm_task_begin(
		vm->host,
		(struct fcvm_task_order){ "fcvm-ctl", "wait", .own_option = "condition=healthy",
					  .operand = vm->id, .may_print_nothing = true });
}

struct fcvm_op *fcvm_vm_logs(struct fcvm_vm *vm, const char *const *options, int output_fd,
			     int error_fd)
{
	static const char *const known[] = { "follow",	   "network", "since=", "tail=",
					     "timestamps", "until=",  NULL };
	const int streams[] = { -1, output_fd, error_fd };

	return fcvm_task_begin(vm->host,
			       (struct fcvm_task_order){ "fcvm-ctl", "logs", options, known,
							 .operand = vm->id, .streams = streams,
							 .may_print_nothing = true });
}

struct fcvm_op *fcvm_host_list(struct fcvm_host *host, enum fcvm_listing listing,
			       const char *const *options, char **ret_json)
{
	static const struct {
		const char *program, *command, *known[4];
	} listings[] = {
		[FCVM_LIST_VMS] = { "fcvm-ctl", "list", { "all", "filter=", "last=" } },
		[FCVM_LIST_IMAGES] = { "fcvm-image", "list" },
		[FCVM_LIST_SNAPSHOTS] = { "fcvm-ctl", "snapshot-list", { "cache", "cannot-run" } },
		[FCVM_LIST_VOLUMES] = { "fcvm-ctl", "volume-list", { "filter=" } },
		[FCVM_LIST_NETWORKS] = { "fcvm-ctl", "network-list", { "filter=" } },
		[FCVM_LIST_USAGE] = { "fcvm-ctl", "system-df", { "verbose" } },
	};

	if ((size_t)listing >= FCVM_COUNT(listings))
		return fcvm_op_refuse(-EINVAL, "there is no such listing; see fcvm_host_list(3)");
	return fcvm_task_begin(host, (struct fcvm_task_order){ listings[listing].program,
							       listings[listing].command, options,
							       listings[listing].known, "json",
							       .ret_text = ret_json });
}

struct fcvm_op *fcvm_network_create(struct fcvm_host *host, const char *name,
				    const char *const *options)
{
	static const char *const known[] = { "ignore", "internal", "label=", "subnet=", NULL };

	return fcvm_task_begin(host, (struct fcvm_task_order){ "fcvm-ctl", "network-create",
							       options, known, .operand = name });
}

struct fcvm_op *fcvm_network_remove(struct fcvm_host *host, const char *name)
{
	return fcvm_task_begin(
		host, (struct fcvm_task_order){ "fcvm-ctl", "network-remove", .operand = name });
}

struct fcvm_op *fcvm_network_fork(struct fcvm_host *host, const char *name, const char *new_name,
				  const char *const *options, char **ret_json)
{
	static const char *const known[] = { "forkable",      "label=",	  "rm",
					     "share-volumes", "timeout=", NULL };
	const char *const target[] = { new_name, NULL };

	return fcvm_task_begin(
		host, (struct fcvm_task_order){ "fcvm-ctl", "network-fork", options, known, "json",
						.operand = name, .more_operands = target,
						.options_come_last = true, .ret_text = ret_json });
}

/* With no `host_path`, the other end is a tar in the descriptor. */
static struct fcvm_op *copy(const struct fcvm_vm *vm, bool is_inward, const char *guest_path,
			    const char *host_path, int archive_fd, const char *const *options)
{
	static const char *const known[] = { "archive", "follow-link", NULL };
	FCVM_AUTO_LIST struct fcvm_list paths = { 0 };

	fcvm_list_printf(&paths, "%s:%s", vm->id, guest_path);
	/* It must pass neither for VM:PATH nor for "-". */
	if (host_path)
		fcvm_list_printf(&paths, "%s%s", strchr("/", host_path[0]) ? "" : "./", host_path);
	else
		fcvm_list_add(&paths, "-");
	if (paths.failed)
		return NULL;
	const char *const target[] = { paths.items[!is_inward], NULL };

	return fcvm_task_begin(vm->host,
			       (struct fcvm_task_order){
				       "fcvm-cp", NULL, options, known,
				       .operand = paths.items[is_inward], .more_operands = target,
				       .input = !host_path && is_inward ? &archive_fd : NULL,
				       .output = !host_path && !is_inward ? &archive_fd : NULL,
				       .may_print_nothing = true });
}

struct fcvm_op *fcvm_vm_copy_in(struct fcvm_vm *vm, const char *host_path, const char *guest_path,
				const char *const *options)
{
	return copy(vm, true, guest_path, host_path, -1, options);
}

struct fcvm_op *fcvm_vm_copy_out(struct fcvm_vm *vm, const char *guest_path, const char *host_path,
				 const char *const *options)
{
	return copy(vm, false, guest_path, host_path, -1, options);
}

struct fcvm_op *fcvm_vm_put_archive(struct fcvm_vm *vm, int archive_fd, const char *guest_path,
				    const char *const *options)
{
	return copy(vm, true, guest_path, NULL, archive_fd, options);
}

struct fcvm_op *fcvm_vm_get_archive(struct fcvm_vm *vm, const char *guest_path, int archive_fd,
				    const char *const *options)
{
	return copy(vm, false, guest_path, NULL, archive_fd, options);
}
