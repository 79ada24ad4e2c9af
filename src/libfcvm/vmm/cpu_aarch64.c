#include "vmm/cpu.h"

#include <stdio.h>
#include <sys/auxv.h>

#ifndef AT_HWCAP3
#define AT_HWCAP3 29
#endif

/* KVM itself checks the registers that describe the rest, when a guest is restored. */
struct fcvm_cpu fcvm_cpu_here(void)
{
	struct fcvm_cpu cpu;

	snprintf(cpu.text, sizeof(cpu.text), "%-*s %lx %lx %lx", FCVM_CPU_MAKER_LENGTH, "arm64",
		 getauxval(AT_HWCAP), getauxval(AT_HWCAP2), getauxval(AT_HWCAP3));
	return cpu;
}

struct fcvm_cpu fcvm_cpu_here_like(const struct fcvm_cpu *seen)
{
	(void)seen;
	return fcvm_cpu_here();
}

const char *fcvm_cpu_word_name(size_t index)
{
	static const char *const names[] = { "HWCAP", "HWCAP2", "HWCAP3" };

	return names[index];
}

/* The kernel answers for this register. */
unsigned fcvm_cpu_model(void)
{
	uint64_t midr = 0;

	if (getauxval(AT_HWCAP) & HWCAP_CPUID)
		__asm__("mrs %0, midr_el1" : "=r"(midr));
	return (unsigned)midr;
}
