/*
 * Preloaded, it does what Ubuntu's kernel does and others' do not: a process that has no AppArmor
 * profile gets the profile unprivileged_userns along with a new user namespace.
 */
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int unshare(int flags)
{
	static const char order[] = "changeprofile unprivileged_userns";
	int r = (int)syscall(SYS_unshare, flags);
	char label[64] = "";

	if (r < 0 || !(flags & CLONE_NEWUSER))
		return r;
	int fd = open("/proc/self/attr/apparmor/current", O_RDWR | O_CLOEXEC);

	if (read(fd, label, sizeof(label) - 1) < 0 ||
	    (strcmp(label, "unconfined\n") == 0 && pwrite(fd, order, strlen(order), 0) < 0))
		abort();
	close(fd);
	return 0;
}
