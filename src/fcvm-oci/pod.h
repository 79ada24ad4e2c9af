/*
 * The VM that a container runs in. A network namespace has one: the first container there starts
 * it, and is its owner, with whom it ends. Those that join the namespace join the VM.
 */
#pragma once

#include "config/config.h"
#include "container.h"
#include "ops/runner.h"
#include "size.h"

/* Fails, and says what to do, if no VM could start. */
int pod_check_host(const struct fcvm_store *store, struct fcvm_error *err);

/*
 * Opens the container's network namespace, unless that is to be a new one. If it has a VM already,
 * opens that one's `owner` too. The second moves this process there.
 */
int pod_open_network(const struct container *container, const struct config *config, int *ret_fd,
		     struct container *owner, struct fcvm_error *err);
int pod_enter_network(struct container *container, const struct config *config, int fd, bool has_vm,
		      struct fcvm_error *err);

/* The start of a VM's command line, and the options of one that is not a snapshot's clone. */
int pod_spell_runner(struct fcvm_list *argv, struct fcvm_error *err);
void pod_spell_machine(struct size size, struct fcvm_list *argv);

/* Starts the VM in this process's namespace and cgroups, on a leash, as a clone of any snapshot
 * that the record has. The second waits for it. */
int pod_start(struct container *container, const struct config *config,
	      const struct fcvm_list *cgroups, struct fcvm_runner *runner, struct fcvm_error *err);
int pod_await(struct container *container, struct fcvm_runner *runner, struct fcvm_error *err);

int pod_join(struct container *container, const struct container *owner, struct fcvm_error *err);

static inline bool pod_is_owned_by(const struct container *container)
{
	return fcvm_json_get(container->record, "network_namespace");
}

/* Fails unless the VM can give the container these, at first or later. */
int pod_check_resources(const struct container *container, const struct resources *resources,
			struct fcvm_error *err);
int pod_check_update(const struct container *container, const struct resources *resources,
		     struct fcvm_error *err);

/* Appends the fields that name the containers whose other namespaces it joins. */
int pod_name_namespaces(const struct container *container, const struct config *config,
			struct fcvm_buffer *fields, struct fcvm_error *err);

/* For an owner whose stand-in has ended: returns once nothing of its VM is left in the store. */
void pod_clear(const struct container *container);
