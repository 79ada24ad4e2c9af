/* The functions of Go's templates that are of use on a command line, and those that Docker adds. */
#include <ctype.h>
#include <string.h>

#include "cli/template_value.h"

#define ANY TEMPLATE_MAX_ARGUMENTS
#define MAX_WIDTH 4096
#define MAX_PIECES 65536

static const cJSON yes = { .type = cJSON_True }, no = { .type = cJSON_False },
		   null = { .type = cJSON_NULL };

static int answer(struct template_call *call, bool is_true)
{
	call->found = is_true ? &yes : &no;
	return 0;
}

static int give(struct template_call *call, cJSON *value, struct fcvm_error *err)
{
	call->made = value;
	return value ? 0 : fcvm_fail_memory(err);
}

static bool is_null(const cJSON *value)
{
	return !value || cJSON_IsNull(value);
}

static int take_count(const cJSON *value, size_t max, size_t *ret, struct fcvm_error *err)
{
	if (!cJSON_IsNumber(value))
		return fcvm_fail(err, -EINVAL, "it needs a number");
	if (!(value->valuedouble >= 0 && value->valuedouble <= (double)max))
		return fcvm_fail(err, -ERANGE, "%g is out of range", value->valuedouble);
	*ret = (size_t)value->valuedouble;
	return 0;
}

static int negate(struct template_call *call, struct fcvm_error *err)
{
	(void)err;
	return answer(call, !value_is_true(call->arguments[0]));
}

static int order(const cJSON *a, const cJSON *b, int *ret, struct fcvm_error *err)
{
	if (value_text(a) && value_text(b))
		*ret = strcmp(value_text(a), value_text(b));
	else if (cJSON_IsNumber(a) && cJSON_IsNumber(b))
		*ret = (a->valuedouble > b->valuedouble) - (a->valuedouble < b->valuedouble);
	else
		return fcvm_fail(err, -EINVAL, "it compares two numbers or two strings");
	return 0;
}

static int equals(struct template_call *call, struct fcvm_error *err)
{
	const cJSON *a = call->arguments[0];
	int difference = 1, r = 0;

	for (size_t i = 1; i < call->count && difference != 0 && r == 0; i++) {
		const cJSON *b = call->arguments[i];

		/* A label that is missing equals "", as in a Go map of strings. */
		if (is_null(a) || is_null(b))
			difference = value_is_true(a) || value_is_true(b);
		else if (cJSON_IsBool(a) && cJSON_IsBool(b))
			difference = cJSON_IsTrue(a) != cJSON_IsTrue(b);
		else
			r = order(a, b, &difference, err);
	}
	return r ?: answer(call, difference == 0);
}

static int differs(struct template_call *call, struct fcvm_error *err)
{
	return equals(call, err) ?: answer(call, call->found == &no);
}

#define COMPARISON(name, holds)                                                                    \
	static int name(struct template_call *call, struct fcvm_error *err)                        \
	{                                                                                          \
		int sign = 0;                                                                      \
		return order(call->arguments[0], call->arguments[1], &sign, err)                   \
			       ?: answer(call, holds);                                             \
	}

COMPARISON(is_less, sign < 0)
COMPARISON(is_at_most, sign <= 0)
COMPARISON(is_greater, sign > 0)
COMPARISON(is_at_least, sign >= 0)

static size_t length_of(const cJSON *value)
{
	return cJSON_IsString(value) ? strlen(value->valuestring)
				     : (size_t)cJSON_GetArraySize(value);
}

static int measure(struct template_call *call, struct fcvm_error *err)
{
	if (cJSON_IsNumber(call->arguments[0]) || cJSON_IsBool(call->arguments[0]))
		return fcvm_fail(err, -EINVAL, "it needs a string, a list or a map");
	return give(call, cJSON_CreateNumber((double)length_of(call->arguments[0])), err);
}

static int look_up(struct template_call *call, struct fcvm_error *err)
{
	const cJSON *value = call->arguments[0];

	for (size_t i = 1; i < call->count; i++) {
		const cJSON *key = call->arguments[i];
		size_t place;

		if (cJSON_IsString(key) && (cJSON_IsObject(value) || is_null(value))) {
			value = fcvm_json_get(value, key->valuestring);
			continue;
		}
		if (!cJSON_IsArray(value))
			return fcvm_fail(err, -EINVAL,
					 is_null(value) ? "there is nothing to look in"
							: "it needs a map and a string, or a list");
		int r = take_count(key, INT32_MAX, &place, err);
		if (r < 0)
			return r;
		value = cJSON_GetArrayItem(value, (int)place);
		if (!value)
			return fcvm_fail(err, -ERANGE, "%zu is out of range", place);
	}
	call->found = value ?: &null;
	return 0;
}

