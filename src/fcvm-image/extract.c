/* Taking one file out of a tar, for set-up. */
#include "bundle.h"
#include "commands.h"

static int run(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_CLEANUP(bundle_close) struct bundle bundle = BUNDLE_INIT;
	AUTO_BLOB struct blob file = BLOB_INIT;

	int r = open_store(&store, err) ?: bundle_open(&store, operands[0], &bundle, err);
	if (r < 0)
		return r;
	r = bundle_open_file(&bundle, operands[1], &file, err);
	if (r == -ENOENT)
		return fcvm_fail(err, r, "the archive has no file %.300s", operands[1]);
	return r ?: blob_expand_to_file(&file, STDOUT_FILENO, err);
}

const struct cli_command extract_command = {
	"extract",
	"ARCHIVE PATH",
	"Write a file of a tar to standard output, uncompressed.",
	NULL,
	2,
	2,
	run,
};
