/* The ways in which a machine can be given its memory, on this host. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <linux/userfaultfd.h>

#include "vmm/driver.h"

enum fcvm_memory_need fcvm_vmm_memory_need(const struct fcvm_machine *machine)
{
	return machine->driver->memory_need(machine);
}

int fcvm_vmm_check_delivery(const struct fcvm_machine *machine, enum fcvm_delivery delivery,
			    struct fcvm_error *err)
{
	if (delivery == FCVM_DELIVERY_SHARED && fcvm_vmm_memory_need(machine) == FCVM_NEEDS_UFFD)
		return fcvm_fail(err, -ENOTSUP,
				 "its huge pages cannot be shared; serve it with --memory uffd");
	if (delivery == FCVM_DELIVERY_SHARED)
		return 0;
	if (!machine->driver->takes_uffd)
		return fcvm_fail(err, -ENOTSUP,
				 "%s cannot have its memory through userfaultfd; serve it with "
				 "--memory shared",
				 machine->driver->title);
	/* Where there is no such device, Firecracker tries the system call. */
	if (access(FCVM_UFFD_DEVICE, R_OK | W_OK) < 0 && errno != ENOENT)
		return fcvm_fail(err, -EACCES,
				 "this user may not open " FCVM_UFFD_DEVICE
				 "; run `sudo setfacl -m u:$USER:rw " FCVM_UFFD_DEVICE "`");
	return 0;
}

/* As Firecracker does it. */
static int open_userfaultfd(void)
{
	FCVM_AUTO_CLOSE int device = open(FCVM_UFFD_DEVICE, O_RDWR | O_CLOEXEC);

	return device >= 0 ? ioctl(device, USERFAULTFD_IOC_NEW, O_CLOEXEC)
			   : (int)syscall(SYS_userfaultfd, O_CLOEXEC);
}

int fcvm_vmm_check_protection(const struct fcvm_machine *machine, struct fcvm_error *err)
{
	struct uffdio_api offer = { UFFD_API };

	if (!machine->driver->takes_uffd)
		return fcvm_fail(err, -ENOTSUP, "%s cannot have its memory write-protected",
				 machine->driver->title);
	if (machine->has_balloon)
		return fcvm_fail(err, -ENOTSUP, "its balloon would destroy pages that forks need");
	if (machine->has_huge_pages)
		return fcvm_fail(err, -ENOTSUP, "its huge pages cannot be shared");
	int r = fcvm_machine_check_page_size(err)
			?: fcvm_vmm_check_delivery(machine, FCVM_DELIVERY_UFFD, err);
	if (r < 0)
		return r;
	FCVM_AUTO_CLOSE int uffd = open_userfaultfd();

	if (uffd < 0 && errno == EPERM)
		return fcvm_fail(err, -EACCES,
				 "this user may not use userfaultfd; run `sudo sysctl "
				 "vm.unprivileged_userfaultfd=1`");
	if (uffd < 0 || ioctl(uffd, UFFDIO_API, &offer) < 0 ||
	    !(offer.features & UFFD_FEATURE_PAGEFAULT_FLAG_WP))
		return fcvm_fail(err, -ENOTSUP,
				 "this kernel's userfaultfd has no write protection");
	return 0;
}
