/* Running a template's tree over data. */
#include <ctype.h>
#include <string.h>

#include "cli/template_tree.h"
#include "cli/template_value.h"

/* Besides 0 and a failure, what running a list can end with. */
enum {
	BREAKS = 1,
	CONTINUES
};

struct expansion {
	const cJSON **slots;
	cJSON *made; /* an array that owns each value made on the way */
	size_t steps, bytes;
	struct fcvm_buffer *out;
	struct fcvm_error *err;
};

static int too_large(struct fcvm_error *err)
{
	return fcvm_fail(err, -E2BIG, "it needs more than %zu MiB", TEMPLATE_MAX_BYTES / FCVM_MIB);
}

static int count_step(struct expansion *run)
{
	if (++run->steps > TEMPLATE_MAX_STEPS)
		return fcvm_fail(run->err, -E2BIG, "it takes more than %d steps",
				 TEMPLATE_MAX_STEPS);
	return run->out->failed || run->bytes + run->out->length > TEMPLATE_MAX_BYTES
		       ? too_large(run->err)
		       : 0;
}

static size_t weigh(const cJSON *value)
{
	size_t bytes = sizeof(*value) + strlen(value_text(value) ?: "");

	for (const cJSON *item = value->child; item; item = item->next)
		bytes += weigh(item);
	return bytes;
}

static int keep(struct expansion *run, cJSON *value, const cJSON **ret)
{
	if (!value)
		return too_large(run->err);
	run->bytes += weigh(value);
	cJSON_AddItemToArray(run->made, value);
	*ret = value;
	return count_step(run);
}

static int select_field(struct expansion *run, const char *name, const cJSON **value)
{
	const cJSON *receiver = *value;

	*value = fcvm_json_get(receiver, name);
	if (*value || !isupper((unsigned char)*name) || !receiver || cJSON_IsNull(receiver) ||
	    (cJSON_IsObject(receiver) && !value_is_struct(receiver)))
		return 0;
	return fcvm_fail(run->err, -ENOENT, "there is no field .%.100s; fcvm-format(7) lists them",
			 name);
}

static int run_pipeline(struct expansion *run, const struct node *pipeline, const cJSON *dot,
			const cJSON **ret);

static int call_function(struct expansion *run, const struct template_function *function,
			 struct template_call *call, const cJSON **ret)
{
	int r = function->call(call, run->err);

	for (size_t i = 0; i < call->count; i++)
		run->steps += strlen(value_text(call->arguments[i]) ?: "") / FCVM_KIB;
	if (r < 0)
		fcvm_error_prefix(run->err, "%s", function->name);
	else if (call->found)
		*ret = call->found;
	else
		r = keep(run, call->made ?: value_new_trusted(fcvm_buffer_text(&call->text)), ret);
	fcvm_buffer_free(&call->text);
	return r;
}

static int run_term(struct expansion *run, const struct node *term, const cJSON *dot,
		    const cJSON **ret)
{
	switch (term->kind) {
	case NODE_PIPELINE:
		return run_pipeline(run, term, dot, ret);
	case NODE_FUNCTION:
		return call_function(run, term->function, &(struct template_call){ 0 }, ret);
	case NODE_FIELD:
		return run_term(run, term->value, dot, ret) ?: select_field(run, term->text, ret);
	case NODE_VARIABLE:
		*ret = run->slots[term->slot];
		break;
	default:
		*ret = term->kind == NODE_DOT ? dot : term->literal;
	}
	return count_step(run);
}

/* `*value` is the last argument if `is_piped`, and becomes the result. */
static int run_command(struct expansion *run, const struct node *command, const cJSON *dot,
		       bool is_piped, const cJSON **value)
{
	const struct node *first = command->body;
	bool is_logical = first->function && !first->function->call;
	struct template_call call = { 0 };

	if (!first->next && !is_piped && !first->function)
		return run_term(run, first, dot, value);
	for (const struct node *term = first->next; term; term = term->next) {
		const cJSON **argument = &call.arguments[call.count++];

		int r = run_term(run, term, dot, argument);
		if (r < 0)
			return r;
		/* "and" and "or" look no further than they must. */
		if (is_logical && value_is_true(*argument) == (*first->text == 'o')) {
			*value = *argument;
			return 0;
		}
	}
	if (is_piped)
		call.arguments[call.count++] = *value;
	if (is_logical) {
		*value = call.arguments[call.count - 1];
		return 0;
	}
	if (first->function)
		return call_function(run, first->function, &call, value);

	/* The only method: .Label "KEY". */
	int r = run_term(run, first->value, dot, value) ?: select_field(run, "Labels", value);

	*value = fcvm_json_get(*value, value_text(call.arguments[0]) ?: "");
	return r;
}

static int run_pipeline(struct expansion *run, const struct node *pipeline, const cJSON *dot,
			const cJSON **ret)
{
	const cJSON *value = NULL;
	int r = 0;

	for (const struct node *command = pipeline->body; command && r == 0;
	     command = command->next)
		r = run_command(run, command, dot, command != pipeline->body, &value);
	if (pipeline->value)
		run->slots[pipeline->value->slot] = value;
	*ret = value;
	return r;
}

