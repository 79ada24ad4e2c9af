/* What QEMU's driver does differently on each architecture. */
#pragma once

#include "core/buffer.h"
#include "vmm/kernel.h"

#ifdef __aarch64__
#define FCVM_QEMU_PROGRAM "qemu-system-aarch64"
#define FCVM_QEMU_KERNELS FCVM_KERNEL_ARM64_IMAGE
#else
#define FCVM_QEMU_PROGRAM "qemu-system-x86_64"
#define FCVM_QEMU_KERNELS (FCVM_KERNEL_PVH | FCVM_KERNEL_BZIMAGE)
#endif

struct fcvm_qemu_board {
	const char *machine, *emulated_cpu;
	bool reverses_devices; /* unless each is given its bus */
	void (*add_kernel_arguments)(bool has_kvm, struct fcvm_buffer *out);
};

extern const struct fcvm_qemu_board fcvm_qemu_board;
