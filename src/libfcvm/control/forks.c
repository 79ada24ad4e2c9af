#include "control/forks.h"

#include "control/control.h"
#include "core/io.h"

int fcvm_forks_start_server(const struct fcvm_snapshot *snapshot, const char *program,
			    struct fcvm_memory_client *client, struct fcvm_error *err)
{
	return fcvm_memory_client_start(snapshot, program, "--forks", -1, client, err);
}

/* `passed` and `ret_handle` may be NULL. */
static int ask(const struct fcvm_memory_client *client, uint8_t type,
	       const struct fcvm_passed_fds *passed, int *ret_handle, struct fcvm_error *err)
{
	bool copies = type == FCVM_FRAME_SAVE_SHARED || type == FCVM_FRAME_WRITE_LAYER;
	int64_t limit_ms =
		copies ? FCVM_MEMORY_CLIENT_COPY_LIMIT_MS : FCVM_MEMORY_CLIENT_ANSWER_LIMIT_MS;
	int r = fcvm_control_send(client->requests, type, NULL, passed);

	return r < 0 ? fcvm_fail_code(err, r, "ask its memory server")
		     : fcvm_memory_client_await(client->requests, limit_ms, ret_handle, err);
}

int fcvm_forks_share(struct fcvm_memory_client *client, struct fcvm_error *err)
{
	client->delivery = FCVM_DELIVERY_SHARED;
	return ask(client, FCVM_FRAME_SHARE, NULL, &client->handle, err);
}

int fcvm_forks_use_uffd(struct fcvm_memory_client *client, int dirfd, struct fcvm_error *err)
{
	client->handle = fcvm_open_dir(dirfd, ".");
	FCVM_AUTO_CLOSE int listener = client->handle < 0
					       ? client->handle
					       : fcvm_socket_listen(dirfd, FCVM_SERVER_UFFD_SOCKET);

	if (listener < 0)
		return fcvm_fail_code(err, listener, "listen for the VMM");
	client->delivery = FCVM_DELIVERY_UFFD;
	return ask(client, FCVM_FRAME_USE_UFFD, &(struct fcvm_passed_fds){ { listener }, 1 }, NULL,
		   err);
}

/* The server is not the VMM's ancestor, and so may not be allowed to open this itself. */
int fcvm_forks_begin(const struct fcvm_memory_client *client, int vmm_memory,
		     struct fcvm_error *err)
{
	if (vmm_memory < 0)
		return fcvm_fail_code(err, vmm_memory, "open the VMM's memory");
	return ask(client, FCVM_FRAME_BEGIN_POINT, &(struct fcvm_passed_fds){ { vmm_memory }, 1 },
		   NULL, err);
}

void fcvm_forks_cancel(const struct fcvm_memory_client *client)
{
	struct fcvm_error ignored;

	ask(client, FCVM_FRAME_CANCEL_POINT, NULL, NULL, &ignored);
}

int fcvm_forks_fix(const struct fcvm_memory_client *client, int dirfd, int hold,
		   struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int listener = fcvm_socket_listen(dirfd, FCVM_SERVER_SOCKET);

	if (listener < 0)
		return fcvm_fail_code(err, listener, "listen for the forks");
	return ask(client, FCVM_FRAME_FIX_POINT, &(struct fcvm_passed_fds){ { listener, hold }, 2 },
		   NULL, err);
}

int fcvm_forks_save_shared(const struct fcvm_memory_client *client, struct fcvm_error *err)
{
	return ask(client, FCVM_FRAME_SAVE_SHARED, NULL, NULL, err);
}

int fcvm_forks_write_layer(const struct fcvm_memory_client *client, int fd, struct fcvm_error *err)
{
	return ask(client, FCVM_FRAME_WRITE_LAYER, &(struct fcvm_passed_fds){ { fd }, 1 }, NULL,
		   err);
}
