#include "text/capabilities.h"

#include <string.h>

#include "core/container_order.h"

#define ALL UINT64_MAX
#define NAMED(name) [CAP_##name] = #name

static const char *const names[] = {
	NAMED(CHOWN),
	NAMED(DAC_OVERRIDE),
	NAMED(DAC_READ_SEARCH),
	NAMED(FOWNER),
	NAMED(FSETID),
	NAMED(KILL),
	NAMED(SETGID),
	NAMED(SETUID),
	NAMED(SETPCAP),
	NAMED(LINUX_IMMUTABLE),
	NAMED(NET_BIND_SERVICE),
	NAMED(NET_BROADCAST),
	NAMED(NET_ADMIN),
	NAMED(NET_RAW),
	NAMED(IPC_LOCK),
	NAMED(IPC_OWNER),
	NAMED(SYS_MODULE),
	NAMED(SYS_RAWIO),
	NAMED(SYS_CHROOT),
	NAMED(SYS_PTRACE),
	NAMED(SYS_PACCT),
	NAMED(SYS_ADMIN),
	NAMED(SYS_BOOT),
	NAMED(SYS_NICE),
	NAMED(SYS_RESOURCE),
	NAMED(SYS_TIME),
	NAMED(SYS_TTY_CONFIG),
	NAMED(MKNOD),
	NAMED(LEASE),
	NAMED(AUDIT_WRITE),
	NAMED(AUDIT_CONTROL),
	NAMED(SETFCAP),
	NAMED(MAC_OVERRIDE),
	NAMED(MAC_ADMIN),
	NAMED(SYSLOG),
	NAMED(WAKE_ALARM),
	NAMED(BLOCK_SUSPEND),
	NAMED(AUDIT_READ),
	NAMED(PERFMON),
	NAMED(BPF),
	NAMED(CHECKPOINT_RESTORE),
};

int fcvm_capability_parse(const char *name, uint64_t *ret_set, struct fcvm_error *err)
{
	const char *bare = strncasecmp(name, "CAP_", 4) == 0 ? name + 4 : name;
	uint64_t set = strcasecmp(name, "ALL") == 0 ? ALL : 0;

	for (size_t i = 0; i < FCVM_COUNT(names) && set == 0; i++)
		if (strcasecmp(bare, names[i]) == 0)
			set = UINT64_C(1) << i;
	if (set == 0)
		return fcvm_fail(err, -EINVAL,
				 "\"%.200s\" is not ALL or one capability, such as NET_ADMIN",
				 name);
	*ret_set = set;
	return 0;
}

const char *fcvm_capability_name(uint64_t set)
{
	for (size_t i = 0; i < FCVM_COUNT(names); i++)
		if (set & (UINT64_C(1) << i))
			return names[i];
	return NULL;
}

struct choice {
	uint64_t named;
	bool has_all;
};

static int gather(const struct fcvm_list *list, struct choice *choice, struct fcvm_error *err)
{
	for (size_t i = 0; i < list->count; i++) {
		uint64_t set;

		int r = fcvm_capability_parse(list->items[i], &set, err);
		if (r < 0)
			return r;
		choice->has_all |= set == ALL;
		choice->named |= set == ALL ? 0 : set;
	}
	return 0;
}

int fcvm_capabilities_choose(const struct fcvm_list *added, const struct fcvm_list *dropped,
			     uint64_t *ret_set, struct fcvm_error *err)
{
	struct choice more = { 0 }, less = { 0 };

	int r = gather(added, &more, err) ?: gather(dropped, &less, err);
	if (r < 0)
		return r;
	if (more.has_all)
		*ret_set = ~less.named;
	else
		*ret_set = more.named | (less.has_all ? 0 : FCVM_USUAL_CAPABILITIES & ~less.named);
	return 0;
}
