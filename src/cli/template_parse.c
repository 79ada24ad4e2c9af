/* From a template's text to its tree. The first failure sticks, and ends every loop. */
#include <ctype.h>
#include <string.h>

#include "cli/template_tree.h"
#include "cli/template_value.h"
#include "text/parse.h"

#define SPACES " \t\r\n"
#define MAX_VARIABLES 64

struct parser {
	const char *next;
	struct template *template;
	const struct node *variables[MAX_VARIABLES]; /* those in scope */
	size_t variable_count;
	int depth, range_depth;
	int failure;
	struct fcvm_error *err;
	struct node spare; /* stands in for one that could not be allocated */
};

#define fail(parser, ...)                                                                          \
	((parser)->failure = (parser)->failure ?: fcvm_fail((parser)->err, -EINVAL, __VA_ARGS__))

static void expected(struct parser *parser, const char *what)
{
	if (*parser->next)
		fail(parser, "expected %s at \"%.20s\"", what, parser->next);
	else
		fail(parser, "expected %s before the end", what);
}

static struct node *new_node(struct parser *parser, enum node_kind kind)
{
	struct node *node = calloc(1, sizeof(*node));

	if (!node) {
		fail(parser, "out of memory");
		return &parser->spare;
	}
	*node = (struct node){ kind, .older = parser->template->newest };
	parser->template->newest = node;
	return node;
}

static struct node *new_named(struct parser *parser, enum node_kind kind, const char *text,
			      size_t length)
{
	struct node *node = new_node(parser, kind);

	if (!parser->failure && !(node->text = strndup(text, length)))
		fail(parser, "out of memory");
	return node;
}

static void descend(struct parser *parser)
{
	if (++parser->depth > TEMPLATE_MAX_DEPTH)
		fail(parser, "it is nested more than %d deep", TEMPLATE_MAX_DEPTH);
}

static size_t name_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}

static bool take(struct parser *parser, const char *token)
{
	const char *start = parser->next + strspn(parser->next, SPACES);
	const char *rest = fcvm_after_prefix(start, token);

	if (!rest || (isalpha((unsigned char)*token) && name_length(rest) > 0))
		return false;
	parser->next = rest;
	return true;
}

static void close_action(struct parser *parser)
{
	if (strspn(parser->next, SPACES) > 0 && take(parser, "-}}"))
		parser->next += strspn(parser->next, SPACES);
	else if (!take(parser, "}}"))
		expected(parser, "}}");
}

static struct node *new_literal(struct parser *parser, cJSON *value)
{
	struct node *node = new_node(parser, NODE_LITERAL);

	if (!value)
		fail(parser, "out of memory");
	if (parser->failure)
		cJSON_Delete(value);
	else
		node->literal = value;
	return node;
}

static struct node *parse_string(struct parser *parser)
{
	static const char letters[] = "abfnrtv\\\"", meanings[] = "\a\b\f\n\r\t\v\\\"";
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	char quote = *parser->next++;

	for (; *parser->next && *parser->next != quote; parser->next++) {
		const char *character = parser->next;

		if (quote == '"' && *character == '\\' && character[1]) {
			const char *letter = strchr(letters, *++parser->next);

			if (letter)
				character = &meanings[letter - letters];
			else
				fail(parser, "there is no escape \\%c", *parser->next);
		}
		fcvm_buffer_append(&text, character, 1);
	}
	if (*parser->next)
		parser->next++;
	else
		expected(parser, "a closing quote");
	return new_literal(parser, value_new_trusted(fcvm_buffer_text(&text)));
}

static struct node *parse_number(struct parser *parser)
{
	char *end;
	double number = strtod(parser->next, &end);

	if (end == parser->next || name_length(end) > 0 || !(number > -1e18 && number < 1e18))
		expected(parser, "a number");
	parser->next = end;
	return new_literal(parser, cJSON_CreateNumber(parser->failure ? 0 : number));
}

/* The name includes its first character, which may be a dollar sign. */
static struct node *parse_name(struct parser *parser, enum node_kind kind)
{
	const char *start = parser->next;

	parser->next += 1 + name_length(start + 1);
	return new_named(parser, kind, start, (size_t)(parser->next - start));
}

static void resolve(struct parser *parser, struct node *variable)
{
	if (parser->failure || strcmp(variable->text, "$") == 0)
		return;
	for (size_t i = 0; i < parser->variable_count; i++)
		if (strcmp(parser->variables[i]->text, variable->text) == 0)
			variable->slot = parser->variables[i]->slot;
	if (variable->slot == 0)
		fail(parser, "there is no variable %.100s", variable->text);
}

