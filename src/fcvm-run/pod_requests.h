/* The requests that only fcvm-oci makes, and only of a pod. The guest answers most of them. */
#pragma once

#include "clients.h"
#include "container.h"

/* Takes MOUNT or ASK. */
void pod_requests_serve(struct client *client, struct container *container,
			const struct fcvm_frame *frame);
