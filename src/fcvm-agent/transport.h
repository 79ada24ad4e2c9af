/* The byte streams that carry the link: vsock, or a virtio serial port. */
#pragma once

#include "core/error.h"

/* Waits for a connection to the host, and returns its non-blocking descriptor. */
int transport_connect(const char *transport, struct fcvm_error *err);
