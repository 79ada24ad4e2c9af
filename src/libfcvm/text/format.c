#include "text/format.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

#include "core/clock.h"
#include "text/parse.h"

struct fcvm_phrase fcvm_format_size(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	struct fcvm_phrase phrase;
	double amount = (double)bytes;
	size_t unit = 0;

	for (; amount >= 1024 && unit + 1 < FCVM_COUNT(units); unit++)
		amount /= 1024;
	bool is_whole = amount == (double)(uint64_t)amount;

	snprintf(phrase.text, sizeof(phrase.text), "%.*f %s", is_whole ? 0 : 1, amount,
		 units[unit]);
	return phrase;
}

struct fcvm_phrase fcvm_format_time(int64_t epoch_ns)
{
	struct fcvm_phrase phrase;
	time_t seconds = epoch_ns / FCVM_NS_PER_S;
	struct tm utc;
	size_t length =
		strftime(phrase.text, sizeof(phrase.text), "%FT%T", gmtime_r(&seconds, &utc));

	snprintf(phrase.text + length, sizeof(phrase.text) - length, ".%09dZ",
		 (int)(epoch_ns % FCVM_NS_PER_S));
	return phrase;
}

struct fcvm_phrase fcvm_format_now(void)
{
	return fcvm_format_time(fcvm_clock_ns(CLOCK_REALTIME));
}

int fcvm_parse_time(const char *text, int64_t *ret_epoch_ns)
{
	struct tm fields = { .tm_isdst = -1 }, zone = { 0 };
	int64_t fraction_ns = 0;
	const char *rest = strptime(text, "%Y-%m-%d", &fields);

	if (rest && *rest == 'T')
		rest = strptime(rest, "T%H:%M:%S", &fields) ?: strptime(rest, "T%H:%M", &fields);
	if (rest && *rest == '.')
		for (int64_t place = FCVM_NS_PER_S / 10; isdigit((unsigned char)*++rest);
		     place /= 10)
			fraction_ns += (*rest - '0') * place;
	bool has_zone = rest && *rest;

	if (has_zone)
		rest = strptime(rest, "%z", &zone);
	if (!rest || *rest)
		return -EINVAL;

	int64_t seconds = has_zone ? timegm(&fields) - zone.tm_gmtoff : mktime(&fields);

	if (seconds < 0 || seconds >= INT64_MAX / FCVM_NS_PER_S)
		return -ERANGE;
	*ret_epoch_ns = seconds * FCVM_NS_PER_S + fraction_ns;
	return 0;
}

int fcvm_parse_moment(const char *text, int64_t *ret_epoch_ns, struct fcvm_error *err)
{
	int64_t amount_ms;
	char *end;

	if (fcvm_parse_time(text, ret_epoch_ns) == 0)
		return 0;
	double epoch = strtod(text, &end);

	if (*text && !*end && epoch >= 0 && epoch < 9e9)
		*ret_epoch_ns = (int64_t)(epoch * FCVM_NS_PER_S);
	else if (fcvm_parse_duration_ms(text, &amount_ms, err) == 0)
		*ret_epoch_ns = fcvm_clock_ns(CLOCK_REALTIME) - amount_ms * FCVM_NS_PER_MS;
	else
		return fcvm_fail(err, -EINVAL,
				 "\"%s\" is not a time, such as 2026-01-02T15:04:05Z or 10m", text);
	return 0;
}

struct fcvm_phrase fcvm_format_age(const char *time)
{
	static const struct {
		const char *name;
		int64_t seconds;
	} units[] = {
		{ "year", 31557600 }, { "month", 2629800 }, { "day", 86400 },
		{ "hour", 3600 },     { "minute", 60 },	    { "second", 1 },
	};
	struct fcvm_phrase phrase = { "just now" };
	int64_t then_ns;

	if (fcvm_parse_time(time, &then_ns) < 0)
		return (struct fcvm_phrase){ "unknown" };
	int64_t age = (fcvm_clock_ns(CLOCK_REALTIME) - then_ns) / FCVM_NS_PER_S;

	for (size_t i = 0; i < FCVM_COUNT(units); i++) {
		int count = (int)MIN(age / units[i].seconds, INT_MAX);

		if (count >= 2) {
			snprintf(phrase.text, sizeof(phrase.text), "%d %ss ago", count,
				 units[i].name);
			break;
		}
	}
	return phrase;
}

void fcvm_format_hex(const uint8_t *bytes, size_t size, char *text)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < size; i++) {
		*text++ = digits[bytes[i] >> 4];
		*text++ = digits[bytes[i] & 15];
	}
	*text = '\0';
}

int fcvm_random_hex(char *text, size_t digits)
{
	uint8_t bytes[32];

	if (getrandom(bytes, sizeof(bytes), 0) < 0)
		return fcvm_errno();
	fcvm_format_hex(bytes, MIN(digits / 2, sizeof(bytes)), text);
	return 0;
}
