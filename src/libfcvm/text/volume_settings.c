#include "text/volume_settings.h"

#include "text/env.h"
#include "text/parse.h"

#define DEFAULT_READERS 16
#define MAX_READERS 256

static int read_number(const char *name, int64_t min, int64_t max, unsigned *value,
		       struct fcvm_error *err)
{
	const char *text = fcvm_getenv(name);
	int64_t number = *value;

	if (text && fcvm_parse_number(text, min, max, &number, err) < 0)
		return fcvm_fail_within(err, -EINVAL, "%s", name);
	*value = (unsigned)number;
	return 0;
}

int fcvm_volume_settings_read(struct fcvm_volume_settings *ret, struct fcvm_error *err)
{
	*ret = (struct fcvm_volume_settings){
		.readers = DEFAULT_READERS,
		.allows_writeback = !fcvm_getenv_flag("FCVM_NO_WRITEBACK_CACHE"),
		.has_xattr_fast_path = !fcvm_getenv_flag("FCVM_NO_XATTR_FASTPATH"),
	};
	return read_number("FCVM_FUSE_READERS", 1, MAX_READERS, &ret->readers, err)
		       ?: read_number("FCVM_FUSE_TRACE_RATE", 0, INT32_MAX, &ret->trace_rate, err);
}
