/* An operation that is one run of a program, which can be killed without harm at any moment. */
#pragma once

#include "api/host.h"

#define FCVM_REGISTRY_OPTIONS "authfile=", "cert-dir=", "insecure", "quiet", "tls-verify"

struct fcvm_task_order {
	const char *program;
	const char *command; /* NULL for a program that has only one */
	const char *const *options;

	/* The names that they may have, with "=" after those that need a value. */
	const char *const *known;
	const char *own_option, *own_value;
	const char *operand, *const *more_operands;
	const int *input, *output;
	const int *streams; /* a workload's */
	bool may_print_nothing;
	bool options_come_last; /* they are for another program, and follow the operands */

	/* What it prints: an image's id or a digest, any text, or a snapshot's tag. Each may be
	 * NULL. */
	char *ret_id;
	char **ret_text;
	char *ret_tag;
};

struct fcvm_op *fcvm_task_begin(const struct fcvm_host *host, struct fcvm_task_order order);

/* Whether `option` is among the `known` of an order. */
bool fcvm_task_knows(const char *const *known, const char *option);
