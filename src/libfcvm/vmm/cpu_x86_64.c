#include "vmm/cpu.h"

#include <cpuid.h>
#include <stdio.h>

/* Not those that come and go with microcode and kernels. */
#define BASIC_EXTENSIONS                                                                           \
	(bit_SSE3 | bit_PCLMUL | bit_SSSE3 | bit_FMA | bit_CMPXCHG16B | bit_SSE4_1 | bit_SSE4_2 |  \
	 bit_MOVBE | bit_POPCNT | bit_AES | bit_XSAVE | bit_AVX | bit_F16C)
#define LATER_EXTENSIONS                                                                           \
	(bit_BMI | bit_AVX2 | bit_BMI2 | bit_ADX | bit_SHA | bit_AVX512F | bit_AVX512DQ |          \
	 bit_AVX512IFMA | bit_AVX512CD | bit_AVX512BW | (unsigned)bit_AVX512VL)
#define LATEST_EXTENSIONS                                                                          \
	(bit_AVX512VBMI | bit_AVX512VBMI2 | bit_GFNI | bit_VAES | bit_VPCLMULQDQ |                 \
	 bit_AVX512VNNI | bit_AVX512BITALG | bit_AVX512VPOPCNTDQ)

struct leaf {
	unsigned a, b, c, d;
};

static struct leaf ask(unsigned number)
{
	struct leaf leaf = { 0 };

	__get_cpuid_count(number, 0, &leaf.a, &leaf.b, &leaf.c, &leaf.d);
	return leaf;
}

struct fcvm_cpu fcvm_cpu_here(void)
{
	struct leaf first = ask(0), later = ask(7);
	const unsigned maker[] = { first.b, first.d, first.c };
	struct fcvm_cpu cpu;

	snprintf(cpu.text, sizeof(cpu.text), "%.*s %x %x %x", FCVM_CPU_MAKER_LENGTH,
		 (const char *)maker, ask(1).c & BASIC_EXTENSIONS, later.b & LATER_EXTENSIONS,
		 later.c & LATEST_EXTENSIONS);
	return cpu;
}

unsigned fcvm_cpu_model(void)
{
	return ask(1).a;
}
