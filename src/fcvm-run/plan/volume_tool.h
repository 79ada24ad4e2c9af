/* Having fcvm-fusepipe fill a volume, before there is a VM. */
#pragma once

#include "mount_set.h"

/* For making a copy of a volume, or filling one. */
#define VOLUME_COPY_LIMIT_MS 600000

struct volume_job {
	const struct fcvm_list *arguments; /* a command and its options */
	const char *operand;		   /* before the usual two, or NULL */
	int volume, workplace;		   /* directories */
	int input, output;		   /* the second may be negative */
	const char *title;
};

int volume_tool_run(const struct mount_set *set, const struct volume_job *job,
		    struct fcvm_error *err);
