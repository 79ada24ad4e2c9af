#include "text/labels.h"

#include <string.h>

#include "text/option.h"

void fcvm_labels_add(cJSON *labels, const struct fcvm_list *given)
{
	for (size_t i = 0; i < given->count; i++) {
		const char *label = given->items[i];
		FCVM_AUTO_FREE char *key = strndup(label, strcspn(label, "="));

		if (key)
			fcvm_json_set_text(labels, key, fcvm_option_value(label) ?: "");
	}
}

bool fcvm_labels_have(const cJSON *labels, const char *wanted)
{
	FCVM_AUTO_FREE char *key = strndup(wanted, strcspn(wanted, "="));
	const char *value = cJSON_GetStringValue(fcvm_json_get(labels, key));

	return value && strcmp(value, fcvm_option_value(wanted) ?: value) == 0;
}
