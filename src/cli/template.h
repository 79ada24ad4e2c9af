/*
 * Go's text templates over JSON, as Docker's --format has them. fcvm-format(7) describes them.
 *
 * What a template writes itself passes as it is. What comes from the data is made printable.
 */
#pragma once

#include "core/buffer.h"
#include "core/error.h"
#include "text/json.h"

#define TEMPLATE_MAX_LENGTH (16 * FCVM_KIB)
#define TEMPLATE_MAX_DEPTH 32

/* For one expansion. The bytes are those of its output and of all values on the way. */
#define TEMPLATE_MAX_STEPS 1000000
#define TEMPLATE_MAX_BYTES (64 * FCVM_MIB)

struct template;

int template_parse(const char *text, struct template **ret_template, struct fcvm_error *err);
void template_free_at(struct template **template);

/* Appends to `out`. Fails with -ENOENT for a field that a struct lacks. */
int template_expand(const struct template *template, const cJSON *data, struct fcvm_buffer *out,
		    struct fcvm_error *err);

/* Appends its text, with a heading for a table in the place of each action. */
void template_write_headings(const struct template *template, struct fcvm_buffer *out);

/* Makes a missing member an error, if its name starts with a capital. Returns `object`. */
cJSON *template_as_struct(cJSON *object);

/* Has an object or an array print and compare as `text`. Returns `value`. */
cJSON *template_with_text(cJSON *value, const char *text);

/* A copy of an array of strings, or an empty one for NULL, that prints as in Go: [a b]. */
cJSON *template_strings(const cJSON *array);

#define AUTO_TEMPLATE FCVM_CLEANUP(template_free_at)
