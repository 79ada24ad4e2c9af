#include "vmm/cpu.h"

#include <string.h>

bool fcvm_cpu_can_run(const struct fcvm_cpu *seen)
{
	struct fcvm_cpu here = fcvm_cpu_here(), there = *seen;
	char *offered = here.text + FCVM_CPU_MAKER_LENGTH,
	     *needed = there.text + FCVM_CPU_MAKER_LENGTH;

	if (!seen->text[0])
		return true;
	if (strncmp(here.text, there.text, FCVM_CPU_MAKER_LENGTH) != 0)
		return false;
	while (*offered)
		if (~strtoul(offered, &offered, 16) & strtoul(needed, &needed, 16))
			return false;
	return true;
}
