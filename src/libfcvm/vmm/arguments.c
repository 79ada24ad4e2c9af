/* The kernel's command line. */
#include <string.h>

#include "vmm/driver.h"

/* Less what Firecracker adds for its devices. */
#define MAX_LENGTH 1500

static void add_for_agent(const struct fcvm_machine *machine, const char *transport,
			  struct fcvm_buffer *out)
{
	static const char *const arguments[] = {
		"quiet",
		"no-kvmapf", /* a task that waits for such a fault can hang in a clone */
		"transparent_hugepage=madvise", /* no background copying of clones' shared pages */
		"cryptomgr.notests audit=0 swiotlb=noforce", /* time and memory spent for nothing */
		"percpu_alloc=page", /* chunks of 2 MiB need 4 MiB each to account for them */
		"nf_conntrack.hashsize=32768", /* and so 262,144 connections, as on a large host */
		"rcupdate.rcu_cpu_stall_suppress=1", /* a pool stops a VMM, but not its clock */
		"i8042.nokbd",
	};

	for (size_t i = 0; i < FCVM_COUNT(arguments); i++)
		fcvm_buffer_printf(out, "%s ", arguments[i]);
	fcvm_buffer_printf(out, "fcvm_link=%s %s%s", transport,
			   machine->has_base ? "fcvm_base=full " : "",
			   machine->defers_disks ? "fcvm_disks=deferred " : "");
}

int fcvm_vmm_kernel_arguments(const struct fcvm_vmm *vmm, const struct fcvm_boot *boot,
			      const char *transport, const char *drivers_own,
			      struct fcvm_buffer *out, struct fcvm_error *err)
{
	/* The VMM exits at a reboot, so a panic ends the VM at once. A paused guest is not stuck.
	 */
	if (boot->kind.is_linux)
		fcvm_buffer_printf(out,
				   "%s panic=-1 nowatchdog i8042.noaux i8042.nomux i8042.dumbkbd ",
				   drivers_own);
	if (!vmm->machine.is_bare)
		add_for_agent(&vmm->machine, transport, out);
	else if (boot->kind.is_linux && vmm->tap)
		fcvm_buffer_append_text(out, "ip=" FCVM_GUEST_IPV4 "::" FCVM_HOST_IPV4
					     ":" FCVM_GUEST_NETMASK "::eth0:off:" FCVM_RESOLVER_IPV4
					     " ");
	/* Last, so that they win, and may end in arguments for init. */
	fcvm_buffer_append_text(out, boot->arguments);
	if (!fcvm_buffer_text(out))
		return fcvm_fail_memory(err);
	if (out->length > MAX_LENGTH)
		return fcvm_fail(err, -E2BIG, "the kernel's arguments are %zu bytes too long",
				 out->length - MAX_LENGTH);
	return 0;
}
