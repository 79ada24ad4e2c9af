/* fcvm-net: gives a VM a network namespace with a TAP device in it, then runs the next program. */
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include <linux/if_tun.h>

#include "cli/command.h"
#include "cli/report.h"
#include "core/io.h"

#define TUN_DEVICE "/dev/net/tun"
#define TAP_NAME "tap0"

static bool tap_required;

static int map_id(const char *path, unsigned id)
{
	char map[32];

	snprintf(map, sizeof(map), "%u %u 1", id, id);
	return fcvm_write_setting(AT_FDCWD, path, map);
}

/* The user keeps their own ids, so the next program has no capabilities and finds its files. */
static int enter_namespaces(struct fcvm_error *err)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(CLONE_NEWNET) == 0)
		return 0;
	if (unshare(CLONE_NEWUSER | CLONE_NEWNET) < 0 || map_id("/proc/self/uid_map", uid) < 0 ||
	    fcvm_write_setting(AT_FDCWD, "/proc/self/setgroups", "deny") < 0 ||
	    map_id("/proc/self/gid_map", gid) < 0)
		return fcvm_fail_errno(err, "make a user and network namespace");
	return 0;
}

/* It lasts as long as the namespace, and its owner can open it without privileges. */
static int make_tap(struct fcvm_error *err)
{
	struct ifreq request = { .ifr_name = TAP_NAME, .ifr_flags = IFF_TAP | IFF_NO_PI };
	FCVM_AUTO_CLOSE int fd = open(TUN_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd < 0 || ioctl(fd, TUNSETIFF, &request) < 0 ||
	    ioctl(fd, TUNSETOWNER, (unsigned long)geteuid()) < 0 ||
	    ioctl(fd, TUNSETPERSIST, 1UL) < 0)
		return fcvm_fail_errno(err, "make a TAP device");
	return 0;
}

static int run(char **command, struct fcvm_error *err)
{
	int r = access(TUN_DEVICE, R_OK | W_OK) < 0 ? fcvm_fail_errno(err, "open " TUN_DEVICE) : 0;

	if (r == 0)
		r = enter_namespaces(err) ?: make_tap(err);
	if (r < 0 && tap_required)
		return r;
	if (r < 0)
		cli_log("the VM gets no network card: %s", err->message);
	if ((r < 0 ? unsetenv("FCVM_TAP") : setenv("FCVM_TAP", TAP_NAME, true)) == 0)
		execvp(command[0], command);
	return fcvm_fail_errno(err, "run %s", command[0]);
}

static const struct cli_option options[] = {
	{ "require-tap", NULL, "fail where no TAP device can be made", cli_flag, &tap_required },
	{ 0 },
};

static const struct cli_command command = {
	.operands = "PROGRAM [ARGUMENT...]",
	.summary = "Run PROGRAM in a network namespace whose TAP device, $FCVM_TAP, leads nowhere.",
	.options = options,
	.min_operands = 1,
	.max_operands = CLI_ANY_NUMBER,
	.run = run,
};

int main(int argc, char **argv)
{
	(void)argc;
	return cli_main("fcvm-net", (const struct cli_command *const[]){ &command, NULL }, argv);
}
