/* Where an archive goes: standard output, or a file that appears only once it is whole. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"

struct cli_output_file {
	int fd;
	const char *path;
	struct fcvm_buffer draft; /* its name until then, or empty */
};

#define CLI_OUTPUT_FILE_INIT                                                                       \
	{                                                                                          \
		.fd = -1                                                                           \
	}

/* `path` is NULL or "-" for standard output, which must not be a terminal. */
int cli_output_file_open(struct cli_output_file *file, const char *path, struct fcvm_error *err);

/* Keeps the file if `result` is 0, and removes it otherwise. Returns the result of it all. */
int cli_output_file_close(struct cli_output_file *file, int result, struct fcvm_error *err);
