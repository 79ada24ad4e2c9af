/* fcvm-cp: copies files between the host and a container, as a tar stream. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "cli/command.h"
#include "cli/task.h"
#include "confine/confine.h"
#include "core/io.h"
#include "ops/files.h"
#include "ops/starting.h"
#include "place.h"
#include "tar.h"
#include "tool.h"

static bool keeps_owners, follows_link;

static bool is_stream(const struct place *place)
{
	return !place->vm && strcmp(place->path, "-") == 0;
}

static int start_packing(const struct fcvm_vmdir *vm, const struct location *from, int out,
			 struct tool *tool, struct fcvm_error *err)
{
	const char *const argv[] = { "tar",	      "-c", "--numeric-owner", "-C",
				     from->directory, "--", from->name,	       NULL };

	return tool_start(vm, argv, -1, out, tool, err);
}

static int start_unpacking(const struct fcvm_vmdir *vm, const char *directory, int in,
			   struct tool *tool, struct fcvm_error *err)
{
	const char *const argv[] = { "tar", "-x", "--numeric-owner", "-C", directory, NULL };

	return tool_start(vm, argv, in, -1, tool, err);
}

/* To the working directory, and to what root needs to unpack for another user. */
static int confine(struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_NOBODY);

	fcvm_view_add(&view, AT_FDCWD, ".", FCVM_MAY_MANAGE);
	fcvm_view_add_system(&view);
	return fcvm_confine(&view, &fcvm_filter_unpacker,
			    FCVM_CAP(CHOWN) | FCVM_CAP(DAC_OVERRIDE) | FCVM_CAP(FOWNER), err);
}

static int copy_out(const struct place *source, const struct place *target, struct fcvm_error *err)
{
	AUTO_TOOL struct tool tool = TOOL_INIT;
	struct location from, to;
	int ends[2];

	int r = place_plan(source, is_stream(target) ? NULL : target, &from, &to, err);
	if (r < 0)
		return r;
	if (is_stream(target))
		return start_packing(source->vm, &from, STDOUT_FILENO, &tool, err)
			       ?: tool_finish(&tool, err);
	if (chdir(to.directory) < 0)
		return fcvm_fail_errno(err, "%s", to.directory);
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "make a pipe");
	FCVM_AUTO_CLOSE int in = ends[0];

	r = start_packing(source->vm, &from, ends[1], &tool, err);
	close(ends[1]);
	if (r < 0)
		return r;
	r = confine(err) ?: tar_unpack(in, from.name, to.name, keeps_owners, err);
	if (r < 0 && r != -ENODATA)
		return r;
	/* Padding may follow the archive's end. If the archive broke off, the guest knows why. */
	for (char rest[PIPE_BUF]; r == 0 && read(in, rest, sizeof(rest)) > 0;)
		continue;
	fcvm_close(&in);
	struct fcvm_error why;
	int packed = tool_finish(&tool, &why);

	if (packed == 0 || (packed == -EPIPE && r < 0))
		return r;
	return fcvm_fail(err, packed, "%s", why.message);
}

struct repacking {
	struct drafts *drafts;
	int out, list;
};

static int repack(void *object, struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_NOBODY);
	const struct repacking *repacking = object;

	fcvm_view_add_system(&view);
	int r = fcvm_confine(&view, &fcvm_filter_unpacker, 0, err)
			?: tar_repack(STDIN_FILENO, repacking->drafts, repacking->out, err);
	int saved = drafts_save(repacking->drafts, repacking->list);

	return r == 0 && saved < 0 ? fcvm_fail_code(err, saved, "list the archive's files") : r;
}

/* The archive may be a stranger's, so a confined process reads it. */
static int pack_stream(struct drafts *drafts, int out, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int list = memfd_create("drafts", MFD_CLOEXEC);

	if (list < 0)
		return fcvm_fail_errno(err, "make a memory file");
	int r = cli_task_run(repack, &(struct repacking){ drafts, out, list }, err);
	int loaded = drafts_load(drafts, list);

	return r == 0 && loaded < 0 ? fcvm_fail_code(err, loaded, "list the archive's files") : r;
}

/* With no `drafts`, the files go straight to their places. */
static int send_files(const struct place *source, const struct fcvm_vmdir *vm,
		      const struct location *to, struct drafts *drafts, struct fcvm_error *err)
{
	AUTO_TOOL struct tool tool = TOOL_INIT;
	struct fcvm_error why;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "make a pipe");
	FCVM_AUTO_CLOSE int out = ends[1];
	int r = start_unpacking(vm, to->directory, ends[0], &tool, err);

	close(ends[0]);
	if (r < 0)
		return r;
	r = is_stream(source)
		    ? pack_stream(drafts, out, err)
		    : tar_pack(source->resolved, to->name, keeps_owners, drafts, out, err);
	fcvm_close(&out);
	int unpacked = tool_finish(&tool, &why);

	/* If the guest stopped reading, it knows why. */
	return unpacked < 0 && (r == 0 || r == -EPIPE) ? fcvm_fail(err, unpacked, "%s", why.message)
						       : r;
}

