/* Connections by address never come here. The kernel judges them, and reports a first packet. */
#pragma once

#include "core/frame.h"

/* Logs the packets in one datagram of nfnetlink_log, which must be aligned as a nlmsghdr. */
void packets_log(struct fcvm_bytes datagram);

/* A handler of the loop, whose object is the socket's descriptor. */
void packets_receive(void *fd, short events);
