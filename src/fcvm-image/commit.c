/* The commands that take a container's files: as an archive, or as a new image. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

#include "build.h"
#include "changes.h"
#include "cli/output_file.h"
#include "cli/report.h"
#include "cli/task.h"
#include "commands.h"
#include "confinement.h"
#include "root_tar.h"
#include "store/definition.h"
#include "text/format.h"
#include "vm_disks.h"

static const char *output_path, *author, *message;
static struct fcvm_list changes;

struct packing {
	struct overlay_disks disks;
	bool is_layer;
	int out, unused;
};

static int pack(void *object, struct fcvm_error *err)
{
	struct packing *packing = object;

	fcvm_close(&packing->unused);
	return root_tar_confine(err)
		       ?: root_tar_write(packing->disks, packing->is_layer,
					 &(struct tar_sink){ tar_write_to_fd, &packing->out }, err);
}

static int export(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	AUTO_VM_DISKS struct vm_disks opened = VM_DISKS_INIT;
	struct cli_output_file file = CLI_OUTPUT_FILE_INIT;

	int r = cli_output_file_open(&file, output_path, err) ?: open_store(&store, err);
	if (r == 0)
		r = vm_disks_open(&store, operands[0], &opened, err);
	if (r == 0)
		r = cli_task_run(pack, &(struct packing){ opened.disks, false, file.fd, -1 }, err);
	return cli_output_file_close(&file, r, err);
}

static cJSON *describe_history(const char *now)
{
	cJSON *history = cJSON_CreateArray(), *step = cJSON_CreateObject();

	fcvm_json_set_text(step, "created", now);
	fcvm_json_set_text(step, "created_by", "fcvm commit");
	if (message)
		fcvm_json_set_text(step, "comment", message);
	fcvm_json_append(history, step);
	return history;
}

static void describe_stop_signal(const cJSON *config, cJSON *defaults)
{
	int64_t number = fcvm_json_number(config, "stop_signal");
	char text[24];

	snprintf(text, sizeof(text), "%d", (int)number);
	if (number != SIGTERM || fcvm_json_get(defaults, "StopSignal"))
		fcvm_json_set_text(defaults, "StopSignal", text);
}

/* As in Docker, the image gets the container's settings, and not those of the earlier image. */
static int describe(const struct fcvm_store *store, const struct fcvm_vmdir *vm, cJSON *members,
		    struct fcvm_error *err)
{
	const cJSON *config = fcvm_json_get(vm->record, "config");
	FCVM_AUTO_IMAGE struct fcvm_image definition = FCVM_IMAGE_INIT;
	struct fcvm_phrase now = fcvm_format_now();
	struct fcvm_error warning;

	int r = fcvm_definition_open(store, vm->fd, config, &definition, &warning, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "VM %s", vm->name);
	if (warning.message[0])
		cli_report("warning: VM %s: %s", vm->name, warning.message);
	cJSON *defaults = cJSON_Duplicate(fcvm_image_defaults(&definition), true);

	fcvm_json_set(defaults, "Labels", cJSON_Duplicate(fcvm_json_get(config, "labels"), true));
	describe_stop_signal(config, defaults);
	fcvm_definition_merge_health_check(config, defaults);
	for (size_t i = 0; i < changes.count && r == 0; i++)
		r = change_apply(changes.items[i], defaults, err);
	fcvm_json_set(members, "config", defaults);
	fcvm_json_set_text(members, "created", now.text);
	if (author)
		fcvm_json_set_text(members, "author", author);
	fcvm_json_set(members, "history", describe_history(now.text));
	return r;
}

/* Another process reads the disks, and so has no way to the store. */
static int build(const struct fcvm_store *store, const struct vm_disks *opened,
		 const cJSON *members, const struct fcvm_list *names, struct digest *ret_id,
		 struct fcvm_error *err)
{
	const char *parent_id =
		fcvm_json_text(fcvm_json_get(opened->vm.record, "config"), "image_id");
	struct fcvm_error why;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "make a pipe");
	AUTO_BLOB struct blob root = { ends[0], .size = BLOB_STREAM };
	int task = cli_task_start(pack, &(struct packing){ opened->disks, true, ends[1], ends[0] },
				  err);

	close(ends[1]);
	if (task < 0)
		return task;
	int r = confine_for_archive(store, NULL, err)
			?: build_image_from_root(store, &root, members, parent_id, names, ret_id,
						 err);

	blob_close(&root);
	int packed = cli_task_finish(task, &why);

	return r < 0 && packed < 0 && packed != -EPIPE ? fcvm_fail(err, packed, "%s", why.message)
						       : r;
}

static int add_name(const char *text, struct fcvm_list *names, struct fcvm_error *err)
{
	struct fcvm_reference reference;

	int r = fcvm_reference_parse_new(text, &reference, err);
	if (r == 0)
		fcvm_list_add(names, reference.name);
	return names->failed ? fcvm_fail_memory(err) : r;
}

static int commit(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	AUTO_VM_DISKS struct vm_disks opened = VM_DISKS_INIT;
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	FCVM_AUTO_JSON cJSON *members = cJSON_CreateObject();
	struct digest id;

	int r = operands[1] ? add_name(operands[1], &names, err) : 0;
	if (r == 0)
		r = open_store(&store, err) ?: vm_disks_open(&store, operands[0], &opened, err);
	if (r == 0)
		r = describe(&store, &opened.vm, members, err)
			    ?: build(&store, &opened, members, &names, &id, err);
	if (r == 0)
		printf(FCVM_DIGEST_PREFIX "%s\n", id.digits);
	return r;
}

/* It is tried at once, so that a mistake costs no copy of a disk. */
static int parse_change(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *trial = cJSON_CreateObject();

	return change_apply(value, trial, err) ?: fcvm_as_item(option, value, err);
}

static const struct fcvm_option export_options[] = {
	{ "output", "FILE", "write this file, not standard output", fcvm_as_text, &output_path },
	{ 0 },
};

static const struct fcvm_option commit_options[] = {
	{ "author", "NAME", "the image's author", fcvm_as_text, &author },
	{ "change", "INSTRUCTION", "apply this line of a Dockerfile", parse_change, &changes },
	{ "message", "TEXT", "a comment for its history", fcvm_as_text, &message },
	{ 0 },
};

const struct cli_command export_command = {
	"export", "VM", "Write a container's files as a tar.", export_options, 1, 1, export,
};
const struct cli_command commit_command = {
	"commit",
	"VM [IMAGE]",
	"Make an image from a container, and print its id.",
	commit_options,
	1,
	2,
	commit,
};
