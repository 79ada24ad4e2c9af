#include "system.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "boot.h"
#include "core/io.h"
#include "names.h"
#include "timeline.h"

#define BASE_DISK "/dev/vdc"
#define NEW_ROOT "/system"
#define UNIT "fcvm-agent.service"
#define UNITS "/run/systemd/system"
#define SERVICE_CGROUP "/sys/fs/cgroup/system.slice/" UNIT

/* It starts last, so that a snapshot of the VM has a system that is up. */
static const char unit_text[] = "[Unit]\n"
				"Description=fcvm's agent\n"
				"Wants=multi-user.target\n"
				"After=multi-user.target\n"
				"AllowIsolate=yes\n"
				"IgnoreOnIsolate=yes\n"
				"SuccessAction=reboot-immediate\n"
				"FailureAction=reboot-immediate\n"
				"[Service]\n"
				"ExecStart=" FCVM_AGENT_PATH " " SYSTEM_SERVICE_OPTION "\n"
				"Environment=fcvm_link=%s\n"
				"StandardError=file:/dev/console\n"
				"Delegate=yes\n"
				"TasksMax=infinity\n"
				"OOMPolicy=continue\n"
				"IgnoreSIGPIPE=no\n";

static int write_unit(const char *transport, struct fcvm_error *err)
{
	int r = fcvm_make_directories(UNITS, 0755);
	FCVM_AUTO_CLOSE int fd = r ?: open(UNITS "/" UNIT, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

	return fd < 0 || dprintf(fd, unit_text, transport) < 0 ? fcvm_fail_errno(err, "write " UNIT)
							       : 0;
}

/* The agent finds all that it uses at the same path as on the small base. */
static int carry_over(struct fcvm_error *err)
{
	static const struct {
		const char *path;
		unsigned long how;
	} things[] = {
		{ "/modules", MS_BIND },     { "/dev", MS_MOVE }, { "/proc", MS_MOVE },
		{ "/sys", MS_MOVE },	     { "/run", MS_MOVE }, { "/scratch", MS_MOVE },
		{ CONTAINER_ROOT, MS_MOVE },
	};
	char target[64];
	int r = 0;

	if ((mknod(NEW_ROOT FCVM_AGENT_PATH, S_IFREG, 0) < 0 && errno != EEXIST) ||
	    mount(FCVM_AGENT_PATH, NEW_ROOT FCVM_AGENT_PATH, NULL, MS_BIND, NULL) < 0)
		return fcvm_fail_errno(err, "put the agent in the system");
	for (size_t i = 0; i < FCVM_COUNT(things) && r == 0; i++) {
		snprintf(target, sizeof(target), NEW_ROOT "%s", things[i].path);
		r = mount_new(things[i].path, target, NULL, things[i].how, NULL, err);
	}
	return r;
}

/* An overlay cannot hold the changes of another. */
static int give_podman_a_disk(struct fcvm_error *err)
{
	if (fcvm_make_directories("/scratch/podman", 0755) < 0)
		return fcvm_fail_errno(err, "prepare the scratch disk");
	return mount_new("/scratch/podman", "/var/lib/containers", NULL, MS_BIND, NULL, err);
}

static int share_names(struct fcvm_error *err)
{
	static const char *const links[][2] = {
		{ "/etc/hostname", NAMES_DIR "/hostname" },
		{ "/etc/hosts", NAMES_DIR "/hosts" },
		{ "/etc/resolv.conf", NAMES_DIR "/resolv.conf" },
	};

	for (size_t i = 0; i < FCVM_COUNT(links); i++)
		if ((unlink(links[i][0]) < 0 && errno != ENOENT) ||
		    symlink(links[i][1], links[i][0]) < 0)
			return fcvm_fail_errno(err, "make %s", links[i][0]);
	return 0;
}

int system_start(const char *transport, struct fcvm_error *err)
{
	int r = mount_new(BASE_DISK, "/base", "ext4", MS_RDONLY, NULL, err)
			?: mount_overlay("/base", "/scratch/system", NEW_ROOT, 0, err);
	if (r == 0)
		r = write_unit(transport, err) ?: carry_over(err);
	if (r == 0)
		r = move_to_root(NEW_ROOT, err) ?: share_names(err) ?: give_podman_a_disk(err);
	if (r < 0)
		return r;
	timeline_save();
	execve("/sbin/init", (char *[]){ "/sbin/init", "--unit=" UNIT, NULL },
	       (char *[]){ "TERM=dumb", NULL });
	return fcvm_fail_errno(err, "start systemd");
}

/* A cgroup that passes controllers on may have no process of its own. */
const char *system_enter_service(struct fcvm_error *err)
{
	if (mkdir(SERVICE_CGROUP "/agent", 0755) == 0 &&
	    fcvm_write_setting(AT_FDCWD, SERVICE_CGROUP "/agent/cgroup.procs", "0") == 0)
		return SERVICE_CGROUP;
	fcvm_error_set_code(err, fcvm_errno(), "make the agent's cgroup");
	return NULL;
}
