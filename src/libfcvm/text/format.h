/* Values as people and records show them. */
#pragma once

#include "core/error.h"

/* Returned by value, so that a call can stand in a printf's arguments. */
struct fcvm_phrase {
	char text[48];
};

struct fcvm_phrase fcvm_format_size(uint64_t bytes);

/* RFC 3339 in UTC with nanoseconds, which sorts as text. */
struct fcvm_phrase fcvm_format_time(int64_t epoch_ns);
struct fcvm_phrase fcvm_format_now(void);

/* RFC 3339; the time, the fraction and the zone are optional. No zone means local time. */
int fcvm_parse_time(const char *text, int64_t *ret_epoch_ns);

/* The same, or seconds since the epoch, or a duration ago. */
int fcvm_parse_moment(const char *text, int64_t *ret_epoch_ns, struct fcvm_error *err);

/* "3 minutes ago", from an RFC 3339 time. */
struct fcvm_phrase fcvm_format_age(const char *time);

/* Writes 2 * size digits and a NUL. */
void fcvm_format_hex(const uint8_t *bytes, size_t size, char *text);

/* Writes `digits`, an even number up to 64, of random ones and a NUL. */
int fcvm_random_hex(char *text, size_t digits);