static void declare(struct parser *parser, struct node *variable)
{
	if (parser->variable_count == MAX_VARIABLES)
		fail(parser, "it has more than %d variables at once", MAX_VARIABLES);
	if (parser->failure)
		return;
	variable->slot = parser->template->slot_count++;
	parser->variables[parser->variable_count++] = variable;
}

static struct node *parse_function(struct parser *parser)
{
	struct node *node = parse_name(parser, NODE_FUNCTION);

	if (!parser->failure && !(node->function = template_find_function(node->text)))
		fail(parser, "there is no function %.100s; fcvm-format(7) lists them", node->text);
	return node;
}

static struct node *parse_pipeline(struct parser *parser, size_t max_variables);

static struct node *parse_operand(struct parser *parser)
{
	char first = *parser->next;
	struct node *node;

	if (first == '"' || first == '`')
		return parse_string(parser);
	if (first == '-' || first == '+' || isdigit((unsigned char)first))
		return parse_number(parser);
	if (take(parser, "true") || take(parser, "false"))
		return new_literal(parser, cJSON_CreateBool(first == 't'));
	if (take(parser, "nil"))
		return new_literal(parser, cJSON_CreateNull());
	if (isalpha((unsigned char)first))
		return parse_function(parser);
	if (first == '$') {
		node = parse_name(parser, NODE_VARIABLE);
		resolve(parser, node);
	} else if (take(parser, "(")) {
		node = parse_pipeline(parser, 0);
		if (!take(parser, ")"))
			expected(parser, ")");
	} else {
		node = new_node(parser, NODE_DOT);
		if (first != '.')
			expected(parser, "a value");
		else if (name_length(parser->next + 1) == 0)
			parser->next++;
	}
	return node;
}

static struct node *parse_term(struct parser *parser)
{
	struct node *term = parse_operand(parser);
	int depth = parser->depth;

	while (!parser->failure && *parser->next == '.' && name_length(parser->next + 1) > 0) {
		struct node *receiver = term;

		if (receiver->function)
			fail(parser, "%s is a function, and has no fields",
			     receiver->function->name);
		descend(parser);
		parser->next++;
		term = parse_name(parser, NODE_FIELD);
		term->value = receiver;
	}
	parser->depth = depth;
	if (!strchr(SPACES "|)}", *parser->next))
		expected(parser, "a space or }}");
	return term;
}

static bool ends_command(const char *text)
{
	text += strspn(text, SPACES);
	return strchr("|)}", *text) || fcvm_after_prefix(text, "-}}");
}

static void check_arguments(struct parser *parser, const struct node *first, size_t count)
{
	const struct template_function *function = first->function;
	bool is_label = first->kind == NODE_FIELD && strcmp(first->text, "Label") == 0;

	if (function && (count < function->min_count || count > function->max_count))
		fail(parser, "%s cannot take %zu argument%s", function->name, count,
		     count == 1 ? "" : "s");
	else if (!function && count > (is_label ? 1 : 0))
		fail(parser, "only a function takes arguments");
}

static struct node *parse_command(struct parser *parser, bool is_piped)
{
	struct node *command = new_node(parser, NODE_COMMAND), **last = &command->body;
	size_t count = 0;

	do {
		parser->next += strspn(parser->next, SPACES);
		*last = parse_term(parser);
		if (count++ > 0 && !parser->failure)
			check_arguments(parser, *last, 0);
		last = &(*last)->next;
	} while (!parser->failure && !ends_command(parser->next));
	if (!parser->failure)
		check_arguments(parser, command->body, count - 1 + is_piped);
	return command;
}

/* Takes "$a, $b :=" or the like, if that is next. Returns true unless it only assigns. */
static bool parse_targets(struct parser *parser, struct node *pipeline, size_t max_count)
{
	const char *start = parser->next;
	struct node **last = &pipeline->value;

	for (size_t i = 0; i < max_count && (i == 0 || take(parser, ",")) && take(parser, "$");
	     i++) {
		parser->next--;
		*last = parse_name(parser, NODE_VARIABLE);
		last = &(*last)->next;
	}
	if (pipeline->value && take(parser, ":="))
		return true;
	if (!pipeline->value || !take(parser, "=")) {
		pipeline->value = NULL;
		parser->next = start;
	}
	return false;
}

static struct node *parse_pipeline(struct parser *parser, size_t max_variables)
{
	struct node *pipeline = new_node(parser, NODE_PIPELINE), **last = &pipeline->body;
	bool declares = parse_targets(parser, pipeline, max_variables);

	descend(parser);
	for (bool is_piped = false; !parser->failure && (!is_piped || take(parser, "|"));
	     is_piped = true) {
		*last = parse_command(parser, is_piped);
		last = &(*last)->next;
	}
	for (struct node *target = pipeline->value; target && !parser->failure;
	     target = target->next)
		(declares ? declare : resolve)(parser, target);
	parser->depth--;
	return pipeline;
}