static int slice(struct template_call *call, struct fcvm_error *err)
{
	const cJSON *whole = call->arguments[0], *item;
	size_t start = 0, end = length_of(whole), place = 0;

	if (!cJSON_IsString(whole) && !cJSON_IsArray(whole))
		return fcvm_fail(err, -EINVAL, "it needs a string or a list");
	int r = call->count > 2 ? take_count(call->arguments[2], end, &end, err) : 0;
	if (r == 0 && call->count > 1)
		r = take_count(call->arguments[1], end, &start, err);
	if (r < 0)
		return r;
	if (cJSON_IsString(whole)) {
		FCVM_AUTO_FREE char *part = strndup(whole->valuestring + start, end - start);

		return give(call, part ? cJSON_CreateString(part) : NULL, err);
	}
	FCVM_AUTO_JSON cJSON *part = cJSON_CreateArray();

	cJSON_ArrayForEach(item, whole) {
		if (place >= start && place < end)
			fcvm_json_append(part, cJSON_Duplicate(item, true));
		place++;
	}
	return give(call, cJSON_IsString(whole->child) ? template_strings(part) : FCVM_TAKE(part),
		    err);
}

static int print(struct template_call *call, struct fcvm_error *err)
{
	(void)err;
	for (size_t i = 0; i < call->count; i++) {
		if (i > 0 && !value_text(call->arguments[i - 1]) && !value_text(call->arguments[i]))
			fcvm_buffer_append_text(&call->text, " ");
		value_print(call->arguments[i], &call->text);
	}
	return 0;
}

static int print_line(struct template_call *call, struct fcvm_error *err)
{
	(void)err;
	for (size_t i = 0; i < call->count; i++) {
		fcvm_buffer_append_text(&call->text, i > 0 ? " " : "");
		value_print(call->arguments[i], &call->text);
	}
	fcvm_buffer_append_text(&call->text, "\n");
	return 0;
}

static size_t count_characters(const struct fcvm_buffer *text)
{
	size_t count = 0;

	for (size_t i = 0; i < text->length; i++)
		count += (text->data[i] & 0xc0) != 0x80;
	return count;
}

static void keep_characters(struct fcvm_buffer *text, size_t count)
{
	for (size_t i = 0; i < text->length; i++)
		if ((text->data[i] & 0xc0) != 0x80 && count-- == 0)
			text->length = i;
}

static size_t take_digits(const char **text)
{
	size_t number = 0;

	for (; isdigit((unsigned char)**text); ++*text)
		number = MIN(10 * number + (size_t)(**text - '0'), MAX_WIDTH);
	return number;
}

/* A negative `precision` is none. */
static int convert(char verb, int precision, const cJSON *value, struct fcvm_buffer *out,
		   struct fcvm_error *err)
{
	double number = cJSON_IsNumber(value) ? value->valuedouble : 0;

	if (!verb || !strchr("svtqdxf", verb))
		return fcvm_fail(err, -EINVAL, "it knows %%s, %%v, %%t, %%q, %%d, %%x and %%f");
	if (strchr("dxf", verb) && !(cJSON_IsNumber(value) && number > -9e18 && number < 9e18))
		return fcvm_fail(err, -EINVAL, "%%%c needs a number", verb);
	if (verb == 'f')
		fcvm_buffer_printf(out, "%.*f", precision, number);
	else if (verb == 'd')
		fcvm_buffer_printf(out, "%lld", (long long)number);
	else if (verb == 'x')
		fcvm_buffer_printf(out, "%s%llx", number < 0 ? "-" : "",
				   (unsigned long long)llabs((long long)number));
	else
		(verb == 'q' ? value_print_json : value_print)(value, out);
	if (strchr("sv", verb) && precision >= 0)
		keep_characters(out, (size_t)precision);
	return 0;
}

/* Takes what follows a "%" off `*format`. */
static int print_directive(const char **format, const cJSON *value, struct fcvm_buffer *out,
			   struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer field = { 0 };
	bool is_left = **format == '-', has_zeros = **format == '0';
	int precision = -1;

	*format += strspn(*format, "-+");
	size_t width = take_digits(format);

	if (**format == '.') {
		++*format;
		precision = (int)take_digits(format);
	}
	int r = convert(**format, precision, value, &field, err);
	if (r < 0)
		return r;
	++*format;
	size_t padding = width - MIN(width, count_characters(&field));

	if (has_zeros && cJSON_IsNumber(value) && field.length > 0 && field.data[0] == '-') {
		fcvm_buffer_append_text(out, "-");
		fcvm_buffer_consume(&field, 1);
	}
	for (size_t i = 0; !is_left && i < padding; i++)
		fcvm_buffer_append_text(out, has_zeros ? "0" : " ");
	fcvm_buffer_printf(out, "%s%*s", fcvm_buffer_text(&field) ?: "", is_left ? (int)padding : 0,
			   "");
	out->failed |= field.failed || out->length > TEMPLATE_MAX_BYTES;
	return 0;
}

