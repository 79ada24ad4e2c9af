#include "proposals.h"

#include <sys/socket.h>

#include "control/keeper.h"
#include "control/socket.h"
#include "core/clock.h"
#include "text/destination.h"

/* Published ports wait meanwhile. */
#define CLIENT_LIMIT_MS 2000

void proposals_hear(void *object, short events)
{
	struct proposals *proposals = object;
	FCVM_AUTO_CLOSE int fd = fcvm_socket_accept(proposals->listener, FCVM_PEER_USER,
						    SOCK_NONBLOCK | SOCK_CLOEXEC);
	FCVM_AUTO_LIST struct fcvm_list list = { 0 };
	FCVM_AUTO_FREE char *line = NULL;
	struct fcvm_error why;

	(void)events;
	if (fd < 0 || fcvm_keeper_hear(fd, fcvm_now_ms() + CLIENT_LIMIT_MS, &line) != 0)
		return;
	if (fcvm_destinations_split(line, &list, &why) < 0) {
		fcvm_keeper_say(fd, FCVM_KEEPER_ERROR, why.message);
		return;
	}
	struct fcvm_list earlier = proposals->list;

	proposals->list = list;
	proposals->has_list = true;
	list = earlier;
	fcvm_keeper_say(fd, "", FCVM_KEEPER_OK);
}
