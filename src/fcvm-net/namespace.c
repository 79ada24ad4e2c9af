#include "namespace.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include <linux/if_tun.h>

#include "confine/own_user.h"
#include "confine/user_namespace.h"
#include "core/io.h"

#define TUN_PATH "/dev/net/tun"

bool kernel_setting_is(const char *path, uint8_t digit)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer value = { 0 };

	return fcvm_read_file(AT_FDCWD, path, FCVM_KIB, &value) == 0 && value.length > 0 &&
	       value.data[0] == digit;
}

static const char *remedy_for_user_namespaces(void)
{
	if (kernel_setting_is("/proc/sys/kernel/unprivileged_userns_clone", '0'))
		return "run `sudo sysctl kernel.unprivileged_userns_clone=1`";
	if (kernel_setting_is("/proc/sys/user/max_user_namespaces", '0'))
		return "run `sudo sysctl user.max_user_namespaces=15000`";
	if (kernel_setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", '1'))
		return "run `sudo fcvm apparmor`";
	return "allow this user to make user and network namespaces";
}

static int give_to_vmm(int tap)
{
	return fcvm_own_user_is_possible() ? ioctl(tap, TUNSETGROUP, (unsigned long)FCVM_JAIL_ID)
					   : ioctl(tap, TUNSETOWNER, (unsigned long)geteuid());
}

/* It lasts as long as the namespace, and the VMM can open it without privileges. */
static int make_tap(const char *name)
{
	struct ifreq request = { .ifr_flags = IFF_TAP | IFF_NO_PI };
	FCVM_AUTO_CLOSE int fd = open(TUN_PATH, O_RDWR | O_CLOEXEC);

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	if (fd < 0 || ioctl(fd, TUNSETIFF, &request) < 0 || give_to_vmm(fd) < 0 ||
	    ioctl(fd, TUNSETPERSIST, 1UL) < 0)
		return fcvm_errno();
	return 0;
}

int namespace_check_tun(struct fcvm_error *err)
{
	if (access(TUN_PATH, R_OK | W_OK) < 0)
		return fcvm_fail(err, -ENODEV,
				 "open " TUN_PATH
				 ": %s; run `sudo modprobe tun && sudo chmod 666 " TUN_PATH "`",
				 strerror(errno));
	return 0;
}

int namespace_create(struct fcvm_error *err)
{
	int r = namespace_check_tun(err);
	if (r < 0 || unshare(CLONE_NEWNET) == 0)
		return r;
	r = fcvm_unshare_as_user(CLONE_NEWNET);
	if (r < 0)
		return fcvm_fail(err, r, "make a user and network namespace: %s; %s",
				 r == -ENOSPC ? "their limit is reached" : strerror(-r),
				 remedy_for_user_namespaces());
	return 0;
}

int namespace_add_tap(const char *name, struct fcvm_error *err)
{
	int r = make_tap(name);

	return r < 0 ? fcvm_fail_code(err, r, "make a TAP device") : 0;
}

int namespace_join(int pidfd, struct fcvm_error *err)
{
	if (setns(pidfd, CLONE_NEWNET) < 0 && setns(pidfd, CLONE_NEWUSER | CLONE_NEWNET) < 0)
		return fcvm_fail_errno(err, "enter the VM's network namespace");
	return 0;
}

int namespace_set(const char *setting, const char *value, struct fcvm_error *err)
{
	char path[128];

	snprintf(path, sizeof(path), "/proc/sys/net/%s", setting);
	int r = fcvm_write_setting(AT_FDCWD, path, value);

	return r < 0 ? fcvm_fail_code(err, r, "write %s", path) : 0;
}

int namespace_set_all(const char *const settings[][2], size_t count, struct fcvm_error *err)
{
	int r = 0;

	for (size_t i = 0; i < count && r == 0; i++)
		r = namespace_set(settings[i][0], settings[i][1], err);
	return r;
}
