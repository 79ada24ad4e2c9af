#include "config/resources.h"

#include <inttypes.h>
#include <string.h>

#include "spec/resources.h"

static int64_t read_limit(struct reader *reader, const cJSON *parent, const char *key)
{
	return read_number(reader, parent, key, -1, INT64_MAX, 0);
}

static void add_limit(struct fcvm_list *settings, const char *file, int64_t limit)
{
	if (limit < 0)
		fcvm_list_printf(settings, "%s=max", file);
	else if (limit > 0)
		fcvm_list_printf(settings, "%s=%" PRId64, file, limit);
}

/* A guest has no swap, so it keeps within any limit on that. */
static void read_memory(struct reader *reader, const cJSON *memory, struct resources *resources,
			struct fcvm_list *settings)
{
	static const char *const refused[] = { "disableOOMKiller", "kernel", "kernelTCP", NULL };

	resources->memory_bytes = read_limit(reader, memory, "limit");
	add_limit(settings, "memory.max", resources->memory_bytes);
	add_limit(settings, "memory.low", MAX(read_limit(reader, memory, "reservation"), 0));
	reader_refuse(reader, memory, refused, "its cgroups are of version 2");
}

static void read_cpu(struct reader *reader, const cJSON *cpu, struct resources *resources,
		     struct fcvm_list *settings)
{
	static const char *const refused[] = { "realtimeRuntime", "realtimePeriod", NULL };

	resources->quota_us = read_limit(reader, cpu, "quota");
	resources->period_us = MAX(read_limit(reader, cpu, "period"), 0) ?: USUAL_CPU_PERIOD_US;
	resources->shares = MAX(read_limit(reader, cpu, "shares"), 0);
	resources->cpus = read_text(reader, cpu, "cpus");
	resources->nodes = read_text(reader, cpu, "mems");

	if (resources->quota_us > 0)
		fcvm_list_printf(settings, "cpu.max=%" PRId64 " %" PRId64, resources->quota_us,
				 resources->period_us);
	else
		add_limit(settings, "cpu.max", resources->quota_us);
	if (resources->shares > 0)
		add_limit(settings, "cpu.weight", fcvm_weight_of_shares(resources->shares));
	add_limit(settings, "cpu.max.burst", MAX(read_limit(reader, cpu, "burst"), 0));
	add_limit(settings, "cpu.idle", read_number(reader, cpu, "idle", 0, 1, 0));
	reader_refuse(reader, cpu, refused, "its cgroups are of version 2");
}

/* The last rule that is about all devices decides. */
static bool allows_all_devices(struct reader *reader, const cJSON *rules)
{
	const cJSON *rule;
	bool allows = false;

	cJSON_ArrayForEach(rule, rules)
		if (strchr("a", *read_text(reader, rule, "type")) &&
		    read_limit(reader, rule, "major") <= 0)
			allows = read_flag(reader, rule, "allow");
	return allows;
}

/* The kubelet gives each size of page a limit of 0. */
static void check_huge_pages(struct reader *reader, const cJSON *limits)
{
	static const char *const refused[] = { "limit", NULL };
	const cJSON *limit;

	cJSON_ArrayForEach(limit, limits)
		reader_refuse(reader, limit, refused, "the host's huge pages do not reach it");
}

static void read_unified(struct reader *reader, const cJSON *files, struct fcvm_list *settings)
{
	const cJSON *file;

	cJSON_ArrayForEach(file, files) {
		const char *name = file->string;

		if (!cJSON_IsString(file) || strpbrk(name, "/=") || *name == '.')
			reader_fail(reader, "\"%.100s\" is no setting of a cgroup", name);
		else if (strncmp(name, "memory.swap.", strlen("memory.swap.")) != 0)
			fcvm_list_printf(settings, "%s=%s", name, file->valuestring);
	}
}

void resources_read(struct reader *reader, const cJSON *json, struct resources *resources,
		    struct fcvm_list *settings)
{
	static const char *const refused[] = { "blockIO", "network", "rdma", NULL };

	read_memory(reader, read_object(reader, json, "memory"), resources, settings);
	read_cpu(reader, read_object(reader, json, "cpu"), resources, settings);
	add_limit(settings, "pids.max",
		  read_limit(reader, read_object(reader, json, "pids"), "limit"));
	resources->allows_all_devices =
		allows_all_devices(reader, read_objects(reader, json, "devices"));
	check_huge_pages(reader, read_objects(reader, json, "hugepageLimits"));
	read_unified(reader, read_object(reader, json, "unified"), settings);
	reader_refuse(reader, json, refused, "that is about the host's devices");
}
