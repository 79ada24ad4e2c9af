#include "control/limits.h"

#include "text/env.h"
#include "text/parse.h"

#define VARIABLE "FCVM_ANSWER_TIMEOUT"
#define DEFAULT_MS 30000
#define MIN_MS 1000

int fcvm_limits_read(struct fcvm_limits *ret, struct fcvm_error *err)
{
	const char *text = fcvm_getenv(VARIABLE);
	int64_t ms = DEFAULT_MS;

	int r = text ? fcvm_parse_duration_ms(text, &ms, err) : 0;
	if (r == 0 && ms < MIN_MS)
		r = fcvm_fail(err, -EINVAL, "it must be a second or more");
	ms = r < 0 ? DEFAULT_MS : ms;
	*ret = (struct fcvm_limits){ ms, 2 * ms, 2 * ms, 4 * ms };
	return r < 0 ? fcvm_fail_within(err, r, VARIABLE) : 0;
}