static int run_list(struct expansion *run, const struct node *node, const cJSON *dot);

static int compare_keys(const void *a, const void *b)
{
	return strcmp((*(const cJSON *const *)a)->string, (*(const cJSON *const *)b)->string);
}

static int run_turn(struct expansion *run, const struct node *range, const cJSON *item,
		    const char *key, size_t place)
{
	const struct node *variable = range->value->value;

	if (variable && variable->next) {
		int r = keep(run, key ? cJSON_CreateString(key) : cJSON_CreateNumber((double)place),
			     &run->slots[variable->slot]);
		if (r < 0)
			return r;
		variable = variable->next;
	}
	if (variable)
		run->slots[variable->slot] = item;
	return run_list(run, range->body, item);
}

/* As in Go, a map is gone through in the order of its keys. */
static int run_range(struct expansion *run, const struct node *range, const cJSON *whole)
{
	bool is_map = cJSON_IsObject(whole);
	size_t count = 0;
	int r = 0;

	if (!whole || !whole->child)
		return fcvm_fail(run->err, -EINVAL, "range needs a list or a map");
	FCVM_AUTO_FREE const cJSON **items =
		calloc((size_t)cJSON_GetArraySize(whole), sizeof(const cJSON *));

	if (!items)
		return fcvm_fail_memory(run->err);
	for (const cJSON *item = whole->child; item; item = item->next)
		items[count++] = item;
	run->steps += count;
	if (is_map)
		qsort(items, count, sizeof(const cJSON *), compare_keys);
	for (size_t i = 0; i < count && r >= 0 && r != BREAKS; i++)
		r = run_turn(run, range, items[i], is_map ? items[i]->string : NULL, i);
	return MIN(r, 0);
}

static int run_node(struct expansion *run, const struct node *node, const cJSON *dot)
{
	const cJSON *value = NULL;

	if (node->kind == NODE_BREAK || node->kind == NODE_CONTINUE)
		return node->kind == NODE_BREAK ? BREAKS : CONTINUES;
	if (node->kind == NODE_TEXT) {
		fcvm_buffer_append_text(run->out, node->text);
		return 0;
	}
	int r = run_pipeline(run, node->value, dot, &value);
	if (r < 0)
		return r;
	if (node->kind == NODE_ACTION) {
		if (!node->value->value)
			value_print(value, run->out);
		return 0;
	}
	if (!value_is_true(value))
		return run_list(run, node->otherwise, dot);
	return node->kind == NODE_RANGE
		       ? run_range(run, node, value)
		       : run_list(run, node->body, node->kind == NODE_WITH ? value : dot);
}

static int run_list(struct expansion *run, const struct node *node, const cJSON *dot)
{
	int r = 0;

	for (; node && r == 0; node = node->next)
		r = run_node(run, node, dot) ?: count_step(run);
	return r;
}

/* The name of the first field in a pipeline, or the key that is asked of .Label. */
static const char *find_subject(const struct node *node)
{
	for (; node; node = node->next) {
		if (node->kind == NODE_FIELD && strcmp(node->text, "Label") == 0 && node->next)
			return value_text(node->next->literal);
		const char *subject =
			node->kind == NODE_FIELD ? node->text : find_subject(node->body);

		if (subject)
			return subject;
	}
	return NULL;
}

int template_expand(const struct template *template, const cJSON *data, struct fcvm_buffer *out,
		    struct fcvm_error *err)
{
	FCVM_AUTO_FREE const cJSON **slots = calloc(template->slot_count, sizeof(const cJSON *));
	FCVM_AUTO_JSON cJSON *made = cJSON_CreateArray();
	struct expansion run = { slots, made, .out = out, .err = err };

	if (!slots || !made)
		return fcvm_fail_memory(err);
	slots[0] = data;
	return run_list(&run, template->body, data);
}

/* "CreatedAt" becomes "CREATED AT". */
static void write_heading(const char *name, struct fcvm_buffer *out)
{
	if (strcmp(name, "RunningFor") == 0 || strcmp(name, "CreatedSince") == 0)
		name = "Created";
	for (const char *c = name; *c; c++) {
		if (c > name && islower((unsigned char)c[-1]) && isupper((unsigned char)*c))
			fcvm_buffer_append_text(out, " ");
		fcvm_buffer_printf(out, "%c", *c == '_' ? ' ' : toupper((unsigned char)*c));
	}
}

void template_write_headings(const struct template *template, struct fcvm_buffer *out)
{
	for (const struct node *node = template->body; node; node = node->next) {
		if (node->kind == NODE_TEXT)
			fcvm_buffer_append_text(out, node->text);
		else if (node->kind != NODE_ACTION || !node->value->value)
			write_heading(find_subject(node->value) ?: "", out);
	}
}
