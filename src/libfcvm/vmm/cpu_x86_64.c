/*
 * The features are KVM's list, and not the processor's own. That leaves out what only a host can
 * use, and what its kernel has turned off.
 */
#include "vmm/cpu.h"

#include <cpuid.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include <linux/kvm.h>

#define MAX_KVM_LEAVES 256

/* Version 0.2 stored only so many words, and took them from the processor itself. */
#define SHORT_WORD_COUNT 3

/* Its lowest byte is no set of features, but a version that has all of the earlier ones. */
#define AVX10_LEAF 0x24

enum {
	EAX,
	EBX,
	ECX,
	EDX
};

struct leaf {
	unsigned registers[4];
};

#define WORD(leaf, subleaf, register)                                                              \
	{                                                                                          \
		leaf, subleaf, register, "CPUID " #leaf "." #subleaf "." #register                 \
	}

/* The order is part of a snapshot's format, so new ones go last. */
static const struct word {
	unsigned leaf, subleaf, register_index;
	const char *name;
} words[] = {
	WORD(0x1, 0, ECX),	  WORD(0x7, 0, EBX),	    WORD(0x7, 0, ECX),
	WORD(0x1, 0, EDX),	  WORD(0x7, 0, EDX),	    WORD(0x7, 1, EAX),
	WORD(0x7, 1, EBX),	  WORD(0x7, 1, ECX),	    WORD(0x7, 1, EDX),
	WORD(0x7, 2, EDX),	  WORD(0xd, 0, EAX),	    WORD(0xd, 1, EAX),
	WORD(0xd, 1, ECX),	  WORD(0x1e, 1, EAX),	    WORD(0x24, 0, EBX),
	WORD(0x80000001, 0, ECX), WORD(0x80000001, 0, EDX), WORD(0x80000007, 0, EDX),
	WORD(0x80000008, 0, EBX), WORD(0x80000021, 0, EAX),
};

static struct leaf ask_processor(unsigned number, unsigned subleaf)
{
	struct leaf leaf = { 0 };
	unsigned *in = leaf.registers;

	__get_cpuid_count(number, subleaf, &in[EAX], &in[EBX], &in[ECX], &in[EDX]);
	return leaf;
}

static struct leaf look_up(const struct kvm_cpuid2 *list, const struct word *word)
{
	for (const struct kvm_cpuid_entry2 *entry = list->entries;
	     entry < list->entries + list->nent; entry++)
		if (entry->function == word->leaf && entry->index == word->subleaf)
			return (struct leaf){ { entry->eax, entry->ebx, entry->ecx, entry->edx } };
	return (struct leaf){ 0 };
}

static struct fcvm_cpu begin_with_maker(void)
{
	struct leaf first = ask_processor(0, 0);
	const unsigned maker[] = { first.registers[EBX], first.registers[EDX],
				   first.registers[ECX] };
	struct fcvm_cpu cpu = { "" };

	memcpy(cpu.text, maker, FCVM_CPU_MAKER_LENGTH);
	return cpu;
}

static void add_word(struct fcvm_cpu *cpu, const struct word *word, struct leaf leaf)
{
	unsigned bits = leaf.registers[word->register_index];
	size_t length = strlen(cpu->text);

	if (word->leaf == AVX10_LEAF)
		bits = (bits & ~0xffU) | ((1U << MIN(bits & 0xff, 8U)) - 1);
	snprintf(cpu->text + length, sizeof(cpu->text) - length, " %x", bits);
}

struct fcvm_cpu fcvm_cpu_here(void)
{
	union {
		struct kvm_cpuid2 list;
		char room[sizeof(struct kvm_cpuid2) +
			  MAX_KVM_LEAVES * sizeof(struct kvm_cpuid_entry2)];
	} answer = { .room = "" };
	FCVM_AUTO_CLOSE int kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);
	struct fcvm_cpu cpu = begin_with_maker();

	answer.list.nent = MAX_KVM_LEAVES;
	if (ioctl(kvm, KVM_GET_SUPPORTED_CPUID, &answer.list) < 0)
		answer.list.nent = 0;
	for (size_t i = 0; i < FCVM_COUNT(words); i++)
		add_word(&cpu, &words[i], look_up(&answer.list, &words[i]));
	return cpu;
}

struct fcvm_cpu fcvm_cpu_here_like(const struct fcvm_cpu *seen)
{
	size_t count = 0;

	for (size_t i = FCVM_CPU_MAKER_LENGTH; i < strlen(seen->text); i++)
		count += seen->text[i] == ' ';
	if (count > SHORT_WORD_COUNT)
		return fcvm_cpu_here();
	struct fcvm_cpu cpu = begin_with_maker();

	for (size_t i = 0; i < SHORT_WORD_COUNT; i++)
		add_word(&cpu, &words[i], ask_processor(words[i].leaf, words[i].subleaf));
	return cpu;
}

const char *fcvm_cpu_word_name(size_t index)
{
	return words[index].name;
}

unsigned fcvm_cpu_model(void)
{
	return ask_processor(1, 0).registers[EAX];
}
