#include "control/limits.h"

#include "text/env.h"
#include "text/parse.h"

#define USUAL_ANSWER_MS 30000
#define USUAL_FETCH_MS 60000
#define MIN_MS 1000

/* Leaves `*ms` as it is, unless the variable has a good value. */
static int read_limit(const char *variable, int64_t *ms, struct fcvm_error *err)
{
	const char *text = fcvm_getenv(variable);
	int64_t given = *ms;

	int r = text ? fcvm_parse_duration_ms(text, &given, err) : 0;
	if (r == 0 && given < MIN_MS)
		r = fcvm_fail(err, -EINVAL, "it must be a second or more");
	if (r < 0)
		return fcvm_fail_within(err, r, "%s", variable);
	*ms = given;
	return 0;
}

int fcvm_limits_read(struct fcvm_limits *ret, struct fcvm_error *err)
{
	int64_t ms = USUAL_ANSWER_MS, fetch_ms = USUAL_FETCH_MS;

	int r = read_limit("FCVM_ANSWER_TIMEOUT", &ms, err)
			?: read_limit("FCVM_FETCH_TIMEOUT", &fetch_ms, err);

	*ret = (struct fcvm_limits){ ms, 2 * ms, 2 * ms, 4 * ms, fetch_ms };
	return r;
}
