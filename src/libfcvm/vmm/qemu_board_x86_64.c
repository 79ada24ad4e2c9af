#include <stdio.h>
#include <x86intrin.h>

#include "core/clock.h"
#include "vmm/qemu_board.h"

#define TSC_SAMPLE_NS (4 * FCVM_NS_PER_MS)

/* Takes the narrowest of several readings, as any one may be interrupted. */
static void read_clocks(uint64_t *ret_ticks, int64_t *ret_ns)
{
	uint64_t narrowest = UINT64_MAX;

	for (int i = 0; i < 16; i++) {
		uint64_t before = __rdtsc();
		int64_t now_ns = fcvm_clock_ns(CLOCK_MONOTONIC);
		uint64_t width = __rdtsc() - before;

		if (i == 0 || width < narrowest) {
			narrowest = width;
			*ret_ticks = before + width / 2;
			*ret_ns = now_ns;
		}
	}
}

/* An emulated guest reads the host's counter, and can hang trying to measure its rate itself. */
static uint64_t measure_tsc_khz(void)
{
	uint64_t first_ticks, last_ticks;
	int64_t first_ns, last_ns;

	read_clocks(&first_ticks, &first_ns);
	do
		read_clocks(&last_ticks, &last_ns);
	while (last_ns - first_ns < TSC_SAMPLE_NS);
	return (uint64_t)((double)(last_ticks - first_ticks) * 1e6 / (double)(last_ns - first_ns));
}

/* By default it would reboot through the firmware, which a snapshot does not hold. */
static void add_kernel_arguments(bool has_kvm, struct fcvm_buffer *out)
{
	fcvm_buffer_append_text(out, "console=ttyS0 reboot=t");
	if (has_kvm)
		return;
	/* An emulated CPU does not speculate, so there is nothing to mitigate. */
	fcvm_buffer_printf(out, " tsc_early_khz=%llu tsc=reliable no_timer_check mitigations=off",
			   (unsigned long long)measure_tsc_khz());
	/*
	 * QEMU 7.2's cmpxchg16b can leave an operand in the flags, and an interrupt just after it
	 * then crashes the kernel. Programs keep the instruction, which x86-64-v2 requires.
	 */
	fcvm_buffer_append_text(out, " clearcpuid=cx16");
	/* On one CPU it would take out each of its lock prefixes, which cost an emulator nothing.
	 */
	fcvm_buffer_append_text(out, " noreplace-smp");
}

const struct fcvm_qemu_board fcvm_qemu_board = {
	/* SeaBIOS, the usual default, puts the ACPI tables where the initramfs may end. */
	.machine = "microvm,firmware=qboot.rom",
	/* Five levels of page tables, and copying by bytes, only slow an emulator down. */
	.emulated_cpu = "max,la57=off,erms=off",
	.add_kernel_arguments = add_kernel_arguments,
};
