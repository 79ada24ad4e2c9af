#include "systemd.h"

#include <string.h>

#include "core/variables.h"
#include "spec/container.h"

int systemd_prepare(struct fcvm_spec *spec, struct fcvm_process *workload, struct fcvm_error *err)
{
	struct fcvm_container_spec *container = &spec->container;

	if (!fcvm_container_runs_systemd(container, workload->argv.items[0]))
		return 0;
	if (spec->machine.has_base || container->has_init) {
		/* Only one that was asked for is refused: /sbin/init may be any program. */
		if (!container->systemd)
			return 0;
		return fcvm_fail(err, -ENOTSUP, "--systemd does not go with %s",
				 container->has_init
					 ? "--init, as systemd must be the first process"
					 : "the full base, where Podman makes the container");
	}
	workload->container.flags |= FCVM_CONTAINER_OWNS_CGROUP;
	/* Without this it takes the machine for its own. */
	fcvm_env_default(&workload->env, "container", "fcvm");
	return container->stop_signal ? 0
				      : fcvm_parse_signal("RTMIN+3", &container->stop_signal, err);
}

/* A tmpfs would hide the files that the user has mounted above it. */
static bool is_taken(const struct fcvm_mounts *mounts, const char *place)
{
	for (size_t i = 0; i < mounts->count; i++) {
		const char *rest = fcvm_after_prefix(place, mounts->items[i].target);

		if (rest && (!*rest || (*rest == '/' && mounts->items[i].kind != FCVM_MOUNT_TMPFS)))
			return true;
	}
	return false;
}

int systemd_add_mounts(struct fcvm_mounts *mounts, struct fcvm_error *err)
{
	static const struct fcvm_mount wanted[] = {
		{ FCVM_MOUNT_TMPFS, "", "/run", .options = "exec,mode=755" },
		{ FCVM_MOUNT_TMPFS, "", "/run/lock", .options = "mode=1777" },
		{ FCVM_MOUNT_TMPFS, "", "/tmp", .options = "exec,mode=1777" },
		{ FCVM_MOUNT_TMPFS, "", "/var/log/journal", .options = "mode=755" },
	};
	int r = 0;

	for (size_t i = 0; i < FCVM_COUNT(wanted) && r == 0; i++)
		if (!is_taken(mounts, wanted[i].target))
			r = fcvm_mounts_add(mounts, wanted[i], err);
	return r;
}

bool systemd_needs_bare(const char *volume)
{
	const char *rest = fcvm_after_prefix(volume, "/sys/fs/cgroup");

	return rest && (!*rest || *rest == '/');
}