static int print_formatted(struct template_call *call, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer given = { 0 };
	size_t used = 1;
	int r = 0;

	value_print(call->arguments[0], &given);
	for (const char *next = fcvm_buffer_text(&given) ?: ""; *next && r == 0;) {
		if (*next != '%' || *++next == '%')
			fcvm_buffer_append(&call->text, next++, 1);
		else if (used == call->count)
			r = fcvm_fail(err, -EINVAL, "its format needs more arguments");
		else
			r = print_directive(&next, call->arguments[used++], &call->text, err);
	}
	if (r == 0 && used < call->count)
		return fcvm_fail(err, -EINVAL, "its format needs fewer arguments");
	return r;
}

static int print_json(struct template_call *call, struct fcvm_error *err)
{
	(void)err;
	value_print_json(call->arguments[0], &call->text);
	return 0;
}

static int join(struct template_call *call, struct fcvm_error *err)
{
	const cJSON *item;

	if (!cJSON_IsArray(call->arguments[0]) && !is_null(call->arguments[0]))
		return fcvm_fail(err, -EINVAL, "it needs a list, and then a separator");
	cJSON_ArrayForEach(item, call->arguments[0]) {
		value_print(item, &call->text);
		if (item->next)
			value_print(call->arguments[1], &call->text);
	}
	return 0;
}

static int split(struct template_call *call, struct fcvm_error *err)
{
	const char *rest = value_text(call->arguments[0]) ?: "";
	const char *separator = value_text(call->arguments[1]) ?: "";
	FCVM_AUTO_JSON cJSON *pieces = cJSON_CreateArray();

	if (!*separator)
		return fcvm_fail(err, -EINVAL, "it needs a string, and then a separator");
	for (size_t count = 0; rest; count++) {
		const char *end = strstr(rest, separator);
		FCVM_AUTO_FREE char *piece =
			end ? strndup(rest, (size_t)(end - rest)) : strdup(rest);

		if (count == MAX_PIECES)
			return fcvm_fail(err, -E2BIG, "it makes at most %d pieces", MAX_PIECES);
		fcvm_json_append(pieces, cJSON_CreateString(piece ?: ""));
		rest = end ? end + strlen(separator) : NULL;
	}
	return give(call, template_strings(pieces), err);
}

static int change_case(struct template_call *call, int (*change)(int), bool only_initials)
{
	struct fcvm_buffer *text = &call->text;

	value_print(call->arguments[0], text);
	for (size_t i = 0; i < text->length; i++) {
		int before = i > 0 ? text->data[i - 1] : ' ';

		if (!only_initials || !(isalnum(before) || before == '_' || before >= 0x80))
			text->data[i] = (uint8_t)change(text->data[i]);
	}
	return 0;
}

static int lower(struct template_call *call, struct fcvm_error *err)
{
	(void)err;
	return change_case(call, tolower, false);
}

static int upper(struct template_call *call, struct fcvm_error *err)
{
	(void)err;
	return change_case(call, toupper, false);
}

static int title(struct template_call *call, struct fcvm_error *err)
{
	(void)err;
	return change_case(call, toupper, true);
}

static int pad(struct template_call *call, struct fcvm_error *err)
{
	size_t before = 0, after = 0;

	int r = take_count(call->arguments[1], MAX_WIDTH, &before, err)
			?: take_count(call->arguments[2], MAX_WIDTH, &after, err);
	if (r < 0 || !value_is_true(call->arguments[0]))
		return r;
	fcvm_buffer_printf(&call->text, "%*s", (int)before, "");
	value_print(call->arguments[0], &call->text);
	fcvm_buffer_printf(&call->text, "%*s", (int)after, "");
	return 0;
}

static int shorten(struct template_call *call, struct fcvm_error *err)
{
	size_t count = 0;

	int r = take_count(call->arguments[1], INT32_MAX, &count, err);

	value_print(call->arguments[0], &call->text);
	keep_characters(&call->text, count);
	return r;
}

const struct template_function *template_find_function(const char *name)
{
	static const struct template_function functions[] = {
		{ "and", 1, ANY, NULL },
		{ "or", 1, ANY, NULL },
		{ "not", 1, 1, negate },
		{ "eq", 2, ANY, equals },
		{ "ne", 2, 2, differs },
		{ "lt", 2, 2, is_less },
		{ "le", 2, 2, is_at_most },
		{ "gt", 2, 2, is_greater },
		{ "ge", 2, 2, is_at_least },
		{ "len", 1, 1, measure },
		{ "index", 1, ANY, look_up },
		{ "slice", 1, 3, slice },
		{ "print", 0, ANY, print },
		{ "println", 0, ANY, print_line },
		{ "printf", 1, ANY, print_formatted },
		{ "json", 1, 1, print_json },
		{ "join", 2, 2, join },
		{ "split", 2, 2, split },
		{ "lower", 1, 1, lower },
		{ "upper", 1, 1, upper },
		{ "title", 1, 1, title },
		{ "pad", 3, 3, pad },
		{ "truncate", 2, 2, shorten },
	};

	for (size_t i = 0; i < FCVM_COUNT(functions); i++)
		if (strcmp(name, functions[i].name) == 0)
			return &functions[i];
	return NULL;
}
