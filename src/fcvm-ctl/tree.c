#include "tree.h"

#include <string.h>

#include "core/buffer.h"

struct node {
	cJSON *record;
	const char *id;
	struct node *parent, *first_child, *next_sibling;
	bool is_placed;
};

static const char *parent_id_of(const cJSON *record)
{
	return fcvm_json_text(fcvm_json_get(fcvm_json_get(record, "config"), "forked_from"),
			      "vm_id");
}

static int compare_ids(const void *a, const void *b)
{
	return strcmp((*(struct node *const *)a)->id, (*(struct node *const *)b)->id);
}

/* `by_id` has room for a pointer to each node. Siblings keep their order. */
static void link_nodes(struct node *nodes, struct node **by_id, size_t count)
{
	for (size_t i = 0; i < count; i++)
		by_id[i] = &nodes[i];
	qsort(by_id, count, sizeof(struct node *), compare_ids);

	for (size_t i = count; i-- > 0;) {
		const struct node *wanted = &(struct node){ .id = parent_id_of(nodes[i].record) };
		struct node **parent =
			bsearch(&wanted, by_id, count, sizeof(struct node *), compare_ids);

		if (!*wanted->id || !parent)
			continue;
		nodes[i].parent = *parent;
		nodes[i].next_sibling = (*parent)->first_child;
		(*parent)->first_child = &nodes[i];
	}
}

static void place(struct node *node, const char *branch, cJSON *arranged)
{
	node->is_placed = true;
	fcvm_json_set_text(node->record, "branch", branch ?: "");
	fcvm_json_append(arranged, node->record);
}

/* `stem` is what its children's branches begin with. */
static void place_children(const struct node *parent, struct fcvm_buffer *stem, cJSON *arranged)
{
	size_t length = stem->length;

	for (struct node *child = parent->first_child; child; child = child->next_sibling) {
		if (child->is_placed)
			continue;
		fcvm_buffer_append_text(stem, child->next_sibling ? "|- " : "`- ");
		place(child, fcvm_buffer_text(stem), arranged);
		stem->length = length;
		fcvm_buffer_append_text(stem, child->next_sibling ? "|  " : "   ");
		place_children(child, stem, arranged);
		stem->length = length;
	}
}

static void place_root(struct node *root, struct fcvm_buffer *stem, cJSON *arranged)
{
	place(root, "", arranged);
	place_children(root, stem, arranged);
}

int tree_arrange(cJSON *records, struct fcvm_error *err)
{
	size_t count = (size_t)cJSON_GetArraySize(records);
	FCVM_AUTO_FREE struct node *nodes = calloc(count + 1, sizeof(*nodes));
	FCVM_AUTO_FREE struct node **by_id = calloc(count + 1, sizeof(struct node *));
	FCVM_AUTO_BUFFER struct fcvm_buffer stem = { 0 };

	if (!nodes || !by_id)
		return fcvm_fail_memory(err);
	for (size_t i = 0; i < count; i++) {
		nodes[i].record = cJSON_DetachItemFromArray(records, 0);
		nodes[i].id = fcvm_json_text(nodes[i].record, "vm_id");
	}
	link_nodes(nodes, by_id, count);

	for (size_t i = 0; i < count; i++)
		if (!nodes[i].parent)
			place_root(&nodes[i], &stem, records);
	/* Only damaged records can be each other's parents, and then the first stands in. */
	for (size_t i = 0; i < count; i++)
		if (!nodes[i].is_placed)
			place_root(&nodes[i], &stem, records);
	return stem.failed ? fcvm_fail_memory(err) : 0;
}
