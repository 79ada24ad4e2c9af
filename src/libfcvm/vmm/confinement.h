/* What a VMM is confined to: its own VM's files and devices, and a share of the machine. */
#pragma once

#include "confine/cgroup.h"
#include "confine/jail.h"
#include "vmm/driver.h"

void fcvm_vmm_describe_jail(const struct fcvm_vmm *vmm, const char *program,
			    const struct fcvm_inherited_fds *inherited, struct fcvm_jail *jail);

struct fcvm_cgroup_limits fcvm_vmm_cgroup_limits(const struct fcvm_vmm *vmm);
