#include "tree.h"

#include <string.h>

#include "core/buffer.h"
#include "store/vmdir.h"

static const char *parent_of(const cJSON *record)
{
	return fcvm_json_text(fcvm_json_get(fcvm_json_get(record, "config"), "forked_from"),
			      "vm_id");
}

static cJSON *take_child(cJSON *rest, const cJSON *parent)
{
	cJSON *record;

	cJSON_ArrayForEach(record, rest)
		if (strcmp(parent_of(record), fcvm_json_text(parent, "vm_id")) == 0)
			return cJSON_DetachItemViaPointer(rest, record);
	return NULL;
}

static void place(cJSON *record, const char *branch, cJSON *arranged)
{
	fcvm_json_set_text(record, "branch", branch ?: "");
	fcvm_json_append(arranged, record);
}

/* `stem` is what its children's branches begin with. */
static void place_children(const cJSON *parent, struct fcvm_buffer *stem, cJSON *rest,
			   cJSON *arranged)
{
	size_t length = stem->length;

	for (cJSON *child = take_child(rest, parent), *next; child; child = next) {
		next = take_child(rest, parent);
		fcvm_buffer_append_text(stem, next ? "|- " : "`- ");
		place(child, fcvm_buffer_text(stem), arranged);
		stem->length = length;
		fcvm_buffer_append_text(stem, next ? "|  " : "   ");
		place_children(child, stem, rest, arranged);
		stem->length = length;
	}
}

/* Only damaged records can be each other's parents, and then the first stands in. */
static cJSON *take_root(cJSON *rest)
{
	cJSON *record;

	cJSON_ArrayForEach(record, rest)
		if (!*parent_of(record) || !fcvm_vmdir_find(rest, parent_of(record)))
			break;
	return cJSON_DetachItemViaPointer(rest, record ?: rest->child);
}

int tree_arrange(cJSON *records, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *rest = cJSON_CreateArray();
	FCVM_AUTO_BUFFER struct fcvm_buffer stem = { 0 };

	if (!rest)
		return fcvm_fail_memory(err);
	rest->child = FCVM_TAKE(records->child);
	while (rest->child) {
		cJSON *root = take_root(rest);

		place(root, "", records);
		place_children(root, &stem, rest, records);
	}
	return stem.failed ? fcvm_fail_memory(err) : 0;
}
