#include "text/restart_policy.h"

#include <limits.h>
#include <string.h>

#include "text/parse.h"

int fcvm_restart_policy_parse(const char *text, struct fcvm_restart_policy *ret,
			      struct fcvm_error *err)
{
	static const char *const names[] = { "no", "on-failure", "unless-stopped", "always" };
	const char *count = fcvm_after_prefix(text, "on-failure:");

	*ret = (struct fcvm_restart_policy){ FCVM_RESTART_NO };
	if (count) {
		ret->kind = FCVM_RESTART_ON_FAILURE;
		return fcvm_parse_number(count, 0, INT_MAX, &ret->max_restarts, err);
	}
	for (unsigned i = 0; i < FCVM_COUNT(names); i++) {
		if (strcmp(text, names[i]) == 0) {
			ret->kind = i;
			return 0;
		}
	}
	return fcvm_fail(err, -EINVAL,
			 "\"%.200s\" is not no, on-failure[:COUNT], unless-stopped or always",
			 text);
}
