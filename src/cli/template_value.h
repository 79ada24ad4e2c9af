/* A template's values, and the functions that it can call on them. NULL is as good as null. */
#pragma once

#include "cli/template.h"

#define TEMPLATE_MAX_ARGUMENTS 64

struct template_call {
	const cJSON *arguments[TEMPLATE_MAX_ARGUMENTS];
	size_t count;

	/* The result is `found`, or else `made`, which the caller frees, or else `text`. */
	const cJSON *found;
	cJSON *made;
	struct fcvm_buffer text;
};

struct template_function {
	const char *name;
	size_t min_count, max_count;
	int (*call)(struct template_call *call, struct fcvm_error *err); /* NULL for and, or */
};

/* NULL if there is none. */
const struct template_function *template_find_function(const char *name);

/* A string that is printed as it is: the template's own, or made of printable ones. */
cJSON *value_new_trusted(const char *text);

bool value_is_struct(const cJSON *value);
bool value_is_true(const cJSON *value);

/* The text of a string, or of what has been given one. NULL for any other value. */
const char *value_text(const cJSON *value);

/* Past TEMPLATE_MAX_BYTES, it marks `out` as failed. */
void value_print(const cJSON *value, struct fcvm_buffer *out);
void value_print_json(const cJSON *value, struct fcvm_buffer *out);
