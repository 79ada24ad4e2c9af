/* A list of strings that it owns, fit for execve(2). All zeros is an empty one. */
#pragma once

#include "core/base.h"

struct fcvm_list {
	char **items; /* ends in NULL, unless the list is empty */
	size_t count;
	bool failed; /* an allocation failed, and an item is missing */
};

void fcvm_list_add(struct fcvm_list *list, const char *text);
void fcvm_list_add_bytes(struct fcvm_list *list, const char *text, size_t length);
void fcvm_list_printf(struct fcvm_list *list, const char *format, ...) FCVM_PRINTF(2, 3);
void fcvm_list_extend(struct fcvm_list *list, const struct fcvm_list *more);
bool fcvm_list_has(const struct fcvm_list *list, const char *text);
void fcvm_list_sort(struct fcvm_list *list);
void fcvm_list_free(struct fcvm_list *list);

#define FCVM_AUTO_LIST FCVM_CLEANUP(fcvm_list_free)
