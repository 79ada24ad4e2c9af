/* How large a VM is made for its containers. It cannot grow afterwards. */
#pragma once

#include "config/config.h"

/* These are safe in the hands of a pod's author. */
#define SIZE_MEMORY_ANNOTATION "fcvm.memory"
#define SIZE_CPUS_ANNOTATION "fcvm.cpus"

struct size {
	int64_t room_bytes; /* for the containers */
	int64_t cpus;
};

/* `cgroups` are those of the VM's owner. */
int size_choose(const struct config *config, const struct fcvm_list *cgroups, struct size *ret,
		struct fcvm_error *err);

/* That of a pod with these limits. Each is NULL for none. */
int size_parse(const char *memory, const char *cpus, struct size *ret, struct fcvm_error *err);

/* With what the guest's kernel and agent take. */
int64_t size_memory_mib(struct size size);
struct size size_of_machine(int64_t memory_mib, int64_t cpus);
