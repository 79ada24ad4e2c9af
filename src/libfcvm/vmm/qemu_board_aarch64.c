#include "vmm/qemu_board.h"

static void add_kernel_arguments(bool has_kvm, struct fcvm_buffer *out)
{
	fcvm_buffer_append_text(out, "console=ttyAMA0");
	/* An emulated CPU does not speculate, so there is nothing to mitigate. */
	if (!has_kvm)
		fcvm_buffer_append_text(out, " mitigations=off");
}

const struct fcvm_qemu_board fcvm_qemu_board = {
	/* Without PCI devices there is no use for an ITS, whose tables a save would have to write.
	 */
	.machine = "virt,gic-version=max,its=off,acpi=off",
	/* Pointer authentication, which `max` has, is very slow to emulate. */
	.emulated_cpu = "neoverse-n1",
	.reverses_devices = true,
	.add_kernel_arguments = add_kernel_arguments,
};
