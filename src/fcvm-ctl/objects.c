#include "objects.h"

#include "cli/report.h"
#include "core/io.h"

int describe_objects(const struct fcvm_store *store, const char *directory, char **operands,
		     object_describer *describe, cJSON *records, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	if (!*operands)
		fcvm_list_dir(store->fd, directory, &names);
	for (char **name = names.count > 0 ? names.items : operands; *name; name++) {
		cJSON *record;

		int r = describe(store, *name, &record, err);
		if (r == 0)
			fcvm_json_append(records, record);
		else if (*operands)
			return r;
		else if (r != -ENOENT)
			cli_report("%s", err->message);
	}
	return 0;
}
