/* The "process" of config.json, which is also what an exec is given. */
#pragma once

#include "config/reader.h"
#include "core/pod.h"
#include "core/process.h"

#define USUAL_UMASK 022

struct process {
	struct fcvm_process order;
	struct fcvm_credentials credentials;
};

/* Fills in a zeroed one, whose order the caller frees. */
void process_read(struct reader *reader, const cJSON *json, struct process *process);

/* Appends the fields of a START in the container `id`. */
int process_encode(const struct process *process, const char *id, struct fcvm_buffer *out,
		   struct fcvm_error *err);

static inline bool process_has_terminal(const struct process *process)
{
	return process->order.flags & FCVM_PROCESS_TERMINAL;
}
