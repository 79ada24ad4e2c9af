/* Answering a claim. The pool does for the member what that no longer can: its name and its ports.
 */
#pragma once

#include "members.h"

/* Serves one client of `listener`. `settings` are the pool's own. */
void claims_serve(int listener, struct members *members, const struct fcvm_list *settings);
