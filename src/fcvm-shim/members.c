#include "members.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "command.h"
#include "control/socket.h"
#include "core/io.h"
#include "message.h"
#include "ttrpc.h"

#define ANSWER_LIMIT_S 1

/* Returns 1 if it does, and 0 if not. */
static int serves(struct ttrpc_client *stock, char *id)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer request = { 0 }, response = { 0 };
	Shim__TaskRequest task = SHIM__TASK_REQUEST__INIT;

	task.id = id;
	message_pack(&task.base, &request);
	int r = ttrpc_call(stock, "containerd.task.v3.Task", "Connect", &request, &response);
	if (r < 0)
		return r;
	AUTO_MESSAGE Shim__ConnectResponse *answer =
		shim__connect_response__unpack(NULL, response.length, response.data);

	return answer && answer->task_pid > 0;
}

void members_find(const struct sockets *sockets, const char *runtime_root, struct fcvm_list *ids)
{
	FCVM_AUTO_CLOSE int fd = fcvm_socket_connect(sockets->dirfd, sockets->stock);
	FCVM_AUTO_LIST struct fcvm_list all = { 0 };
	struct ttrpc_client stock = { fd };
	struct timeval limit = { ANSWER_LIMIT_S };

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) < 0)
		return;
	int r = fcvm_list_dir(AT_FDCWD, runtime_root, &all);

	for (size_t i = 0; i < all.count && r >= 0; i++) {
		r = serves(&stock, all.items[i]);
		if (r > 0)
			fcvm_list_add(ids, all.items[i]);
	}
}

int members_delete(const char *runtime_root, const char *id, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer name = { 0 }, nothing = { 0 }, output = { 0 };

	int r = fcvm_read_file(AT_FDCWD, "runtime", PATH_MAX, &name);
	if (r < 0)
		return fcvm_fail_code(err, r, "read the name of the runtime");
	const char *runtime = name.length > 0 ? fcvm_buffer_text(&name) : "runc";
	const char *argv[] = { runtime, "--root", runtime_root, "delete", "--force", id, NULL };

	return runtime ? command_run((char **)argv, &nothing, &output, err) : fcvm_fail_memory(err);
}
