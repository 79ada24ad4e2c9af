#include "stats.h"

#include <string.h>

#include "message.h"

/* CRI and ctr go by this name, and not by the host's own version of cgroups. */
#define METRICS_TYPE "io.containerd.cgroups.v2.Metrics"

static bool is_stats(const Shim__Request *request)
{
	return strcmp(request->method, "Stats") == 0 &&
	       (strcmp(request->service, "containerd.task.v2.Task") == 0 ||
		strcmp(request->service, "containerd.task.v3.Task") == 0);
}

/* An ID becomes part of a path. The stock shim has no container by any other kind of name. */
static bool is_id(const char *text)
{
	return *text && *text != '.' && !strchr(text, '/');
}

char *stats_container_of(const struct ttrpc_frame *frame)
{
	struct fcvm_bytes bytes = ttrpc_request_of(frame);
	AUTO_MESSAGE Shim__Request *request = shim__request__unpack(NULL, bytes.length, bytes.data);

	if (!request || !is_stats(request))
		return NULL;
	AUTO_MESSAGE Shim__TaskRequest *task =
		shim__task_request__unpack(NULL, request->payload.len, request->payload.data);

	return task && is_id(task->id) ? strdup(task->id) : NULL;
}

/* CRI's working set is the usage less the inactive files, so those are left out. */
static ProtobufCBinaryData pack_metrics(const struct fcvm_usage *usage, struct fcvm_buffer *out)
{
	Shim__Tasks tasks = SHIM__TASKS__INIT;
	Shim__Cpu cpu = SHIM__CPU__INIT;
	Shim__Memory memory = SHIM__MEMORY__INIT;
	Shim__Metrics metrics = SHIM__METRICS__INIT;

	tasks.count = (uint64_t)usage->tasks;
	cpu.time_us = (uint64_t)usage->cpu_time_us;
	memory.bytes = (uint64_t)usage->memory_bytes;
	memory.limit_bytes = (uint64_t)usage->memory_limit_bytes ?: UINT64_MAX;
	metrics.tasks = &tasks;
	metrics.cpu = &cpu;
	metrics.memory = &memory;
	return message_pack(&metrics.base, out);
}

void stats_answer(const struct ttrpc_frame *request, const struct fcvm_usage *usage,
		  struct ttrpc_frame *response)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer metrics = { 0 }, payload = { 0 };
	Shim__Any any = SHIM__ANY__INIT;
	Shim__StatsResponse stats = SHIM__STATS_RESPONSE__INIT;

	any.type = METRICS_TYPE;
	any.value = pack_metrics(usage, &metrics);
	stats.metrics = &any;
	message_pack(&stats.base, &payload);
	if (metrics.failed || payload.failed)
		ttrpc_refuse(request, TTRPC_RESOURCE_EXHAUSTED, "out of memory", response);
	else
		ttrpc_answer(request, &payload, response);
}
