/* Checking snapshots, and moving them between stores. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/report.h"
#include "commands.h"
#include "core/io.h"
#include "store/contents.h"
#include "store/transfer.h"
#include "text/format.h"
#include "vmm/release.h"

static const char *path, *new_tag;

static int open_snapshot(const char *tag, struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	const struct fcvm_store *store;

	return open_store(&store, err) ?: fcvm_snapshot_open(store, tag, snapshot, err);
}

/* It is whole all the same, and may be kept here for another machine. */
static void warn_unless_it_runs(const char *tag, const struct fcvm_snapshot *snapshot)
{
	FCVM_AUTO_VERSIONS struct fcvm_versions known = { 0 };
	const struct fcvm_store *store;
	struct fcvm_error why;

	if (open_store(&store, &why) < 0 ||
	    fcvm_release_check(store, fcvm_json_get(snapshot->record, "config"), &known, &why) < 0)
		cli_report("warning: snapshot %s cannot run here: %s", tag, why.message);
}

static int verify_one(const char *tag, struct fcvm_error *err)
{
	FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = FCVM_SNAPSHOT_INIT;

	int r = open_snapshot(tag, &snapshot, err)
			?: fcvm_snapshot_blame(tag, fcvm_snapshot_verify(&snapshot, err), err);
	if (r < 0)
		return r;
	cli_print_line(tag);
	warn_unless_it_runs(tag, &snapshot);
	return 0;
}

static bool names_a_file(void)
{
	return path && strcmp(path, "-") != 0;
}

static int export(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = FCVM_SNAPSHOT_INIT;
	struct cli_output_file file = CLI_OUTPUT_FILE_INIT;

	int r = open_snapshot(operands[0], &snapshot, err)
			?: cli_output_file_open(&file, path, err);
	if (r == 0)
		r = fcvm_snapshot_export(&snapshot, operands[0], file.fd, err);
	return cli_output_file_close(&file, r, err);
}

static int import(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd =
		names_a_file() ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	FCVM_AUTO_FREE char *tag = NULL;
	const struct fcvm_store *store;

	(void)operands;
	if (fd < 0)
		return fcvm_fail_errno(err, "open %s", path ?: "standard input");
	if (isatty(fd))
		return fcvm_fail(err, -EINVAL, "a snapshot cannot be typed; use -i, or a pipe");
	int r = open_store(&store, err) ?: fcvm_snapshot_import(store, fd, new_tag, &tag, err);
	if (r == 0)
		cli_print_line(tag);
	return r;
}

static const struct fcvm_option export_options[] = {
	{ "output", "FILE", "write this file, not standard output", fcvm_as_text, &path },
	{ 0 },
};

static const struct fcvm_option import_options[] = {
	{ "input", "FILE", "read this file, not standard input", fcvm_as_text, &path },
	{ "tag", "TAG", "give it this name, not the one that it had", fcvm_as_name, &new_tag },
	{ 0 },
};

const struct cli_command snapshot_verify_command = {
	"snapshot-verify",
	"TAG...",
	"Read snapshots through, and check them.",
	.each = verify_one,
};
const struct cli_command snapshot_export_command = {
	"snapshot-export", "TAG", "Write a snapshot as one stream.", export_options, 1, 1, export,
};
const struct cli_command snapshot_import_command = {
	"snapshot-import", "", "Add a snapshot from such a stream.", import_options, 0, 0, import,
};
