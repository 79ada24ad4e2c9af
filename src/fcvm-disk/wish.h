#pragma once

#include <sys/socket.h>

#include "core/protocol.h"

/* Asks the runner, if there is one. A wish that is lost is made again later. */
static inline void wish_for(int wish_fd, enum fcvm_disk_wish wish)
{
	if (wish_fd >= 0)
		send(wish_fd, &(char){ (char)wish }, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}
