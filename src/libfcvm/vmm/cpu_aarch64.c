#include "vmm/cpu.h"

#include <stdio.h>
#include <sys/auxv.h>

struct fcvm_cpu fcvm_cpu_here(void)
{
	struct fcvm_cpu cpu;

	snprintf(cpu.text, sizeof(cpu.text), "%-*s %lx %lx", FCVM_CPU_MAKER_LENGTH, "arm64",
		 getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
	return cpu;
}

/* The kernel answers for this register. */
unsigned fcvm_cpu_model(void)
{
	uint64_t midr = 0;

	if (getauxval(AT_HWCAP) & HWCAP_CPUID)
		__asm__("mrs %0, midr_el1" : "=r"(midr));
	return (unsigned)midr;
}
