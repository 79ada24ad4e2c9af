#include "config/mounts.h"

#include <stdio.h>
#include <string.h>
#include <sys/mount.h>

#include "text/parse.h"

static const struct option {
	const char *name;
	uint64_t set, cleared;
} options[] = {
	{ "ro", MS_RDONLY },
	{ "rro", MS_RDONLY },
	{ "rw", 0, MS_RDONLY },
	{ "rrw", 0, MS_RDONLY },
	{ "nosuid", MS_NOSUID },
	{ "rnosuid", MS_NOSUID },
	{ "suid", 0, MS_NOSUID },
	{ "nodev", MS_NODEV },
	{ "rnodev", MS_NODEV },
	{ "dev", 0, MS_NODEV },
	{ "noexec", MS_NOEXEC },
	{ "rnoexec", MS_NOEXEC },
	{ "exec", 0, MS_NOEXEC },
	{ "sync", MS_SYNCHRONOUS },
	{ "async", 0, MS_SYNCHRONOUS },
	{ "dirsync", MS_DIRSYNC },
	{ "noatime", MS_NOATIME },
	{ "atime", 0, MS_NOATIME },
	{ "nodiratime", MS_NODIRATIME },
	{ "diratime", 0, MS_NODIRATIME },
	{ "relatime", MS_RELATIME },
	{ "norelatime", 0, MS_RELATIME },
	{ "strictatime", MS_STRICTATIME },
	{ "nostrictatime", 0, MS_STRICTATIME },
	{ "lazytime", MS_LAZYTIME },
	{ "nolazytime", 0, MS_LAZYTIME },
	{ "nosymfollow", MS_NOSYMFOLLOW },
	{ "symfollow", 0, MS_NOSYMFOLLOW },
	{ "silent", MS_SILENT },
	{ "loud", 0, MS_SILENT },
	{ "bind", MS_BIND },
	{ "rbind", MS_BIND },
	{ "defaults" },
	{ "notmpcopyup" },
};

static const struct option propagations[] = {
	{ "private", MS_PRIVATE },	 { "rprivate", MS_PRIVATE | MS_REC },
	{ "slave", MS_SLAVE },		 { "rslave", MS_SLAVE | MS_REC },
	{ "shared", MS_SHARED },	 { "rshared", MS_SHARED | MS_REC },
	{ "unbindable", MS_UNBINDABLE }, { "runbindable", MS_UNBINDABLE | MS_REC },
};

static const struct option *find_option(const struct option *table, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(table[i].name, name) == 0)
			return &table[i];
	return NULL;
}

uint64_t mount_propagation(const char *name)
{
	const struct option *option = find_option(propagations, FCVM_COUNT(propagations), name);

	return option ? option->set : 0;
}

void mount_list_options(struct fcvm_list *names)
{
	for (size_t i = 0; i < FCVM_COUNT(options); i++)
		fcvm_list_add(names, options[i].name);
	for (size_t i = 0; i < FCVM_COUNT(propagations); i++)
		fcvm_list_add(names, propagations[i].name);
	fcvm_list_add(names, "tmpcopyup");
}

/* An SELinux context labels files for the host's kernel, which never sees these. */
static void take_option(struct reader *reader, const char *name, struct fcvm_pod_mount *order)
{
	const struct option *option = find_option(options, FCVM_COUNT(options), name);
	size_t length = strlen(order->data), room = sizeof(order->data) - length;

	if (option)
		order->flags = (order->flags & ~option->cleared) | option->set;
	else if (mount_propagation(name))
		order->propagation = mount_propagation(name);
	else if (strcmp(name, "tmpcopyup") == 0)
		order->kind = FCVM_POD_MOUNT_FILLED;
	else if (!strstr(name, "context=") && (size_t)snprintf(order->data + length, room, "%s%s",
							       length ? "," : "", name) >= room)
		reader_fail(reader, "its options are longer than %zu bytes", sizeof(order->data));
}

static void read_bind(struct reader *reader, const cJSON *json, struct mount *mount)
{
	static const char *const refused[] = { "uidMappings", "gidMappings", NULL };
	struct fcvm_pod_mount *order = &mount->order;

	mount->host_path = read_text(reader, json, "source");
	order->kind = FCVM_POD_MOUNT_SHARE;
	order->flags &= ~(uint64_t)MS_BIND;
	if (!*mount->host_path)
		reader_fail(reader, "it has no \"source\"");
	if (order->propagation & MS_SHARED)
		reader_fail(reader, "a VM cannot have shared (Bidirectional) propagation: its "
				    "mounts do not reach the host");
	if (strstr(order->data, "idmap"))
		reader_fail(reader, "a VM cannot have \"idmap\": it has no user namespace");
	reader_refuse(reader, json, refused, "it has no user namespace");
}

/* Any other would take its files from the host. */
static void read_type(struct reader *reader, const cJSON *json, const char *type,
		      struct fcvm_pod_mount *order)
{
	static const char *const own[] = { "bpf",	 "cgroup2", "debugfs", "devpts",
					   "hugetlbfs",	 "mqueue",  "proc",    "ramfs",
					   "sysfs",	 "tmpfs",   "tracefs", "securityfs",
					   "binfmt_misc" };

	snprintf(order->source, sizeof(order->source), "%s", read_text(reader, json, "source"));
	if (strcmp(type, "cgroup") == 0) {
		type = "cgroup2";
		order->data[0] = '\0';
	}
	for (size_t i = 0; i < FCVM_COUNT(own); i++)
		if (strcmp(type, own[i]) == 0)
			snprintf(order->type, sizeof(order->type), "%s", type);
	if (!order->type[0])
		reader_fail(
			reader,
			"a VM cannot have the type \"%.100s\"; mount it on the host, and bind that",
			type);
	if (strcmp(type, "tmpfs") != 0)
		order->kind = strcmp(type, "devpts") == 0 && strcmp(order->target, "/dev/pts") == 0
				      ? FCVM_POD_MOUNT_TERMINALS
				      : FCVM_POD_MOUNT_NEW;
}

void mount_read(struct reader *reader, const cJSON *json, struct mount *mount)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct fcvm_pod_mount *order = &mount->order;
	const char *target = read_text(reader, json, "destination");
	const char *type = read_text(reader, json, "type");

	if (!*target || strlen(target) + 1 >= sizeof(order->target))
		reader_fail(reader, "a mount's \"destination\" is missing or too long");
	if (reader->result < 0)
		return;
	snprintf(order->target, sizeof(order->target), "%s%s", *target == '/' ? "" : "/", target);

	read_texts(reader, json, "options", &names);
	for (size_t i = 0; i < names.count; i++)
		take_option(reader, names.items[i], order);
	mount->is_recursive = fcvm_list_has(&names, "rbind");
	mount->is_read_only_throughout = fcvm_list_has(&names, "rro");
	if (strcmp(type, "bind") == 0 || (order->flags & MS_BIND))
		read_bind(reader, json, mount);
	else
		read_type(reader, json, type, order);
	if (reader->result < 0)
		fcvm_error_prefix(reader->err, "mount %.300s", target);
}

void mount_keep(struct mount *mount, bool takes_options)
{
	mount->host_path = NULL;
	mount->order.kind = FCVM_POD_MOUNT_KEPT;
	mount->order.propagation = 0;
	if (!takes_options)
		mount->order.data[0] = '\0';
}
