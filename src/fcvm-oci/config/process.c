#include "config/process.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/protocol.h"
#include "text/capabilities.h"
#include "text/container.h"
#include "text/parse.h"

#define MAX_ID (UINT32_MAX - 1)

static void read_user(struct reader *reader, const cJSON *user, struct process *process)
{
	const cJSON *groups = fcvm_json_get(user, "additionalGids"), *group;
	int64_t uid = read_number(reader, user, "uid", 0, MAX_ID, 0);
	int64_t gid = read_number(reader, user, "gid", 0, MAX_ID, 0);

	if (asprintf(&process->order.user, "%" PRId64 ":%" PRId64, uid, gid) < 0) {
		process->order.user = NULL;
		reader_fail(reader, "out of memory");
	}
	process->credentials.umask =
		(uint64_t)read_number(reader, user, "umask", 0, ACCESSPERMS, USUAL_UMASK);

	bool are_valid = !groups || cJSON_IsNull(groups) || cJSON_IsArray(groups);

	cJSON_ArrayForEach(group, groups) {
		are_valid &= cJSON_IsNumber(group) && group->valuedouble >= 0 &&
			     group->valuedouble <= MAX_ID;
		fcvm_list_printf(&process->order.container.groups, "%.0f", group->valuedouble);
	}
	if (!are_valid)
		reader_fail(reader, "\"additionalGids\" is not a list of groups' numbers");
}

/* The specification wants a name that is unknown passed over, which only takes a right away. */
static uint64_t read_capabilities(struct reader *reader, const cJSON *sets, const char *key)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct fcvm_error ignored;
	uint64_t set = 0, one;

	read_texts(reader, sets, key, &names);
	for (size_t i = 0; i < names.count; i++)
		if (fcvm_after_prefix(names.items[i], "CAP_") &&
		    fcvm_capability_parse(names.items[i], &one, &ignored) == 0)
			set |= one;
	return set;
}

static void read_limit(struct reader *reader, const cJSON *limit,
		       struct fcvm_container_order *order)
{
	const char *type = read_text(reader, limit, "type");
	int64_t soft = read_number(reader, limit, "soft", -1, INT64_MAX, 0);
	int64_t hard = read_number(reader, limit, "hard", -1, INT64_MAX, 0);
	struct fcvm_error failure;
	char text[128];

	snprintf(text, sizeof(text), "%.32s=%" PRId64 ":%" PRId64,
		 fcvm_after_prefix(type, "RLIMIT_") ?: "", soft, hard);
	for (char *c = text; *c; c++)
		*c = (char)tolower(*c);
	if (fcvm_parse_ulimit(text, order, &failure) < 0)
		reader_fail(reader, "the limit \"%.100s\" is unknown, or above its hard one", type);
}

/* The engines' own profiles guard the host's kernel, which the VM does in their place. */
static void check_apparmor_profile(struct reader *reader, const char *name)
{
	static const char *const usual[] = { "unconfined",	    "docker-default",
					     "containers-default-", "cri-containerd.apparmor.d",
					     "nerdctl-default",	    "crio-default" };

	for (size_t i = 0; i < FCVM_COUNT(usual); i++)
		if (!*name || fcvm_after_prefix(name, usual[i]))
			return;
	reader_fail(reader,
		    "a VM cannot have the AppArmor profile \"%.100s\": that is the host's kernel's",
		    name);
}

void process_read(struct reader *reader, const cJSON *json, struct process *process)
{
	static const char *const refused[] = { "scheduler", "ioPriority", "execCPUAffinity", NULL };
	struct fcvm_process *order = &process->order;
	const cJSON *size = read_object(reader, json, "consoleSize");
	const cJSON *sets = read_object(reader, json, "capabilities");
	const cJSON *limits = read_objects(reader, json, "rlimits"), *limit;
	const char *directory = read_text(reader, json, "cwd");
	struct fcvm_error failure;

	read_texts(reader, json, "args", &order->argv);
	read_texts(reader, json, "env", &order->env);
	if (order->argv.count == 0)
		reader_fail(reader, "the process has no \"args\"");
	if (*directory != '/')
		reader_fail(reader, "\"cwd\" is not an absolute path");
	reader_check(reader, fcvm_process_set_directory(order, directory, &failure), &failure);

	order->flags = FCVM_PROCESS_IN_POD | FCVM_PROCESS_STDIN |
		       (read_flag(reader, json, "terminal") ? FCVM_PROCESS_TERMINAL : 0);
	order->rows = (uint16_t)read_number(reader, size, "height", 0, UINT16_MAX, 0);
	order->columns = (uint16_t)read_number(reader, size, "width", 0, UINT16_MAX, 0);

	process->credentials = (struct fcvm_credentials){
		read_capabilities(reader, sets, "bounding"),
		read_capabilities(reader, sets, "effective"),
		read_capabilities(reader, sets, "permitted"),
		read_capabilities(reader, sets, "inheritable"),
		read_capabilities(reader, sets, "ambient"),
	};
	read_user(reader, read_object(reader, json, "user"), process);
	cJSON_ArrayForEach(limit, limits)
		read_limit(reader, limit, &order->container);
	if (read_flag(reader, json, "noNewPrivileges"))
		order->container.flags |= FCVM_CONTAINER_NO_NEW_PRIVILEGES;
	order->container.oom_score_adj = read_number(reader, json, "oomScoreAdj", -1000, 1000, 0);

	check_apparmor_profile(reader, read_text(reader, json, "apparmorProfile"));
	reader_refuse(reader, json, refused, "the host's scheduler sees only the whole VM");
}

int process_encode(const struct process *process, const char *id, struct fcvm_buffer *out,
		   struct fcvm_error *err)
{
	fcvm_put_text(out, FCVM_FIELD_CONTAINER, id);
	fcvm_put_bytes(out, FCVM_FIELD_CREDENTIALS, &process->credentials,
		       sizeof(process->credentials));
	return fcvm_process_encode(&process->order, out, err);
}
