/* What the agent is to run, from the spec and the image. */
#pragma once

#include "core/process.h"
#include "origin.h"

struct workload {
	/* That of a new VM, or the one command of a clone. No arguments means none. */
	struct fcvm_process process;

	/* The payloads of frames. The last two may be empty. */
	struct fcvm_buffer start, on_restore, health_check;

	bool has_health_check; /* a clone has its source's, and is sent none */
	bool is_attached;      /* to the caller's streams */
	bool takes_terminal;   /* the user types into it through this process's terminal */
};

/* The first two describe it in `config` too. A clone's has that already. */
int workload_from_image(struct workload *workload, const struct fcvm_spec *spec,
			const struct fcvm_image *image, cJSON *config, struct fcvm_error *err);
int workload_of_bare_machine(struct workload *workload, const struct fcvm_spec *spec, cJSON *config,
			     struct fcvm_error *err);
int workload_of_clone(struct workload *workload, const struct fcvm_spec *spec,
		      const struct origin *origin, struct fcvm_error *err);

/* For when the process's environment is complete. */
int workload_encode(struct workload *workload, const struct fcvm_spec *spec,
		    struct fcvm_error *err);
void workload_free(struct workload *workload);
