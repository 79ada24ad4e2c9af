#include "adoption.h"

#include <stdio.h>
#include <string.h>

#include "comparison.h"
#include "core/addresses.h"
#include "pod.h"
#include "snapshot.h"

/* In the owner's directory: a link whose target is the name of the container that has adopted. */
#define ADOPTER "adopter"

#define HOOK_LIMIT_S 120

static const char *name_of(const struct container *container, const struct config *config)
{
	const char *name = fcvm_json_text(config->annotations, CRI_ANNOTATION "container-name");

	return *name ? name : container->id;
}

static int blame(const struct container *container, const struct config *config, int code,
		 struct fcvm_error *err)
{
	return fcvm_fail_within(err, code, "container \"%.64s\" cannot start from the snapshot",
				name_of(container, config));
}

static int check_workload(const struct container *container, const struct config *config,
			  struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer answer = { 0 };

	int r = container_ask(container, FCVM_POD_DESCRIBE, NULL, &answer, err);
	if (r < 0)
		return r;
	const struct fcvm_bytes description = fcvm_bytes_of(&answer);
	unsigned port = (uint16_t)fcvm_get_number(description, FCVM_FIELD_PORT, 0);

	if (port > 0)
		return fcvm_fail(err, -EADDRNOTAVAIL,
				 "its server listens on " FCVM_GUEST_IPV4
				 ":%u, which a pod does not have; have it listen on all addresses",
				 port);
	return comparison_check(config, fcvm_json_text(snapshot_of(container), "image"),
				description, err);
}

static bool is_in_every_container(const struct fcvm_pod_mount *order)
{
	static const char *const targets[] = { "/proc",	   "/sys",     CGROUPS,	     "/dev",
					       "/dev/pts", "/dev/shm", "/dev/mqueue" };

	for (size_t i = 0; i < FCVM_COUNT(targets); i++)
		if (strcmp(order->target, targets[i]) == 0)
			return order->kind != FCVM_POD_MOUNT_SHARE;
	return false;
}

/* containerd makes one for each VOLUME of the image, and the snapshot has what was put there. */
static bool is_images_volume(const struct mount *mount, const char *id)
{
	char part[FCVM_CONTAINER_ID_SIZE + 32];

	snprintf(part, sizeof(part), "/containers/%s/volumes/", id);
	return mount->host_path && strstr(mount->host_path, part);
}

static int choose_mounts(const struct container *container, struct config *config,
			 struct fcvm_error *err)
{
	config->mounts[0].order.kind = FCVM_POD_MOUNT_KEPT;
	for (size_t i = 1; i < config->mount_count; i++) {
		struct mount *mount = &config->mounts[i];
		struct fcvm_pod_mount *order = &mount->order;

		if (is_in_every_container(order) || is_images_volume(mount, container->id))
			mount_keep(mount, order->kind == FCVM_POD_MOUNT_NEW &&
						  strcmp(order->target, "/dev") != 0);
		else if (order->kind == FCVM_POD_MOUNT_NEW && strcmp(order->type, "tmpfs") != 0)
			return fcvm_fail(err, -ENOTSUP,
					 "a running process cannot take a new %s at %.300s",
					 order->type, order->target);
	}
	return 0;
}

/* It has the container's variables, and so can pass on those that the workload has missed. */
static void add_hook(struct container *container, const struct config *config)
{
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };

	fcvm_json_strings(snapshot_of(container), "on_restore", &argv);
	if (argv.count == 0)
		return;
	cJSON *hooks = fcvm_json_get(container->record, "hooks")
			       ?: cJSON_AddObjectToObject(container->record, "hooks");
	cJSON *list = cJSON_CreateArray(), *hook = cJSON_CreateObject();

	fcvm_json_set_text(hook, "path", argv.items[0]);
	fcvm_json_set_strings(hook, "args", &argv);
	fcvm_json_set_strings(hook, "env", &config->process.order.env);
	fcvm_json_set_number(hook, "timeout", HOOK_LIMIT_S);
	fcvm_json_append(list, hook);
	fcvm_json_set(hooks, ADOPTION_HOOK, list);
}

static int check_reference(const struct container *container, const struct config *config,
			   struct fcvm_error *err)
{
	struct fcvm_reference asked;

	if (!snapshot_is_asked_for(config))
		return 0;
	int r = snapshot_choose(config, &asked, err);

	if (r == 0 && strcmp(asked.name, fcvm_json_text(snapshot_of(container), "reference")) != 0)
		return fcvm_fail(err, -EINVAL, "the VM that it joins was not started from %.300s",
				 asked.name);
	return r;
}

static int prepare(struct container *container, const struct container *owner,
		   struct config *config, struct fcvm_error *err)
{
	char adopter[FCVM_CONTAINER_ID_SIZE] = "";

	if (readlinkat(owner->fd, ADOPTER, adopter, sizeof(adopter) - 1) > 0)
		return strcmp(adopter, name_of(container, config)) == 0
			       ? 0
			       : fcvm_fail(err, -EEXIST,
					   "that has one container, which is \"%.64s\"", adopter);
	int r = check_reference(container, config, err) ?: check_workload(container, config, err);
	if (r == 0)
		r = pod_check_update(container, &config->resources, err)
			    ?: choose_mounts(container, config, err);
	if (r < 0)
		return r;
	config->process.order.flags |= FCVM_PROCESS_ADOPTS;
	add_hook(container, config);
	return 0;
}

int adoption_prepare(struct container *container, const struct container *owner,
		     struct config *config, struct fcvm_error *err)
{
	bool is_in_warm_pod = snapshot_of(container) && config_has_cri_type(config, "container");

	if (config_has_cri_type(config, "sandbox") ||
	    !(is_in_warm_pod || snapshot_is_asked_for(config)))
		return 0;
	int r = prepare(container, owner, config, err);

	return r < 0 ? blame(container, config, r, err) : 0;
}

int adoption_conclude(const struct container *container, const struct container *owner,
		      const struct config *config, int result, struct fcvm_error *err)
{
	if (!config_adopts(config))
		return result;
	if (result < 0)
		return blame(container, config, result, err);
	if (symlinkat(name_of(container, config), owner->fd, ADOPTER) < 0)
		return fcvm_fail_errno(err, "note that it has the snapshot's workload");
	return 0;
}
