/* The container's device nodes, and which devices it may open. */
#pragma once

#include "cgroup.h"
#include "core/container_order.h"

/* Makes the nodes and links in /dev. The second mounts that first. `flags` are the container's. */
int devices_populate(uint64_t flags, bool has_kvm, struct fcvm_error *err);
int devices_mount(bool is_privileged, uint64_t flags, bool has_kvm, struct fcvm_error *err);

/* True for a container that can make nodes. Others are kept from devices by nodev mounts. */
static inline bool devices_need_filter(const struct fcvm_container_order *order)
{
	return fcvm_container_capabilities(order) & FCVM_CAP(MKNOD);
}

/* As in Docker, lets it make any node, but open only the devices that it has been given. */
int devices_filter(const struct cgroup *cgroup, uint64_t flags, struct fcvm_error *err);
