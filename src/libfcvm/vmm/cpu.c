#include "vmm/cpu.h"

#include <string.h>

int fcvm_cpu_check(const struct fcvm_cpu *seen, struct fcvm_error *err)
{
	if (!seen->text[0])
		return 0;
	struct fcvm_cpu here = fcvm_cpu_here_like(seen), there = *seen;
	char *offered = here.text + FCVM_CPU_MAKER_LENGTH;
	char *needed = there.text + FCVM_CPU_MAKER_LENGTH;

	if (strncmp(here.text, there.text, FCVM_CPU_MAKER_LENGTH) != 0)
		return fcvm_fail(err, -EXDEV,
				 "it was taken on a CPU of another maker, %.*s; boot from its disk "
				 "with --cold",
				 FCVM_CPU_MAKER_LENGTH, there.text);
	for (size_t i = 0; *offered; i++) {
		unsigned long missing =
			~strtoul(offered, &offered, 16) & strtoul(needed, &needed, 16);

		if (missing)
			return fcvm_fail(err, -EXDEV,
					 "it was taken on a CPU with features that this one lacks "
					 "(%#lx in %s); boot from its disk with --cold",
					 missing, fcvm_cpu_word_name(i));
	}
	return 0;
}
