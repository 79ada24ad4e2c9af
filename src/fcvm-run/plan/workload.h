/* What the agent is to run, from the spec and the image. */
#pragma once

#include "core/process.h"
#include "origin.h"
#include "vmm/machine.h"

struct workload {
	/* That of a new VM, or the one command of a clone. No arguments means none. */
	struct fcvm_process process;
	size_t entrypoint_length; /* in words */

	/* The payloads of frames. The last two may be empty. */
	struct fcvm_buffer start, on_restore, health_check;

	bool has_health_check; /* a clone has its source's, and is sent none */
	bool is_attached;      /* to the caller's streams */
	bool takes_input;      /* from them too */
	bool takes_terminal;   /* the user types into it through this process's terminal */
};

/* The first two describe it in `config` too. One that is resumed has that already. */
int workload_from_image(struct workload *workload, const struct fcvm_spec *spec,
			const struct origin *origin, cJSON *config, struct fcvm_error *err);
int workload_of_bare_machine(struct workload *workload, const struct fcvm_spec *spec, cJSON *config,
			     struct fcvm_error *err);
int workload_of_source(struct workload *workload, const struct fcvm_spec *spec,
		       const struct origin *origin, struct fcvm_error *err);
int workload_of_pod(struct workload *workload, const struct origin *origin,
		    const struct fcvm_machine *machine, struct fcvm_error *err);

/* Makes it one that runs nothing, for access to the container's files. */
void workload_make_idle(struct workload *workload);

/* For when the process's environment is complete. */
int workload_encode(struct workload *workload, const struct fcvm_spec *spec,
		    struct fcvm_error *err);
void workload_free(struct workload *workload);
