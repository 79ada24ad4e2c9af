#include "spec/resources.h"

#include <inttypes.h>

#include "text/container.h"
#include "vmm/machine.h"

#define USUAL_PERIOD_US 100000
#define MIN_BANDWIDTH_US 1000
#define MAX_PERIOD_US 1000000

/* The ranges of Docker's shares, and of the kernel's weight. */
#define MIN_SHARES 2
#define MAX_SHARES 262144
#define MAX_WEIGHT 10000

struct bandwidth {
	int64_t quota_us; /* or 0 for no limit */
	int64_t period_us;
};

static int choose_bandwidth(const struct fcvm_resource_spec *spec, struct bandwidth *ret,
			    struct fcvm_error *err)
{
	struct bandwidth chosen = { MAX(spec->cpu_quota_us, 0),
				    spec->cpu_period_us ?: USUAL_PERIOD_US };

	if (spec->nano_cpus > 0 && (chosen.quota_us || spec->cpu_period_us))
		return fcvm_fail(err, -EINVAL,
				 "--cpus sets the quota and the period; drop it, or --cpu-quota "
				 "and --cpu-period");
	if (spec->nano_cpus > 0)
		chosen.quota_us = spec->nano_cpus / (FCVM_NANO_CPUS_PER_CPU / USUAL_PERIOD_US);
	if (chosen.period_us < MIN_BANDWIDTH_US || chosen.period_us > MAX_PERIOD_US)
		return fcvm_fail(err, -EINVAL, "--cpu-period is from %d to %d microseconds",
				 MIN_BANDWIDTH_US, MAX_PERIOD_US);
	if (chosen.quota_us > 0 && chosen.quota_us < MIN_BANDWIDTH_US)
		return fcvm_fail(err, -EINVAL, "--cpu-quota is at least %d microseconds",
				 MIN_BANDWIDTH_US);
	if (chosen.quota_us > chosen.period_us * FCVM_MAX_VCPUS)
		return fcvm_fail(err, -EINVAL,
				 "--cpu-quota is at most %d periods, as a VM has no more CPUs",
				 FCVM_MAX_VCPUS);
	*ret = chosen;
	return 0;
}

int fcvm_resources_count_cpus(const struct fcvm_resource_spec *spec, unsigned *ret_count,
			      struct fcvm_error *err)
{
	struct bandwidth bandwidth;
	uint64_t named = 1;

	int r = choose_bandwidth(spec, &bandwidth, err);
	if (r == 0 && spec->cpu_set)
		r = fcvm_parse_number_set(spec->cpu_set, FCVM_MAX_VCPUS, &named, err);
	if (r < 0)
		return r;
	unsigned count =
		(unsigned)((bandwidth.quota_us + bandwidth.period_us - 1) / bandwidth.period_us);

	while (named >> count)
		count++;
	*ret_count = count;
	return 0;
}

static int check_memory(const struct fcvm_resource_spec *spec, unsigned memory_mib,
			struct fcvm_error *err)
{
	const int64_t mib = FCVM_MIB, bytes = memory_mib * mib;

	/* The machine's memory has been rounded up to a MiB. */
	if (spec->memory_and_swap_bytes &&
	    (spec->memory_and_swap_bytes > bytes || spec->memory_and_swap_bytes <= bytes - mib))
		return fcvm_fail(
			err, -ENOTSUP,
			"a VM has no swap, so --memory-swap must equal its memory, which is %um",
			memory_mib);
	if (spec->reserved_bytes > bytes)
		return fcvm_fail(err, -EINVAL,
				 "--memory-reservation is more than the VM's %u MiB; raise -m",
				 memory_mib);
	return 0;
}

int64_t fcvm_weight_of_shares(int64_t shares)
{
	shares = MIN(MAX(shares, MIN_SHARES), MAX_SHARES);
	return 1 + (shares - MIN_SHARES) * (MAX_WEIGHT - 1) / (MAX_SHARES - MIN_SHARES);
}

int fcvm_resources_apply(const struct fcvm_resource_spec *spec, unsigned vcpus, unsigned memory_mib,
			 struct fcvm_list *settings, struct fcvm_error *err)
{
	struct bandwidth bandwidth;

	int r = choose_bandwidth(spec, &bandwidth, err) ?: check_memory(spec, memory_mib, err);
	if (r < 0)
		return r;
	/* Where --cpus is the machine's size, a quota could only cost time. */
	if (bandwidth.quota_us > 0 && spec->nano_cpus != vcpus * FCVM_NANO_CPUS_PER_CPU)
		fcvm_list_printf(settings, "cpu.max=%" PRId64 " %" PRId64, bandwidth.quota_us,
				 bandwidth.period_us);
	else if (spec->cpu_period_us)
		fcvm_list_printf(settings, "cpu.max=max %" PRId64, bandwidth.period_us);
	if (spec->cpu_shares)
		fcvm_list_printf(settings, "cpu.weight=%" PRId64,
				 fcvm_weight_of_shares(spec->cpu_shares));
	if (spec->cpu_set)
		fcvm_list_printf(settings, "cpuset.cpus=%s", spec->cpu_set);
	if (spec->node_set)
		fcvm_list_printf(settings, "cpuset.mems=%s", spec->node_set);
	if (spec->reserved_bytes)
		fcvm_list_printf(settings, "memory.low=%" PRId64, spec->reserved_bytes);
	if (spec->max_tasks > 0)
		fcvm_list_printf(settings, "pids.max=%" PRId64, spec->max_tasks);
	return settings->failed ? fcvm_fail_memory(err) : 0;
}
