#include "size.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "cgroup.h"
#include "settings.h"
#include "text/env.h"
#include "text/parse.h"
#include "vmm/machine.h"

/* The RuntimeClass's overhead covers these two. */
#define GUEST_MIB 96
#define STEP_MIB 32 /* each size has a cached snapshot of its own */

#define MAX_ROOM_BYTES ((int64_t)(FCVM_MAX_MEMORY_MIB - GUEST_MIB - STEP_MIB) << 20)
#define OVERHEAD_BYTES ((int64_t)256 << 20)
#define USUAL_ROOM "1g"
#define SHARES_PER_CPU 1024
#define PODMAN_ID_LENGTH 64

#define CRI CRI_ANNOTATION "sandbox-"

/* What a VM's containers may take together. Each is 0 for no limit. */
struct demand {
	int64_t memory_bytes, quota_us, period_us, shares;
	bool has_unlimited; /* though others have a limit */
};

static int64_t number_in(const struct config *config, const char *annotation)
{
	return MAX(strtoll(fcvm_json_text(config->annotations, annotation), NULL, 10), 0);
}

/* Only its cgroup's path tells: it ends in the pod's id and its own, or is systemd's for a pod. */
static bool is_in_podman_pod(const struct config *config)
{
	const char *path = config->cgroup_path, *own = strstr(path, "/libpod-");
	bool follows_id = own && own - path >= PODMAN_ID_LENGTH &&
			  strspn(own - PODMAN_ID_LENGTH, "0123456789abcdef") == PODMAN_ID_LENGTH;

	return follows_id || fnmatch("*libpod_pod_*.slice:*", path, 0) == 0;
}

/*
 * A pod's first container comes before the others. containerd passes on the sums over them, and
 * limits the pod's cgroup only if each has a limit. Podman has only that cgroup, which holds the
 * VMM too.
 */
static struct demand find_demand(const struct config *config, const struct fcvm_list *cgroups)
{
	const struct resources *own = &config->resources;
	const struct resources pods = cgroup_read_parent(cgroups);
	int64_t sum = number_in(config, CRI "memory");

	if (is_in_podman_pod(config)) {
		const struct resources *cpu = own->quota_us > 0 ? own : &pods;
		int64_t room = MAX(pods.memory_bytes - OVERHEAD_BYTES, pods.memory_bytes / 4);

		return (struct demand){ MAX(own->memory_bytes, 0) ?: room, cpu->quota_us,
					cpu->period_us };
	}
	return (struct demand){
		sum ?: MAX(own->memory_bytes, 0),
		number_in(config, CRI "cpu-quota") ?: MAX(own->quota_us, 0),
		number_in(config, CRI "cpu-period") ?: own->period_us,
		number_in(config, CRI "cpu-shares"),
		sum > 0 && cgroups->count > 0 && pods.memory_bytes == 0,
	};
}

static int parse_room(const char *name, const char *text, int64_t *ret, struct fcvm_error *err)
{
	int r = fcvm_parse_size(text, FCVM_MIB, MAX_ROOM_BYTES, ret, err);

	return r < 0 ? fcvm_fail_within(err, r, "%s", name) : 0;
}

static int choose_room(const char *asked, struct demand demand, int64_t *ret,
		       struct fcvm_error *err)
{
	int64_t more = 0;
	int r = 0;

	if (*asked)
		return parse_room(SIZE_MEMORY_ANNOTATION, asked, ret, err);
	if (demand.memory_bytes == 0 || demand.has_unlimited)
		r = parse_room(SETTING_MEMORY " in oci.conf",
			       fcvm_getenv(SETTING_MEMORY) ?: USUAL_ROOM, &more, err);
	*ret = MIN(demand.memory_bytes, MAX_ROOM_BYTES - more) + more;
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
static int choose_cpus(const char *asked, struct demand demand, int64_t *ret,
		       struct fcvm_error *err)
{
	int r = 0;

	if (*asked)
		return parse_cpus(SIZE_CPUS_ANNOTATION, asked, ret, err);
	if (demand.quota_us > 0)
		*ret = divide_up(demand.quota_us, demand.period_us);
	else
		r = parse_cpus(SETTING_CPUS " in oci.conf", fcvm_getenv(SETTING_CPUS) ?: "1", ret,
			       err);
	if (r == 0)
		*ret = MAX(*ret, divide_up(demand.shares, SHARES_PER_CPU));
	return r;
}

int size_choose(const struct config *config, const struct fcvm_list *cgroups, struct size *ret,
		struct fcvm_error *err)
{
	const cJSON *asked = config->annotations;
	const struct demand demand = find_demand(config, cgroups);
	int r = choose_room(fcvm_json_text(asked, SIZE_MEMORY_ANNOTATION), demand, &ret->room_bytes,
			    err)
			?: choose_cpus(fcvm_json_text(asked, SIZE_CPUS_ANNOTATION), demand,
				       &ret->cpus, err);

	if (r == 0)
		ret->cpus = MIN(ret->cpus, MIN(get_nprocs(), FCVM_MAX_VCPUS));
	return r;
}

int size_parse(const char *memory, const char *cpus, struct size *ret, struct fcvm_error *err)
{
	const struct demand unlimited = { 0 };
	int r = memory ? parse_room("--memory", memory, &ret->room_bytes, err)
		       : choose_room("", unlimited, &ret->room_bytes, err);

	if (r == 0)
		r = cpus ? parse_cpus("--cpus", cpus, &ret->cpus, err)
			 : choose_cpus("", unlimited, &ret->cpus, err);
	ret->cpus = MIN(ret->cpus, get_nprocs());
	return r;
}

int64_t size_memory_mib(struct size size)
{
	return GUEST_MIB + STEP_MIB * divide_up(size.room_bytes, (int64_t)STEP_MIB << 20);
}

struct size size_of_machine(int64_t memory_mib, int64_t cpus)
{
	return (struct size){ (memory_mib - GUEST_MIB) << 20, cpus };
}
