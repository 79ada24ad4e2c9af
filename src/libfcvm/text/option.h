/* An option: its name, and how its value becomes a setting. Programs keep these in tables. */
#pragma once

#include "core/error.h"
#include "core/list.h"

struct fcvm_option;

/* A switch's `value` is "true" or "false". A value outlives the setting, which may point to it. */
typedef int fcvm_option_parser(const struct fcvm_option *option, const char *value,
			       struct fcvm_error *err);

struct fcvm_option {
	const char *name;
	const char *value_name; /* NULL for a switch */
	const char *help;
	fcvm_option_parser *parse;
	void *target;
	int64_t min, max;
	char *const
		*environment; /* where a bare variable gets its value; if NULL, this process's */
};

/* True if `word` is "NAME" or "NAME=VALUE". */
bool fcvm_option_is_named(const char *word, const char *name);

/* The VALUE of such a word, or NULL. */
const char *fcvm_option_value(const char *word);

/* Parses `value`, which is NULL for a switch that stands alone. An error names the option. */
int fcvm_option_set(const struct fcvm_option *option, const char *value, struct fcvm_error *err);

/* Parsers, each with the type of its `target`. */
fcvm_option_parser fcvm_as_flag;     /* bool */
fcvm_option_parser fcvm_as_negation; /* bool: the opposite of the switch */
fcvm_option_parser fcvm_as_text;     /* const char * */
fcvm_option_parser fcvm_as_name;     /* const char *: a VM's or snapshot's name */
fcvm_option_parser fcvm_as_item;     /* struct fcvm_list: adds one */
fcvm_option_parser fcvm_as_number;   /* int64_t, from min to max */
fcvm_option_parser fcvm_as_size;     /* int64_t: bytes, from min to max */
fcvm_option_parser fcvm_as_duration; /* int64_t: milliseconds */
fcvm_option_parser fcvm_as_signal;   /* int64_t */

/* struct fcvm_mounts: adds one, or a list. `min` is their kind. */
fcvm_option_parser fcvm_as_mount, fcvm_as_mounts;
