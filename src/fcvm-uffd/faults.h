/*
 * The uffd delivery: serving one VM's page faults, on a thread of its own.
 *
 * When the VM gives memory back, its thread waits until we have read the REMOVE event, and until
 * then the kernel refuses every fill with EAGAIN. So no fill can bring back the old contents of a
 * removed page. A fault may be read before an earlier REMOVE, so faults wait in a list, and are
 * tried again after each reading of the events.
 */
#pragma once

#include "protection.h"
#include "source.h"

/*
 * Returns when the VM has gone. `*ret_is_stuck` says that it cannot be served, and would wait for
 * ever: it has a copy of the userfaultfd, so closing ours tells it nothing. `protection` is NULL
 * unless the VM may be forked, and `source` is then its own.
 */
int faults_serve(struct source *source, struct protection *protection, int socket,
		 bool *ret_is_stuck, struct fcvm_error *err);
