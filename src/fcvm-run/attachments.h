/* The clients that have passed their streams on: to a command of their own, or to the workload. */
#pragma once

#include <signal.h>

#include "clients.h"
#include "shutdown.h"

/* These take the fields of a START and of an ATTACH. */
void attachment_start_exec(struct client *client, struct container *container,
			   struct fcvm_bytes fields);
void attachment_visit_workload(struct client *client, struct container *container,
			       struct fcvm_bytes fields);

static inline bool attachment_exists(const struct client *client)
{
	return client->session || client->visited;
}

/* Takes a further frame of such a client. */
void attachment_steer(struct client *client, struct shutdown *shutdown,
		      const struct fcvm_frame *frame);

/* Answers it if its process is over. `vms_exit` is NULL until the VM has ended. */
void attachment_advance(struct client *client, const struct plan *plan,
			const struct fcvm_exit *vms_exit);

/* The SIGNAL of a request. */
static inline int signal_in(struct fcvm_bytes fields, int64_t fallback)
{
	return (int)MIN(fcvm_get_number(fields, FCVM_FIELD_SIGNAL, (uint64_t)fallback), _NSIG);
}
