#include "control/forks.h"

#include <fcntl.h>

#include "control/control.h"
#include "core/io.h"

int fcvm_forks_found(const struct fcvm_snapshot *snapshot, const char *program,
		     struct fcvm_supply *supply, struct fcvm_error *err)
{
	return fcvm_supply_start(snapshot, program, "--forks", supply, err);
}

/* Takes the descriptors of `passed`, which may be NULL. */
static int ask(const struct fcvm_supply *supply, uint8_t type, struct fcvm_passed_fds *passed,
	       struct fcvm_error *err)
{
	int r = fcvm_control_send(supply->requests, type, NULL, passed);

	if (passed)
		fcvm_passed_fds_close(passed);
	return r < 0 ? fcvm_fail_code(err, r, "ask its memory server")
		     : fcvm_supply_await(supply->requests, NULL, err);
}

int fcvm_forks_share(struct fcvm_supply *supply, struct fcvm_error *err)
{
	int r = fcvm_control_send(supply->requests, FCVM_FRAME_SHARE, NULL, NULL);

	supply->delivery = FCVM_DELIVERY_SHARED;
	return r < 0 ? fcvm_fail_code(err, r, "ask its memory server")
		     : fcvm_supply_await(supply->requests, &supply->handle, err);
}

int fcvm_forks_adopt(struct fcvm_supply *supply, int dirfd, struct fcvm_error *err)
{
	/* The VMM gets this, and must not share a lock on the directory. */
	supply->handle = fcvm_open_dir(dirfd, ".");
	int listener = supply->handle < 0 ? supply->handle
					  : fcvm_socket_listen(dirfd, FCVM_SERVER_UFFD_SOCKET);

	if (listener < 0)
		return fcvm_fail_code(err, listener, "listen for the VMM");
	supply->delivery = FCVM_DELIVERY_UFFD;
	return ask(supply, FCVM_FRAME_ADOPT, &(struct fcvm_passed_fds){ { listener }, 1 }, err);
}

/* The server is not the VMM's ancestor, and so may not be allowed to open this itself. */
int fcvm_forks_begin(const struct fcvm_supply *supply, int vmm_memory, struct fcvm_error *err)
{
	int memory = vmm_memory < 0 ? -1 : fcntl(vmm_memory, F_DUPFD_CLOEXEC, 0);

	if (memory < 0)
		return fcvm_fail_code(err, vmm_memory < 0 ? vmm_memory : fcvm_errno(),
				      "open the VMM's memory");
	return ask(supply, FCVM_FRAME_BEGIN_POINT, &(struct fcvm_passed_fds){ { memory }, 1 }, err);
}

void fcvm_forks_cancel(const struct fcvm_supply *supply)
{
	struct fcvm_error ignored;

	ask(supply, FCVM_FRAME_CANCEL_POINT, NULL, &ignored);
}

int fcvm_forks_fix(const struct fcvm_supply *supply, int dirfd, int hold, struct fcvm_error *err)
{
	int listener = fcvm_socket_listen(dirfd, FCVM_SERVER_SOCKET);

	if (listener < 0)
		return fcvm_fail_code(err, listener, "listen for the forks");
	struct fcvm_passed_fds passed = { { listener, fcntl(hold, F_DUPFD_CLOEXEC, 0) }, 2 };

	return ask(supply, FCVM_FRAME_FIX_POINT, &passed, err);
}

int fcvm_forks_save_loans(const struct fcvm_supply *supply, struct fcvm_error *err)
{
	return ask(supply, FCVM_FRAME_SAVE_LOANS, NULL, err);
}

int fcvm_forks_write_layer(const struct fcvm_supply *supply, int fd, struct fcvm_error *err)
{
	struct fcvm_passed_fds passed = { { fcntl(fd, F_DUPFD_CLOEXEC, 0) }, 1 };

	return ask(supply, FCVM_FRAME_WRITE_LAYER, &passed, err);
}
