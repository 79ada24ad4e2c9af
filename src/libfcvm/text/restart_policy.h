/* When a VM that has ended is started again, as --restart spells it. */
#pragma once

#include "core/error.h"

struct fcvm_restart_policy {
	enum {
		FCVM_RESTART_NO,
		FCVM_RESTART_ON_FAILURE,
		FCVM_RESTART_UNLESS_STOPPED,
		FCVM_RESTART_ALWAYS,
	} kind;
	int64_t max_restarts; /* after failures; 0 for no limit */
};

int fcvm_restart_policy_parse(const char *text, struct fcvm_restart_policy *ret,
			      struct fcvm_error *err);
