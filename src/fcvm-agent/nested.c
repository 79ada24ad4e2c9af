#include "nested.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "core/io.h"

#define VM_FILE "anon_inode:kvm-vm"

bool nested_is_possible(void)
{
	return access(KVM_DEVICE, F_OK) == 0;
}

static bool has_vm_open(const char *pid)
{
	FCVM_AUTO_LIST struct fcvm_list numbers = { 0 };
	char path[64], target[sizeof(VM_FILE)];

	snprintf(path, sizeof(path), "/proc/%s/fd", pid);
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, path);

	fcvm_list_dir(dirfd, ".", &numbers);
	for (size_t i = 0; i < numbers.count; i++)
		if (readlinkat(dirfd, numbers.items[i], target, sizeof(target)) ==
			    strlen(VM_FILE) &&
		    memcmp(target, VM_FILE, strlen(VM_FILE)) == 0)
			return true;
	return false;
}

/* KVM keeps no count that can be read, but whoever has a VM has it open. */
bool nested_vms_exist(void)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	if (nested_is_possible())
		fcvm_list_dir(AT_FDCWD, "/proc", &names);
	for (size_t i = 0; i < names.count; i++)
		if (isdigit(names.items[i][0]) && has_vm_open(names.items[i]))
			return true;
	return false;
}
