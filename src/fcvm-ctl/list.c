/* Showing VMs. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "cli/output.h"
#include "commands.h"
#include "core/variables.h"
#include "filter.h"
#include "ports.h"
#include "text/format.h"
#include "tree.h"
#include "view.h"

static bool all, quiet, as_json, as_tree, whole_ids;
static int64_t runner_pid, last = -1;
static const char *format;
static struct cli_filters filters = { vm_filter_keys };

/* As in Docker, asking for what may have ended implies --all. */
static bool shows_ended(void)
{
	return all || last >= 0 || fcvm_env_get(&filters.given, "status") ||
	       fcvm_env_get(&filters.given, "exited");
}

/* A member of a pool is nobody's yet, even while it starts. */
static bool is_in_use(const cJSON *record)
{
	return !fcvm_json_flag(record, "is_unclaimed") &&
	       (fcvm_vm_record_is_active(record) ||
		fcvm_vm_record_status(record) == FCVM_VM_RESTARTING);
}

static bool is_wanted(const cJSON *record)
{
	return (shows_ended() || is_in_use(record)) &&
	       (!runner_pid || fcvm_json_number(record, "pid") == runner_pid) &&
	       cli_filters_pass(&filters, record);
}

static void drop_unwanted(cJSON *records)
{
	int64_t kept = 0;

	for (cJSON *record = records->child, *next; record; record = next) {
		next = record->next;
		if (kept != last && is_wanted(record))
			kept++;
		else
			cJSON_Delete(cJSON_DetachItemViaPointer(records, record));
	}
}

static size_t id_length(void)
{
	return whole_ids ? FCVM_VM_ID_LENGTH : FCVM_SHORT_ID_LENGTH;
}

static void add_row(const cJSON *record, struct fcvm_list *cells)
{
	const cJSON *config = fcvm_json_get(record, "config");
	FCVM_AUTO_BUFFER struct fcvm_buffer ports = { 0 };
	char status[64];

	fcvm_list_add_bytes(cells, fcvm_json_text(record, "vm_id"), id_length());
	fcvm_list_printf(cells, "%s%s", fcvm_json_text(record, "branch"),
			 fcvm_json_text(record, "name"));
	fcvm_list_add(cells, fcvm_json_text(config, "image"));
	fcvm_list_add(cells, view_status(record, status));
	fcvm_list_add(cells, fcvm_json_text(record, "health_status"));
	fcvm_list_printf(cells, "%s%s", fcvm_json_text(config, "hypervisor"),
			 fcvm_json_flag(config, "emulated") ? " (emulated)" : "");
	fcvm_list_add(cells, fcvm_format_age(fcvm_json_text(record, "created_at")).text);
	ports_summarize(record, &ports);
	fcvm_list_add(cells, fcvm_buffer_text(&ports) ?: "");
}

static int print_records(const cJSON *records, struct fcvm_error *err)
{
	static const char *const headings[] = { "ID",  "NAME",	  "IMAGE", "STATUS", "HEALTH",
						"VMM", "CREATED", "PORTS", NULL };
	const cJSON *record;

	if (as_json)
		return cli_print_json(records, err);
	if (!quiet && format)
		return cli_print_formatted(format, records,
					   whole_ids ? view_vm : view_vm_with_short_id, err);
	if (!quiet)
		return cli_print_table(headings, records, add_row, err);
	cJSON_ArrayForEach(record, records)
		printf("%.*s\n", (int)id_length(), fcvm_json_text(record, "vm_id"));
	return 0;
}

static int list(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *records = NULL;
	const struct fcvm_store *store;

	(void)operands;
	int r = open_store(&store, err) ?: cli_filters_check(&filters, err);
	if (r < 0)
		return r;
	fcvm_vmdir_sweep(store);
	r = fcvm_vmdir_list(store, &records, err);
	if (r < 0)
		return r;
	drop_unwanted(records);
	return (as_tree ? tree_arrange(records, err) : 0) ?: print_records(records, err);
}

static const struct fcvm_option list_options[] = {
	{ "all", NULL, "include those that are not running", fcvm_as_flag, &all },
	{ "pid", "PID", "only the one with this runner", fcvm_as_number, &runner_pid, 1, INT_MAX },
	{ "filter", "KEY=VALUE", "only those that match", fcvm_as_item, &filters.given },
	{ "last", "COUNT", "only the newest, ended or not", fcvm_as_number, &last, -1, INT_MAX },
	{ "quiet", NULL, "print only their ids", fcvm_as_flag, &quiet },
	{ "tree", NULL, "put forks under their parents", fcvm_as_flag, &as_tree },
	{ "no-trunc", NULL, "print whole ids", fcvm_as_flag, &whole_ids },
	{ "json", NULL, "print an array of their records", fcvm_as_flag, &as_json },
	CLI_FORMAT_OPTION(&format),
	{ 0 },
};

const struct cli_command list_command = { "list", "", "List VMs.", list_options, 0, 0, list };
