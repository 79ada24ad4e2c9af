#include "memory/layers.h"

#include <stdio.h>
#include <string.h>

#include "layer/pack.h"

struct fcvm_layer_name fcvm_layer_name(size_t height)
{
	struct fcvm_layer_name name;

	snprintf(name.text, sizeof(name.text), "pages.%zu", height);
	return name;
}

static bool is_flat(const struct fcvm_list *names, size_t height)
{
	return height == 0 && strcmp(names->items[0], FCVM_FLAT_LAYER) == 0;
}

bool fcvm_layers_are_valid(const struct fcvm_list *names, size_t most)
{
	for (size_t i = 0; i < names->count; i++)
		if (!is_flat(names, i) && strcmp(names->items[i], fcvm_layer_name(i).text) != 0)
			return false;
	return names->count > 0 && names->count <= most && !names->failed;
}

bool fcvm_layers_are_flat(const struct fcvm_list *names)
{
	return names->count == 1 && is_flat(names, 0);
}

int fcvm_layers_add(struct fcvm_table *memory, int dirfd, const struct fcvm_list *names,
		    size_t lowest, struct fcvm_error *err)
{
	int r = 0;

	for (size_t i = lowest; i < names->count && r == 0; i++)
		r = is_flat(names, i) ? fcvm_table_add_flat(memory, dirfd, names->items[i], err)
				      : fcvm_table_add_pack(memory, dirfd, names->items[i], err);
	return r;
}

int fcvm_layers_link(const struct fcvm_list *names, size_t count, int from_dirfd, int to_dirfd)
{
	for (size_t i = 0; i < count; i++)
		if (linkat(from_dirfd, names->items[i], to_dirfd, names->items[i], 0) < 0)
			return fcvm_errno();
	return 0;
}