/* Up to the next action, whose opening it takes too. Sets `*ret_is_last` if there is none. */
static struct node *parse_text(struct parser *parser, bool *ret_is_last)
{
	const char *start = parser->next, *action = strstr(start, "{{");
	size_t length = action ? (size_t)(action - start) : strlen(start);
	bool trims = action && action[2] == '-' && strspn(action + 3, SPACES) > 0;

	*ret_is_last = !action;
	parser->next += length + (action ? 2 + trims : 0);
	while (trims && length > 0 && strchr(SPACES, start[length - 1]))
		length--;
	struct node *node = new_named(parser, NODE_TEXT, start, length);
	char *to = node->text;

	/* Docker takes these two escapes in the text, since a shell leaves them as they are. */
	for (const char *from = to; from && *from; from++) {
		if (*from == '\\' && (from[1] == 't' || from[1] == 'n'))
			*to++ = *++from == 't' ? '\t' : '\n';
		else
			*to++ = *from;
	}
	if (to)
		*to = '\0';
	return node;
}

enum ending {
	AT_TEXTS_END,
	AT_ELSE,
	AT_END
};

static enum ending parse_list(struct parser *parser, struct node **last);

static struct node *parse_block(struct parser *parser, enum node_kind kind)
{
	struct node *block = new_node(parser, kind);
	size_t variable_count = parser->variable_count;

	descend(parser);
	block->value = parse_pipeline(parser, kind == NODE_RANGE ? 2 : 1);
	close_action(parser);
	parser->range_depth += kind == NODE_RANGE;
	enum ending ending = parse_list(parser, &block->body);

	parser->range_depth -= kind == NODE_RANGE;
	if (ending == AT_ELSE && kind != NODE_RANGE &&
	    take(parser, kind == NODE_IF ? "if" : "with")) {
		block->otherwise = parse_block(parser, kind);
	} else {
		if (ending == AT_ELSE) {
			close_action(parser);
			ending = parse_list(parser, &block->otherwise);
		}
		if (ending != AT_END)
			fail(parser, "an if, range or with lacks its {{end}}");
		close_action(parser);
	}
	parser->variable_count = variable_count;
	parser->depth--;
	return block;
}

static struct node *parse_action(struct parser *parser)
{
	struct node *action;

	if (take(parser, "if"))
		return parse_block(parser, NODE_IF);
	if (take(parser, "with"))
		return parse_block(parser, NODE_WITH);
	if (take(parser, "range"))
		return parse_block(parser, NODE_RANGE);
	bool is_break = take(parser, "break");

	if (is_break || take(parser, "continue")) {
		action = new_node(parser, is_break ? NODE_BREAK : NODE_CONTINUE);
		if (parser->range_depth == 0)
			fail(parser, "break and continue belong in a range");
	} else if (take(parser, "/*")) {
		const char *end = strstr(parser->next, "*/");

		parser->next = end ? end + 2 : strchr(parser->next, '\0');
		action = new_named(parser, NODE_TEXT, "", 0);
	} else {
		action = new_node(parser, NODE_ACTION);
		action->value = parse_pipeline(parser, 1);
	}
	close_action(parser);
	return action;
}

static enum ending parse_list(struct parser *parser, struct node **last)
{
	while (!parser->failure) {
		bool is_last;
		struct node *text = *last = parse_text(parser, &is_last);

		if (is_last)
			break;
		if (take(parser, "else"))
			return AT_ELSE;
		if (take(parser, "end"))
			return AT_END;
		text->next = parse_action(parser);
		last = &text->next->next;
	}
	return AT_TEXTS_END;
}

int template_parse(const char *text, struct template **ret_template, struct fcvm_error *err)
{
	if (strlen(text) > TEMPLATE_MAX_LENGTH)
		return fcvm_fail(err, -E2BIG, "it is longer than %zu bytes", TEMPLATE_MAX_LENGTH);
	AUTO_TEMPLATE struct template *template = calloc(1, sizeof(*template));
	struct parser parser = { text, template, .err = err };

	if (!template)
		return fcvm_fail_memory(err);
	template->slot_count = 1;
	if (parse_list(&parser, &template->body) != AT_TEXTS_END)
		fail(&parser, "an {{else}} or {{end}} has no if, range or with");
	if (parser.failure == 0)
		*ret_template = FCVM_TAKE(template);
	return parser.failure;
}

void template_free_at(struct template **template)
{
	for (struct node *node = *template ? (*template)->newest : NULL, *older; node;
	     node = older) {
		older = node->older;
		free(node->text);
		cJSON_Delete(node->literal);
		free(node);
	}
	free(FCVM_TAKE(*template));
}
