#include "text/parse.h"

#include <ctype.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <strings.h>

#include "text/format.h"

#define MAX_DURATION_MS (10 * 366 * 86400e3)

int fcvm_parse_number(const char *text, int64_t min, int64_t max, int64_t *ret,
		      struct fcvm_error *err)
{
	char *end;

	errno = 0;
	int64_t value = strtoll(text, &end, 10);

	if (!isdigit((unsigned char)text[text[0] == '-']) || *end || errno || value < min ||
	    value > max)
		return fcvm_fail(err, -EINVAL,
				 "\"%s\" is not a whole number from %" PRId64 " to %" PRId64, text,
				 min, max);
	*ret = value;
	return 0;
}

/* Takes plain decimals off `text`. strtod(3) would also take 1e3 and nan, and heed the locale. */
static bool take_decimal(const char **text, double *ret)
{
	const char *next = *text;
	double digits = 0, divisor = 1;
	bool any = false, in_fraction = false;

	for (; isdigit((unsigned char)*next) || (*next == '.' && !in_fraction); next++) {
		if (*next == '.') {
			in_fraction = true;
			continue;
		}
		digits = 10 * digits + (*next - '0');
		divisor *= in_fraction ? 10 : 1;
		any = true;
	}
	*ret = digits / divisor;
	*text = next;
	return any;
}

static bool scale_by_size_unit(const char *unit, double *value)
{
	static const char letters[] = "kmgt";
	const char *letter = *unit ? strchr(letters, tolower((unsigned char)*unit)) : NULL;

	if (letter) {
		*value *= (double)(1ULL << (10 * (letter - letters + 1)));
		unit += strcasecmp(unit + 1, "ib") == 0 ? 2 : 1;
	}
	return !*unit || strcasecmp(unit, "b") == 0;
}

int fcvm_parse_size(const char *text, int64_t min, int64_t max, int64_t *ret,
		    struct fcvm_error *err)
{
	const char *unit = text;
	double value;

	if (!take_decimal(&unit, &value) || !scale_by_size_unit(unit, &value) ||
	    !(value >= (double)min && value <= (double)max))
		return fcvm_fail(err, -EINVAL,
				 "\"%s\" is not a size from %s to %s, such as 512m or 2g", text,
				 fcvm_format_size((uint64_t)min).text,
				 fcvm_format_size((uint64_t)max).text);
	*ret = (int64_t)value;
	return 0;
}

static bool take_duration_unit(const char **text, double *ret_ms)
{
	static const struct {
		const char *name;
		double ms;
	} units[] = { { "ms", 1 }, { "s", 1e3 }, { "m", 60e3 }, { "h", 3600e3 }, { "d", 86400e3 } };

	for (size_t i = 0; i < FCVM_COUNT(units); i++) {
		const char *rest = fcvm_after_prefix(*text, units[i].name);

		if (rest) {
			*text = rest;
			*ret_ms = units[i].ms;
			return true;
		}
	}
	return false;
}

int fcvm_parse_duration_ms(const char *text, int64_t *ret, struct fcvm_error *err)
{
	const char *next = text;
	double total_ms = 0;

	do {
		double amount, unit_ms = 1e3;
		bool is_first = next == text;

		if (!take_decimal(&next, &amount) ||
		    !((is_first && !*next) || take_duration_unit(&next, &unit_ms)) ||
		    !(total_ms + amount * unit_ms <= MAX_DURATION_MS))
			return fcvm_fail(err, -EINVAL,
					 "\"%s\" is not a duration of up to ten years, such as 30, "
					 "500ms or 1h30m",
					 text);
		total_ms += amount * unit_ms;
	} while (*next);
	*ret = (int64_t)(total_ms + 0.999);
	return 0;
}

int fcvm_parse_cpus(const char *text, int64_t max, int64_t *ret_nano_cpus, struct fcvm_error *err)
{
	const char *rest = text;
	double value;

	if (!take_decimal(&rest, &value) || *rest || !(value >= 0.01 && value <= (double)max))
		return fcvm_fail(err, -EINVAL,
				 "\"%s\" is not a number of CPUs from 0.01 to %" PRId64, text, max);
	/* In tenths first, to round to the nearest. */
	*ret_nano_cpus = ((int64_t)(value * 10 * FCVM_NANO_CPUS_PER_CPU) + 5) / 10;
	return 0;
}

int fcvm_parse_boolean(const char *text, bool *ret, struct fcvm_error *err)
{
	static const char *const words[] = { "false", "true", "f", "t", "0", "1" };

	for (size_t i = 0; i < FCVM_COUNT(words); i++) {
		if (strcasecmp(text, words[i]) == 0) {
			*ret = i % 2;
			return 0;
		}
	}
	return fcvm_fail(err, -EINVAL, "\"%.200s\" is neither true nor false", text);
}

/* The numbers that programs built on glibc or musl call SIGRTMIN and SIGRTMAX. */
enum {
	REALTIME_MIN = 34,
	REALTIME_MAX = 64
};

static int64_t realtime_signal(const char *name)
{
	struct fcvm_error ignored;
	bool from_min = strncasecmp(name, "RTMIN", 5) == 0;
	int64_t step = 0;

	if (!from_min && strncasecmp(name, "RTMAX", 5) != 0)
		return 0;
	if (name[5] &&
	    (name[5] != (from_min ? '+' : '-') ||
	     fcvm_parse_number(name + 6, 0, REALTIME_MAX - REALTIME_MIN, &step, &ignored) < 0))
		return 0;
	return from_min ? REALTIME_MIN + step : REALTIME_MAX - step;
}

int fcvm_parse_signal(const char *text, int64_t *ret, struct fcvm_error *err)
{
	const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
	int64_t number = realtime_signal(name);

	for (int standard = 1; standard <= SIGSYS && number == 0; standard++)
		if (strcasecmp(name, sigabbrev_np(standard)) == 0)
			number = standard;
	if (number == 0 && fcvm_parse_number(text, 1, REALTIME_MAX, &number, err) < 0)
		return fcvm_fail(err, -EINVAL, "\"%s\" is not a signal, such as TERM or 15", text);
	*ret = number;
	return 0;
}

bool fcvm_is_valid_name(const char *name)
{
	static const char allowed[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
	size_t length = strspn(name, allowed);

	return length > 0 && length <= FCVM_MAX_NAME_LENGTH && !name[length] &&
	       !strchr("_.-", name[0]);
}

int fcvm_check_name(const char *name, struct fcvm_error *err)
{
	if (fcvm_is_valid_name(name))
		return 0;
	return fcvm_fail(
		err, -EINVAL,
		"\"%.200s\" is not a valid name: use up to %d letters, digits, '_', '.' and "
		"'-', starting with a letter or digit",
		name, FCVM_MAX_NAME_LENGTH);
}

bool fcvm_is_hex(const char *text, size_t min, size_t max)
{
	size_t length = strspn(text, "0123456789abcdef");

	return !text[length] && length >= min && length <= max;
}

const char *fcvm_after_prefix(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

const char *fcvm_skip_bom(const char *text)
{
	return fcvm_after_prefix(text, "\xef\xbb\xbf") ?: text;
}
