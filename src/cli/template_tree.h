/* A parsed template. */
#pragma once

#include "cli/template.h"

enum node_kind {
	NODE_TEXT,
	NODE_ACTION, /* `value` is its pipeline, as in the next three */
	NODE_IF,
	NODE_WITH,
	NODE_RANGE,
	NODE_BREAK,
	NODE_CONTINUE,

	NODE_PIPELINE, /* `body` has its commands, and `value` the variables that it sets */
	NODE_COMMAND,  /* `body` has its terms */

	NODE_LITERAL,
	NODE_DOT,
	NODE_VARIABLE,
	NODE_FIELD, /* of `value` */
	NODE_FUNCTION,
};

struct node {
	enum node_kind kind;
	char *text; /* or a name */
	cJSON *literal;
	const struct template_function *function;
	size_t slot; /* a variable's; "$" has 0 */
	struct node *value, *body, *otherwise;
	struct node *next;
	struct node *older; /* in the list of all, by which they are freed */
};

struct template
{
	struct node *body, *newest;
	size_t slot_count;
};