/* Such a tree replaces nothing, and is spared a command for each of its directories. */
static bool is_new_tree(const struct place *source, const struct fcvm_vmdir *vm,
			const struct location *to)
{
	char path[2 * PATH_MAX];
	struct place top = { path, vm, path };
	struct fcvm_error ignored;

	snprintf(path, sizeof(path), "%s/%s", to->directory, to->name);
	return source->kind == PLACE_DIRECTORY && place_examine(&top, false, &ignored) == 0 &&
	       top.kind == PLACE_MISSING;
}

static int copy_in(const struct place *source, const struct place *target, struct fcvm_error *err)
{
	AUTO_DRAFTS struct drafts drafts = { 0 };
	struct location from, to = { 0 };

	if (is_stream(source) && target->kind != PLACE_DIRECTORY)
		return fcvm_fail(err, -ENOTDIR, "there is no directory %s to unpack the archive in",
				 target->typed);
	memcpy(to.directory, target->resolved, sizeof(to.directory));
	int r = (is_stream(source) ? 0 : place_plan(source, target, &from, &to, err))
			?: drafts_init(&drafts, err);
	if (r < 0)
		return r;
	if (!is_stream(source) && is_new_tree(source, target->vm, &to))
		return send_files(source, target->vm, &to, NULL, err);
	r = send_files(source, target->vm, &to, &drafts, err);
	return drafts_conclude(&drafts, target->vm, to.directory, r, err);
}

/* VM:PATH, unless what precedes the colon cannot be a name, as in ./a:b. */
static int open_place(const struct fcvm_store *store, const char *typed, struct fcvm_vmdir *vm,
		      struct place *place, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *name = strndup(typed, strcspn(typed, ":"));

	*place = (struct place){ .typed = typed, .path = typed };
	if (!name || !strchr(typed, ':') || !fcvm_is_valid_name(name))
		return 0;
	place->vm = vm;
	place->path = strchr(typed, ':') + 1;
	return fcvm_vmdir_open(store, name, vm, err);
}

struct copy {
	struct place source, target;
};

static int copy_files(void *object, struct fcvm_error *err)
{
	struct copy *copy = object;
	struct place *source = &copy->source, *target = &copy->target;

	int r = place_examine(source, follows_link, err) ?: place_examine(target, true, err);
	if (r < 0)
		return r;
	return source->vm ? copy_out(source, target, err) : copy_in(source, target, err);
}

/* The copy confines itself, so it is made apart, and this process sees the VM to its end. */
static int copy_with_any_vm(const struct fcvm_store *store, struct copy copy,
			    struct fcvm_error *err)
{
	struct place *inside = copy.source.vm ? &copy.source : &copy.target;
	FCVM_AUTO_VMDIR struct fcvm_vmdir claimed = FCVM_VMDIR_INIT;
	struct fcvm_runner runner = FCVM_RUNNER_INIT;
	struct fcvm_error ignored;

	int r = fcvm_claim_vm(store, inside->vm, &claimed, err);
	if (r < 0)
		return r == -EALREADY ? copy_files(&copy, err) : r;
	inside->vm = &claimed;
	r = fcvm_files_open(&claimed, FCVM_FILES_ALL, &runner, err)
		    ?: cli_task_run(copy_files, &copy, err);
	int closed = fcvm_files_close(store, &runner, r < 0 ? &ignored : err);

	return r ?: closed;
}

static int run(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_VMDIR struct fcvm_vmdir source_vm = FCVM_VMDIR_INIT;
	FCVM_AUTO_VMDIR struct fcvm_vmdir target_vm = FCVM_VMDIR_INIT;
	struct copy copy;

	signal(SIGPIPE, SIG_IGN);
	int r = fcvm_store_open(&store, err);
	if (r == 0)
		r = open_place(&store, operands[0], &source_vm, &copy.source, err);
	if (r == 0)
		r = open_place(&store, operands[1], &target_vm, &copy.target, err);
	if (r != 0)
		return r;
	if (!copy.source.vm == !copy.target.vm)
		return fcvm_fail(err, -EINVAL, "exactly one of the two paths must be VM:PATH");
	return copy_with_any_vm(&store, copy, err);
}

static const struct fcvm_option options[] = {
	{ "archive", NULL, "keep the files' owners", fcvm_as_flag, &keeps_owners },
	{ "follow-link", NULL, "if SOURCE is a symbolic link, copy what it leads to", fcvm_as_flag,
	  &follows_link },
	{ 0 },
};

static const struct cli_command command = {
	.operands = "SOURCE TARGET",
	.summary = "Copy files into or out of a container. One path is VM:PATH; the other may be - "
		   "for tar.",
	.options = options,
	.min_operands = 2,
	.max_operands = 2,
	.run = run,
};

int main(int argc, char **argv)
{
	(void)argc;
	return cli_main("fcvm-cp", (const struct cli_command *const[]){ &command, NULL }, argv);
}
