/* Making, showing and removing named volumes. */
#include <stdio.h>

#include "cli/output.h"
#include "cli/report.h"
#include "commands.h"
#include "core/io.h"
#include "store/volume.h"
#include "text/format.h"

static bool quiet, as_json, forces;

static int create(const char *name, struct fcvm_error *err)
{
	const struct fcvm_store *store;

	int r = open_store(&store, err) ?: fcvm_volume_create(store, name, err);
	if (r == 0)
		puts(name);
	return r;
}

static void add_row(const cJSON *record, struct fcvm_list *cells)
{
	fcvm_list_add(cells, fcvm_json_text(record, "name"));
	fcvm_list_add(cells, fcvm_format_age(fcvm_json_text(record, "created_at")).text);
	fcvm_list_add(cells, fcvm_json_flag(record, "in_use") ? "yes" : "no");
	fcvm_list_add(cells, fcvm_json_text(record, "mountpoint"));
}

static int list(char **operands, struct fcvm_error *err)
{
	static const char *const headings[] = { "NAME", "CREATED", "IN USE", "DIRECTORY", NULL };
	FCVM_AUTO_JSON cJSON *records = cJSON_CreateArray();
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	const struct fcvm_store *store;
	cJSON *record;

	int r = open_store(&store, err);
	if (r < 0)
		return r;
	if (!*operands)
		fcvm_list_dir(store->fd, FCVM_STORE_VOLUMES, &names);
	for (char **name = names.count > 0 ? names.items : operands; *name; name++) {
		r = fcvm_volume_describe(store, *name, &record, err);
		if (r == 0)
			fcvm_json_append(records, record);
		else if (*operands)
			return r;
		else if (r != -ENOENT)
			cli_report("%s", err->message);
	}
	return cli_print_listing(&(struct cli_listing){ as_json, quiet, "name", headings, add_row },
				 records, err);
}

static int remove_one(const char *name, struct fcvm_error *err)
{
	const struct fcvm_store *store;

	int r = open_store(&store, err) ?: fcvm_volume_remove(store, name, err);
	if (r == 0)
		puts(name);
	return r == -ENOENT && forces ? 0 : r;
}

static const struct fcvm_option list_options[] = {
	{ "quiet", NULL, "print only their names", fcvm_as_flag, &quiet },
	{ "json", NULL, "print an array of their records", fcvm_as_flag, &as_json },
	{ 0 },
};

static const struct fcvm_option remove_options[] = {
	{ "force", NULL, "accept a missing one", fcvm_as_flag, &forces },
	{ 0 },
};

const struct cli_command volume_create_command = {
	"volume-create",
	"NAME...",
	"Make named volumes, unless they exist.",
	.each = create,
};
const struct cli_command volume_list_command = {
	"volume-list", "[NAME...]", "List named volumes.", list_options, 0, CLI_ANY_NUMBER, list,
};
const struct cli_command volume_remove_command = {
	"volume-remove", "NAME...",	     "Remove named volumes with all that they hold.",
	remove_options,	 .each = remove_one,
};
