/* What a kernel's file is, and so how a VMM can enter it. */
#pragma once

#include "core/base.h"

/* A driver takes a set of these. */
enum fcvm_kernel_format {
	FCVM_KERNEL_UNKNOWN = 0, /* perhaps compressed */
	FCVM_KERNEL_PVH = 1 << 0,
	FCVM_KERNEL_LINUX_ELF = 1 << 1, /* entered in 64-bit mode, for want of a PVH note */
	FCVM_KERNEL_OTHER_ELF = 1 << 2, /* the same, and not Linux: nothing can enter it */
	FCVM_KERNEL_BZIMAGE = 1 << 3,
	FCVM_KERNEL_ARM64_IMAGE = 1 << 4,
};

#ifdef __aarch64__
#define FCVM_KERNELS_HERE FCVM_KERNEL_ARM64_IMAGE
#define FCVM_KERNELS_HERE_TEXT "an Image for arm64"
#else
#define FCVM_KERNELS_HERE (FCVM_KERNEL_PVH | FCVM_KERNEL_LINUX_ELF | FCVM_KERNEL_BZIMAGE)
#define FCVM_KERNELS_HERE_TEXT "a bzImage or ELF file for x86-64"
#endif

struct fcvm_kernel_kind {
	enum fcvm_kernel_format format;
	bool is_linux;
};

struct fcvm_kernel_kind fcvm_kernel_identify(int fd);

/* The name of its boot protocol. */
const char *fcvm_kernel_protocol(enum fcvm_kernel_format format);
