/* Giving up, for good, what a process has no more use for. docs/security.md has the whole picture.
 */
#pragma once

#include "confine/filters.h"
#include "confine/view.h"
#include "core/container_order.h"

/* False if the user has set FCVM_UNCONFINED. */
bool fcvm_confinement_is_wanted(void);

/* As a mask: those that are permitted. */
uint64_t fcvm_capabilities(void);

/* Drops all others. If `for_next_program`, these outlast execve(2) whoever the user is. */
int fcvm_capabilities_keep(uint64_t kept, bool for_next_program, struct fcvm_error *err);

/* Sets no_new_privs, enters the view and loads the filter. Threads that exist already stay free. */
int fcvm_restrict(const struct fcvm_view *view, const struct sock_fprog *filter,
		  struct fcvm_error *err);

/* All of that for one of fcvm's own programs, if it is wanted. */
int fcvm_confine(const struct fcvm_view *view, const struct sock_fprog *filter,
		 uint64_t capabilities, struct fcvm_error *err);
