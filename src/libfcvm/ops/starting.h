/* Starting a VM that exists. Its directory is claimed, and then passes to a chain of programs. */
#pragma once

#include "ops/runner.h"

/* fcvm_vmdir_claim(), with the usual patience. */
int fcvm_claim_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		  struct fcvm_vmdir *claimed, struct fcvm_error *err);

/* Appends the chain, to which further options of fcvm-run may be added. */
int fcvm_starting_spell_chain(bool publishes_ports, const struct fcvm_list *secret_files,
			      struct fcvm_list *argv, struct fcvm_error *err);

/*
 * Runs such a chain, and waits until its VM is ready. Fails with the runner's last words, and
 * leaves its status in `ret_status` if it gave one. The caller closes `runner` in any case.
 */
int fcvm_starting_run(struct fcvm_runner *runner, const struct fcvm_chain *chain, int *ret_status,
		      struct fcvm_error *err);
