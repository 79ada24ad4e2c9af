#include "api/options.h"

#include "text/parse.h"

const char *fcvm_option_value(const char *option, const char *name)
{
	const char *rest = fcvm_after_prefix(option, name);

	return rest && *rest ? fcvm_after_prefix(rest, "=") : rest;
}

bool fcvm_option_is_among(const char *option, const char *const *names)
{
	while (*names && !fcvm_option_value(option, *names))
		names++;
	return *names;
}

int fcvm_option_refuse(const char *option, struct fcvm_error *err)
{
	return fcvm_fail(err, -EINVAL,
			 "\"%.200s\" is not an option here, or lacks its value; see libfcvm(3)",
			 option);
}
