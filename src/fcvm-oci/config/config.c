#include "config/config.h"

#include <string.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>

#include "core/devices.h"
#include "core/protocol.h"
#include "spec/seccomp_profile.h"
#include "text/container.h"
#include "text/parse.h"

static const struct {
	const char *type, *title;
} namespaces[NAMESPACE_KINDS] = {
	[NAMESPACE_NETWORK] = { "network", "network namespace" },
	[NAMESPACE_PID] = { "pid", "PID namespace" },
	[NAMESPACE_IPC] = { "ipc", "IPC namespace" },
	[NAMESPACE_UTS] = { "uts", "UTS namespace" },
};

/* Each container has mount and cgroup namespaces of its own in the guest. */
static void read_namespace(struct reader *reader, const cJSON *json, struct config *config)
{
	const char *type = read_text(reader, json, "type"), *path = read_text(reader, json, "path");

	for (size_t kind = 0; kind < NAMESPACE_KINDS; kind++) {
		if (strcmp(type, namespaces[kind].type) != 0)
			continue;
		if (config->namespaces[kind])
			reader_fail(reader, "the %s namespace is given twice", type);
		config->namespaces[kind] = path;
		return;
	}
	if (*path || (strcmp(type, "cgroup") != 0 && strcmp(type, "mount") != 0))
		reader_fail(reader, "a VM cannot have the %.100s namespace%s%.300s", type,
			    *path ? " at " : "", path);
}

static void read_namespaces(struct reader *reader, const cJSON *list, struct config *config)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, list)
		read_namespace(reader, item, config);
	for (size_t kind = 0; kind < NAMESPACE_KINDS; kind++)
		if (!config->namespaces[kind])
			reader_fail(reader, "a VM cannot share the host's %s",
				    namespaces[kind].title);
}

const char *config_allow_device(struct config *config, dev_t number)
{
	for (size_t i = 0; i < fcvm_device_count; i++) {
		const struct fcvm_device *own = &fcvm_devices[i];

		if (own->path && number == makedev(own->major, own->minor)) {
			config->process.order.container.flags |= own->flag;
			return own->path;
		}
	}
	return NULL;
}

static void read_device(struct reader *reader, const cJSON *device, struct config *config)
{
	const char *path = read_text(reader, device, "path");
	dev_t number = makedev((unsigned)read_number(reader, device, "major", 0, UINT32_MAX, 0),
			       (unsigned)read_number(reader, device, "minor", 0, UINT32_MAX, 0));
	const char *own = strcmp(read_text(reader, device, "type"), "c") == 0
				  ? config_allow_device(config, number)
				  : NULL;

	if (!own || strcmp(own, path) != 0)
		reader_fail(reader, "a VM cannot have the host's device %.300s%s", path,
			    config->resources.allows_all_devices
				    ? "; in place of --privileged, add capabilities"
				    : "");
}

static void read_sysctls(struct reader *reader, const cJSON *settings,
			 struct fcvm_container_order *order)
{
	struct fcvm_error failure;
	const cJSON *setting;

	cJSON_ArrayForEach(setting, settings) {
		FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

		if (!cJSON_IsString(setting))
			reader_fail(reader, "\"%.100s\" is not a string", setting->string);
		fcvm_buffer_printf(&text, "%s=%s", setting->string, setting->valuestring ?: "");
		reader_check(reader,
			     fcvm_parse_sysctl(fcvm_buffer_text(&text) ?: "", order, &failure),
			     &failure);
	}
}

static void read_linux(struct reader *reader, const cJSON *linux_json, struct config *config)
{
	static const char *const mappings[] = { "uidMappings", "gidMappings", NULL };
	static const char *const of_host[] = { "intelRdt",    "memoryPolicy", "netDevices",
					       "personality", "timeOffsets",  NULL };
	struct fcvm_process *order = &config->process.order;
	const cJSON *devices = read_objects(reader, linux_json, "devices"), *device;

	reader_refuse(reader, linux_json, mappings, "it has no user namespace");
	reader_refuse(reader, linux_json, of_host, "that is a setting of the host's kernel");
	read_namespaces(reader, read_objects(reader, linux_json, "namespaces"), config);
	read_sysctls(reader, read_object(reader, linux_json, "sysctl"), &order->container);
	read_texts(reader, linux_json, "maskedPaths", &config->masked_paths);
	read_texts(reader, linux_json, "readonlyPaths", &config->read_only_paths);
	config->cgroup_path = read_text(reader, linux_json, "cgroupsPath");
	config->seccomp = read_object(reader, linux_json, "seccomp");

	resources_read(reader, read_object(reader, linux_json, "resources"), &config->resources,
		       &order->container.cgroup_settings);
	cJSON_ArrayForEach(device, devices)
		read_device(reader, device, config);
	if (config->resources.allows_all_devices) {
		order->flags |= FCVM_PROCESS_PRIVILEGED;
		order->container.flags |= FCVM_CONTAINER_FUSE | FCVM_CONTAINER_TUN;
	}
}

static void read_root(struct reader *reader, const cJSON *json, struct mount *mount)
{
	const cJSON *root = read_object(reader, json, "root");
	const char *propagation =
		read_text(reader, read_object(reader, json, "linux"), "rootfsPropagation");

	mount->host_path = read_text(reader, root, "path");
	mount->is_recursive = true;
	mount->order = (struct fcvm_pod_mount){ FCVM_POD_MOUNT_SHARE,
						read_flag(reader, root, "readonly") ? MS_RDONLY : 0,
						mount_propagation(propagation), .target = "/" };
	if (!*mount->host_path)
		reader_fail(reader, "it has no \"root\" with a \"path\"");
	if (*propagation && !mount->order.propagation)
		reader_fail(reader, "\"%.100s\" is no \"rootfsPropagation\"", propagation);
}

