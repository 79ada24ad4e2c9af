/*
 * Exchanges the guest's fixed address for the VM's own in a named network, and back.
 *
 * The rules keep no state, so a connection holds across a fork or a suspension, which start from a
 * new namespace. They are built with libnftnl: libnftables cannot mend the checksum of an ICMP
 * error whose quoted packet is rewritten, and takes milliseconds to load.
 */
#pragma once

#include "device.h"
#include "text/address.h"

/* For packets through the device with that index. The socket may stay open: closing it is slow. */
int translation_apply(struct nl_sock **ret_socket, int device, struct in_addr address,
		      struct fcvm_error *err);
