#include "size.h"

#include <string.h>
#include <sys/sysinfo.h>

#include "cgroup.h"
#include "text/env.h"
#include "text/parse.h"
#include "vmm/machine.h"

/* The RuntimeClass's overhead covers these two. */
#define GUEST_MIB 96
#define STEP_MIB 32 /* each size has a cached snapshot of its own */

#define MAX_ROOM_BYTES ((int64_t)(FCVM_MAX_MEMORY_MIB - GUEST_MIB - STEP_MIB) << 20)
#define USUAL_ROOM "1g"
#define SHARES_PER_CPU 1024

#define CRI "io.kubernetes.cri.sandbox-"

int size_check_annotations(const struct config *config, struct fcvm_error *err)
{
	const cJSON *annotation;

	cJSON_ArrayForEach(annotation, config->annotations)
		if (fcvm_after_prefix(annotation->string, "fcvm.") &&
		    strcmp(annotation->string, SIZE_MEMORY_ANNOTATION) != 0 &&
		    strcmp(annotation->string, SIZE_CPUS_ANNOTATION) != 0)
			return fcvm_fail(err, -EINVAL,
					 "the annotation \"%.100s\" is unknown; there are "
					 "only " SIZE_MEMORY_ANNOTATION
					 " and " SIZE_CPUS_ANNOTATION,
					 annotation->string);
	return 0;
}

/* containerd passes on the sums over a pod's containers, before it makes any of them. */
static int64_t pods_sum(const struct config *config, const char *key)
{
	return MAX(strtoll(fcvm_json_text(config->annotations, key), NULL, 10), 0);
}

static int parse_room(const char *name, const char *text, int64_t *ret, struct fcvm_error *err)
{
	int r = fcvm_parse_size(text, FCVM_MIB, MAX_ROOM_BYTES, ret, err);

	return r < 0 ? fcvm_fail_within(err, r, "%s", name) : 0;
}

/* A pod's cgroup has no limit if one of its containers has none, and that one needs room too. */
static int choose_room(const struct config *config, const struct fcvm_list *cgroups, int64_t *ret,
		       struct fcvm_error *err)
{
	const char *asked = fcvm_json_text(config->annotations, SIZE_MEMORY_ANNOTATION);
	int64_t sum = pods_sum(config, CRI "memory");
	int64_t limit = MIN(sum ?: MAX(config->resources.memory_bytes, 0), MAX_ROOM_BYTES);
	int r = 0;

	if (*asked)
		return parse_room(SIZE_MEMORY_ANNOTATION, asked, ret, err);
	*ret = 0;
	if (limit == 0 || (sum > 0 && cgroups->count > 0 && !cgroup_parent_limits_memory(cgroups)))
		r = parse_room("FCVM_OCI_MEMORY", fcvm_getenv("FCVM_OCI_MEMORY") ?: USUAL_ROOM, ret,
			       err);
	*ret = MIN(*ret + limit, MAX_ROOM_BYTES);
	return r;
}

static int parse_cpus(const char *name, const char *text, int64_t *ret, struct fcvm_error *err)
{
	int r = fcvm_parse_number(text, 1, FCVM_MAX_VCPUS, ret, err);

	return r < 0 ? fcvm_fail_within(err, r, "%s", name) : 0;
}

static int64_t divide_up(int64_t amount, int64_t unit)
{
	return amount / unit + (amount % unit > 0);
}

/* With no limit, a pod still gets the CPUs that it has asked for. */
static int choose_cpus(const struct config *config, int64_t *ret, struct fcvm_error *err)
{
	const char *asked = fcvm_json_text(config->annotations, SIZE_CPUS_ANNOTATION);
	int64_t quota_us = pods_sum(config, CRI "cpu-quota") ?: config->resources.quota_us;
	int64_t period_us = pods_sum(config, CRI "cpu-period") ?: config->resources.period_us;

	if (*asked)
		return parse_cpus(SIZE_CPUS_ANNOTATION, asked, ret, err);
	*ret = divide_up(quota_us, period_us);
	int r = quota_us > 0 ? 0
			     : parse_cpus("FCVM_OCI_CPUS", fcvm_getenv("FCVM_OCI_CPUS") ?: "1", ret,
					  err);

	*ret = MAX(*ret, divide_up(pods_sum(config, CRI "cpu-shares"), SHARES_PER_CPU));
	return r;
}

int size_choose(const struct config *config, const struct fcvm_list *cgroups, struct size *ret,
		struct fcvm_error *err)
{
	int r = choose_room(config, cgroups, &ret->room_bytes, err)
			?: choose_cpus(config, &ret->cpus, err);

	if (r == 0)
		ret->cpus = MIN(ret->cpus, MIN(get_nprocs(), FCVM_MAX_VCPUS));
	return r;
}

int64_t size_memory_mib(struct size size)
{
	return GUEST_MIB + STEP_MIB * divide_up(size.room_bytes, (int64_t)STEP_MIB << 20);
}