/*
 * Where the host has cgroups of version 1, an engine binds a hierarchy of those for systemd to
 * manage. The guest has one hierarchy, and so that becomes writable.
 */
static void replace_hierarchy(struct config *config, struct mount *bind)
{
	for (struct mount *earlier = config->mounts; earlier < bind; earlier++)
		if (strcmp(earlier->order.target, CGROUPS) == 0 && !(bind->order.flags & MS_RDONLY))
			earlier->order.flags &= ~(uint64_t)MS_RDONLY;
	*bind = (struct mount){ 0 };
	config->mount_count--;
}

static void read_mounts(struct reader *reader, const cJSON *json, struct config *config)
{
	const cJSON *list = read_objects(reader, json, "mounts"), *item;
	size_t count = 1 + (size_t)cJSON_GetArraySize(list);

	if (count > FCVM_MAX_POD_MOUNTS)
		reader_fail(reader, "it has more than %d mounts", FCVM_MAX_POD_MOUNTS - 1);
	else if (!(config->mounts = calloc(count, sizeof(*config->mounts))))
		reader_fail(reader, "out of memory");
	if (!config->mounts)
		return;
	read_root(reader, json, &config->mounts[config->mount_count++]);
	cJSON_ArrayForEach(item, list) {
		struct mount *mount = &config->mounts[config->mount_count++];

		mount_read(reader, item, mount);
		if (mount->host_path && fcvm_after_prefix(mount->order.target, CGROUPS "/"))
			replace_hierarchy(config, mount);
	}
}

static void check_hooks(struct reader *reader, const cJSON *hooks)
{
	static const char *const refused[] = { "createContainer", NULL };
	static const char *const points[] = { "prestart", "createRuntime", "startContainer",
					      "poststart", "poststop" };

	reader_refuse(reader, hooks, refused, "no program of the host can enter its namespaces");
	for (size_t i = 0; i < FCVM_COUNT(points); i++) {
		const cJSON *list = read_objects(reader, hooks, points[i]), *hook;

		cJSON_ArrayForEach(hook, list) {
			FCVM_AUTO_LIST struct fcvm_list texts = { 0 };

			if (*read_text(reader, hook, "path") != '/')
				reader_fail(reader, "a %s hook has no absolute \"path\"",
					    points[i]);
			read_texts(reader, hook, "args", &texts);
			read_texts(reader, hook, "env", &texts);
			read_number(reader, hook, "timeout", 1, INT32_MAX, 0);
		}
	}
}

int config_read(cJSON *json, struct config *config, struct fcvm_error *err)
{
	struct fcvm_container_order *order = &config->process.order.container;
	struct reader reader = { err };
	struct fcvm_error failure;

	config->json = json;
	if (!fcvm_after_prefix(read_text(&reader, json, "ociVersion"), "1."))
		reader_fail(&reader, "its \"ociVersion\" is not 1.x");
	process_read(&reader, read_object(&reader, json, "process"), &config->process);
	config->process.order.flags |= FCVM_PROCESS_MAKES_CONTAINER;
	read_linux(&reader, read_object(&reader, json, "linux"), config);
	read_mounts(&reader, json, config);

	const char *domain = read_text(&reader, json, "domainname");

	if (*domain)
		reader_check(&reader, fcvm_parse_domain(domain, order, &failure), &failure);
	config->hostname = read_text(&reader, json, "hostname");
	config->annotations = read_object(&reader, json, "annotations");
	config->hooks = read_object(&reader, json, "hooks");
	check_hooks(&reader, config->hooks);
	return reader.result;
}

bool config_has_cri_type(const struct config *config, const char *type)
{
	return strcmp(fcvm_json_text(config->annotations, CRI_ANNOTATION "container-type"), type) ==
	       0;
}

int config_compile_seccomp(struct config *config, struct fcvm_error *err)
{
	if (!config->seccomp || !config->seccomp->child)
		return 0;
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(config->seccomp);
	int r = text ? fcvm_seccomp_profile_compile(text, config->process.credentials.bounding,
						    &config->process.order.container.filter, err)
		     : fcvm_fail_memory(err);

	return r < 0 ? fcvm_fail_within(err, r, "the seccomp profile") : 0;
}

int config_encode(const struct config *config, const char *id, struct fcvm_buffer *out,
		  struct fcvm_error *err)
{
	for (size_t i = 0; i < config->mount_count; i++) {
		struct fcvm_pod_mount order = config->mounts[i].order;

		if (config->mounts[i].is_left_to_host)
			order.flags &= ~(uint64_t)MS_RDONLY;
		if (order.target[0])
			fcvm_pod_mount_encode(&order, out);
	}
	fcvm_put_texts(out, FCVM_FIELD_MASKED_PATH, &config->masked_paths);
	fcvm_put_texts(out, FCVM_FIELD_READ_ONLY_PATH, &config->read_only_paths);
	fcvm_put_text(out, FCVM_FIELD_HOSTNAME, config->hostname);
	return process_encode(&config->process, id, out, err);
}

void config_free(struct config *config)
{
	cJSON_Delete(config->json);
	fcvm_process_free(&config->process.order);
	free(config->mounts);
	fcvm_list_free(&config->masked_paths);
	fcvm_list_free(&config->read_only_paths);
	*config = (struct config){ 0 };
}
