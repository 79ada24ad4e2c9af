#include "core/list.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Takes `item`, which is NULL if making it failed. */
static void push(struct fcvm_list *list, char *item)
{
	char **items = item ? reallocarray(list->items, list->count + 2, sizeof(*items)) : NULL;

	if (!items) {
		free(item);
		list->failed = true;
		return;
	}
	items[list->count++] = item;
	items[list->count] = NULL;
	list->items = items;
}

void fcvm_list_add(struct fcvm_list *list, const char *text)
{
	push(list, strdup(text));
}

void fcvm_list_add_bytes(struct fcvm_list *list, const char *text, size_t length)
{
	push(list, strndup(text, length));
}

void fcvm_list_printf(struct fcvm_list *list, const char *format, ...)
{
	char *item;
	va_list args;

	va_start(args, format);
	push(list, vasprintf(&item, format, args) < 0 ? NULL : item);
	va_end(args);
}

void fcvm_list_extend(struct fcvm_list *list, const struct fcvm_list *more)
{
	for (size_t i = 0; i < more->count; i++)
		fcvm_list_add(list, more->items[i]);
	list->failed |= more->failed;
}

static int compare_items(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void fcvm_list_sort(struct fcvm_list *list)
{
	if (list->count > 0)
		qsort(list->items, list->count, sizeof(*list->items), compare_items);
}

bool fcvm_list_has(const struct fcvm_list *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], text) == 0)
			return true;
	return false;
}

void fcvm_list_free(struct fcvm_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct fcvm_list){ 0 };
}
