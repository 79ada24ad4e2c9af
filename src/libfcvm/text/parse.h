/* Values as users type them. Each parser takes the whole text or refuses it. */
#pragma once

#include "core/error.h"

#define FCVM_MAX_NAME_LENGTH 128

int fcvm_parse_number(const char *text, int64_t min, int64_t max, int64_t *ret,
		      struct fcvm_error *err);

/* Bytes, with an optional fraction and a binary unit: 512m, 1.5g, 2GiB. */
int fcvm_parse_size(const char *text, int64_t min, int64_t max, int64_t *ret,
		    struct fcvm_error *err);

/* Seconds, or a sequence of amounts with units: 90, 1.5, 500ms, 1h30m. */
int fcvm_parse_duration_ms(const char *text, int64_t *ret, struct fcvm_error *err);

#define FCVM_NANO_CPUS_PER_CPU INT64_C(1000000000)

/* Docker's --cpus, from 0.01 to `max`. */
int fcvm_parse_cpus(const char *text, int64_t max, int64_t *ret_nano_cpus, struct fcvm_error *err);

/* As in Docker: true, t or 1, and false, f or 0, in any case. */
int fcvm_parse_boolean(const char *text, bool *ret, struct fcvm_error *err);

/* 15, TERM, sigterm or RTMIN+3. */
int fcvm_parse_signal(const char *text, int64_t *ret, struct fcvm_error *err);

/* The names of VMs and snapshots, which are safe as file names. */
bool fcvm_is_valid_name(const char *name);
int fcvm_check_name(const char *name, struct fcvm_error *err);

/* True if `text` is `min` to `max` lower-case hexadecimal digits. */
bool fcvm_is_hex(const char *text, size_t min, size_t max);

/* What follows `prefix` in `text`, or NULL. */
const char *fcvm_after_prefix(const char *text, const char *prefix);

/* What follows the mark with which some editors start a UTF-8 file, or all of `text`. */
const char *fcvm_skip_bom(const char *text);
