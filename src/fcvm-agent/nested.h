/* VMs that the guest runs itself. */
#pragma once

#include <stdbool.h>

#define KVM_DEVICE "/dev/kvm"

bool nested_is_possible(void);
bool nested_vms_exist(void);
