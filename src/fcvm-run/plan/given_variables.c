#include "given_variables.h"

#include <string.h>

/* More would only make the record grow with each exec. */
#define MAX_NAMES 256
#define MAX_NAME_LENGTH 128

void given_variables_add(cJSON *config, const struct fcvm_list *assignments)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	if (assignments->count == 0 || !fcvm_json_get(config, GIVEN_VARIABLES))
		return;
	fcvm_json_strings(config, GIVEN_VARIABLES, &names);
	for (size_t i = 0; i < assignments->count && names.count < MAX_NAMES; i++) {
		const char *assignment = assignments->items[i];
		char name[MAX_NAME_LENGTH + 1] = "";

		memcpy(name, assignment, MIN(strcspn(assignment, "="), MAX_NAME_LENGTH));
		/* A terminal brings this one by itself. */
		if (strcmp(name, "TERM") != 0 && !fcvm_list_has(&names, name))
			fcvm_list_add(&names, name);
	}
	fcvm_json_set_strings(config, GIVEN_VARIABLES, &names);
}
