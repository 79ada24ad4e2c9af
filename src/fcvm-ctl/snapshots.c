/* Taking, showing and removing snapshots. */
#include <limits.h>
#include <stdio.h>

#include "cli/output.h"
#include "commands.h"
#include "control/control.h"
#include "store/contents.h"
#include "text/format.h"
#include "vmm/release.h"

static const char *vm_name;
static int64_t runner_pid;
static bool quiet, as_json, of_cache, only_hindered, compresses;

static int create(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	FCVM_AUTO_STAGE struct fcvm_stage stage = FCVM_STAGE_INIT;
	const struct fcvm_store *store;

	int r = open_store(&store, err) ?: open_vm(vm_name, runner_pid, &vm, err);
	if (r == 0)
		r = fcvm_snapshot_begin(store, operands[0], &stage, err)
			    ?: fcvm_ask_to_save(&vm, &stage, err);
	if (r == 0)
		r = fcvm_snapshot_complete(&stage, compresses, err)
			    ?: fcvm_snapshot_publish(&stage, operands[0], err);
	if (r == 0)
		puts(operands[0]);
	return r;
}

static void add_size(const cJSON *record, const char *key, struct fcvm_list *cells)
{
	fcvm_list_add(cells, fcvm_format_size((uint64_t)fcvm_json_number(record, key)).text);
}

static void add_row(const cJSON *record, struct fcvm_list *cells)
{
	int name_length = of_cache ? FCVM_SHORT_ID_LENGTH : FCVM_MAX_NAME_LENGTH;
	const char *parent = fcvm_json_text(record, "parent");
	const cJSON *config = fcvm_json_get(record, "config");
	bool is_usable = !*fcvm_json_text(record, "error");

	fcvm_list_printf(cells, "%.*s", name_length, fcvm_json_text(record, "tag"));
	fcvm_list_add(cells, is_usable ? fcvm_json_text(config, "image") : "(unusable)");
	fcvm_list_printf(cells, "%s %s%s", fcvm_json_text(config, "hypervisor"),
			 fcvm_json_text(config, "hypervisor_version"),
			 *fcvm_json_text(record, "cannot_run") ? " (cannot run)" : "");
	fcvm_list_add(
		cells,
		fcvm_format_size((uint64_t)fcvm_json_number(config, "memory_mib") * FCVM_MIB).text);
	fcvm_list_printf(cells, "%s%s",
			 fcvm_format_size((uint64_t)fcvm_json_number(record, "size_bytes")).text,
			 fcvm_json_flag(record, "partial") ? " (partial)" : "");
	fcvm_list_add(cells, fcvm_format_age(fcvm_json_text(record, "created_at")).text);
	add_size(record, "total_bytes", cells);
	fcvm_list_printf(cells, "%.*s%s", name_length, *parent ? parent : "-",
			 fcvm_json_flag(record, "parent_removed")     ? " (removed)"
			 : fcvm_json_flag(record, "parent_elsewhere") ? " (elsewhere)"
								      : "");
}

static void mark_those_that_cannot_run(const struct fcvm_store *store, cJSON *records)
{
	FCVM_AUTO_VERSIONS struct fcvm_versions known = { 0 };
	struct fcvm_error why;
	cJSON *record;

	cJSON_ArrayForEach(record, records) {
		bool is_hindered = !*fcvm_json_text(record, "error") &&
				   fcvm_release_check(store, fcvm_json_get(record, "config"),
						      &known, &why) < 0;

		fcvm_json_set_text(record, "cannot_run", is_hindered ? why.message : NULL);
	}
}

static void drop_those_that_can_run(cJSON *records)
{
	for (cJSON *record = cJSON_GetArrayItem(records, 0), *next; record; record = next) {
		next = record->next;
		if (!*fcvm_json_text(record, "cannot_run"))
			cJSON_Delete(cJSON_DetachItemViaPointer(records, record));
	}
}

static int list(char **operands, struct fcvm_error *err)
{
	static const char *const headings[] = { "TAG",		"IMAGE",   "VMM",
						"MEMORY",	"ON DISK", "CREATED",
						"WITH PARENTS", "PARENT",  NULL };
	FCVM_AUTO_JSON cJSON *records = NULL;
	const struct fcvm_store *store;

	(void)operands;
	int r = open_store(&store, err)
			?: fcvm_snapshot_list_area(
				   store, of_cache ? FCVM_STORE_CACHE : FCVM_STORE_SNAPSHOTS,
				   &records, err);
	if (r < 0)
		return r;
	fcvm_store_sweep(store);
	if (as_json || !quiet || only_hindered)
		mark_those_that_cannot_run(store, records);
	if (only_hindered)
		drop_those_that_can_run(records);
	return cli_print_listing(&(struct cli_listing){ as_json, quiet, "tag", headings, add_row },
				 records, err);
}

static int remove_one(const char *tag, struct fcvm_error *err)
{
	const struct fcvm_store *store;

	int r = open_store(&store, err) ?: fcvm_snapshot_discard(store, tag, err);
	if (r == 0)
		puts(tag);
	return r;
}

static const struct fcvm_option create_options[] = {
	{ "name", "VM", "the VM, by name or id", fcvm_as_text, &vm_name },
	{ "pid", "PID", "the VM, by its runner's process id", fcvm_as_number, &runner_pid, 1,
	  INT_MAX },
	{ "compress", NULL, "store its memory in zstd chunks", fcvm_as_flag, &compresses },
	{ 0 },
};

static const struct fcvm_option list_options[] = {
	{ "cache", NULL, "list the cache's, and not the user's", fcvm_as_flag, &of_cache },
	{ "cannot-run", NULL, "list only those that this host and its VMM cannot run", fcvm_as_flag,
	  &only_hindered },
	{ "quiet", NULL, "print only their tags", fcvm_as_flag, &quiet },
	{ "json", NULL, "print an array of their records", fcvm_as_flag, &as_json },
	{ 0 },
};

const struct cli_command snapshot_create_command = {
	"snapshot-create",
	"TAG",
	"Snapshot a running VM, which carries on.",
	create_options,
	1,
	1,
	create,
};
const struct cli_command snapshot_list_command = {
	"snapshot-list", "", "List snapshots.", list_options, 0, 0, list,
};
const struct cli_command snapshot_remove_command = {
	"snapshot-remove",
	"TAG...",
	"Remove snapshots. Their clones carry on.",
	.each = remove_one,
};
