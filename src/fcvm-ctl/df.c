/* Showing what takes the store's room. */
#include <stdio.h>

#include "cli/output.h"
#include "cli/prune.h"
#include "cli/report.h"
#include "commands.h"
#include "store/usage.h"
#include "text/format.h"

static bool verbose, as_json;

static const char *const types[FCVM_OBJECT_KINDS] = {
	[FCVM_OBJECT_IMAGE] = "images",	      [FCVM_OBJECT_VM] = "containers",
	[FCVM_OBJECT_SNAPSHOT] = "snapshots", [FCVM_OBJECT_CACHE] = "cache",
	[FCVM_OBJECT_VOLUME] = "volumes",     [FCVM_OBJECT_OTHER] = "other",
};

struct sum {
	int64_t count, active, size, own, reclaimable;
};

static void add_to(struct sum *sum, const struct fcvm_object *object,
		   const struct fcvm_usage *usage)
{
	sum->count++;
	sum->active += object->is_active;
	sum->size += usage->charged;
	sum->own += usage->own;
	sum->reclaimable += usage->reclaimable;
}

static void set_sizes(cJSON *row, int64_t size, int64_t own)
{
	fcvm_json_set_number(row, "size_bytes", size);
	fcvm_json_set_number(row, "shared_bytes", size - own);
	fcvm_json_set_number(row, "own_bytes", own);
}

static cJSON *describe_sum(const char *type, const struct sum *sum)
{
	cJSON *row = cJSON_CreateObject();

	fcvm_json_set_text(row, "type", type);
	fcvm_json_set_number(row, "count", sum->count);
	fcvm_json_set_number(row, "active", sum->active);
	set_sizes(row, sum->size, sum->own);
	fcvm_json_set_number(row, "reclaimable_bytes", sum->reclaimable);
	return row;
}

static cJSON *describe_object(const struct fcvm_object *object, const struct fcvm_usage *usage)
{
	cJSON *row = cJSON_CreateObject();

	fcvm_json_set_text(row, "type", types[object->kind]);
	fcvm_json_set_text(row, "name", object->name);
	fcvm_json_set_text(row, "title", cli_object_title(object).text);
	fcvm_json_set_flag(row, "active", object->is_active);
	set_sizes(row, usage->size, usage->own);
	return row;
}

static cJSON *describe(const struct fcvm_inventory *inventory, const struct fcvm_usage *usages)
{
	cJSON *report = cJSON_CreateObject();
	cJSON *summary = cJSON_AddArrayToObject(report, "summary");
	cJSON *objects = verbose ? cJSON_AddArrayToObject(report, "objects") : NULL;
	struct sum total = { 0 };
	int64_t missed = 0;

	for (enum fcvm_object_kind kind = 0; kind < FCVM_OBJECT_KINDS; kind++) {
		struct sum sum = { 0 };

		for (size_t i = 0; i < inventory->count; i++) {
			const struct fcvm_object *object = &inventory->items[i];

			if (object->kind != kind)
				continue;
			add_to(&sum, object, &usages[i]);
			add_to(&total, object, &usages[i]);
			missed += usages[i].missed_directories;
			if (objects)
				fcvm_json_append(objects, describe_object(object, &usages[i]));
		}
		fcvm_json_append(summary, describe_sum(types[kind], &sum));
	}
	fcvm_json_append(summary, describe_sum("total", &total));
	fcvm_json_set_number(report, "missed_directories", missed);
	return report;
}

static void add_size(const cJSON *row, const char *key, struct fcvm_list *cells)
{
	fcvm_list_add(cells, fcvm_format_size((uint64_t)fcvm_json_number(row, key)).text);
}

static void add_sizes(const cJSON *row, struct fcvm_list *cells)
{
	add_size(row, "size_bytes", cells);
	add_size(row, "shared_bytes", cells);
	add_size(row, "own_bytes", cells);
}

static void add_sum_row(const cJSON *row, struct fcvm_list *cells)
{
	fcvm_list_add(cells, fcvm_json_text(row, "type"));
	fcvm_list_printf(cells, "%lld", (long long)fcvm_json_number(row, "count"));
	fcvm_list_printf(cells, "%lld", (long long)fcvm_json_number(row, "active"));
	add_sizes(row, cells);
	add_size(row, "reclaimable_bytes", cells);
}

static void add_object_row(const cJSON *row, struct fcvm_list *cells)
{
	fcvm_list_add(cells, fcvm_json_text(row, "type"));
	fcvm_list_add(cells, fcvm_json_text(row, "title"));
	fcvm_list_add(cells, fcvm_json_flag(row, "active") ? "yes" : "no");
	add_sizes(row, cells);
}

static int print_tables(const cJSON *report, struct fcvm_error *err)
{
	static const char *const sum_headings[] = { "TYPE",   "COUNT", "ACTIVE",      "SIZE",
						    "SHARED", "OWN",   "RECLAIMABLE", NULL };
	static const char *const object_headings[] = { "TYPE",	 "NAME", "ACTIVE", "SIZE",
						       "SHARED", "OWN",	 NULL };

	int r = cli_print_table(sum_headings, fcvm_json_get(report, "summary"), add_sum_row, err);
	if (r < 0 || !verbose)
		return r;
	putchar('\n');
	return cli_print_table(object_headings, fcvm_json_get(report, "objects"), add_object_row,
			       err);
}

static int measure_and_print(const struct fcvm_store *store, const struct fcvm_inventory *inventory,
			     struct fcvm_error *err)
{
	FCVM_AUTO_FREE struct fcvm_usage *usages = calloc(inventory->count, sizeof(*usages));

	int r = usages ? fcvm_usage_measure(store, inventory->items, inventory->count, usages, err)
		       : fcvm_fail_memory(err);
	if (r < 0)
		return r;
	for (size_t i = 0; i < inventory->count; i++)
		if (usages[i].missed_directories > 0)
			cli_report("%s is larger than is shown: not all of its directories could "
				   "be read",
				   fcvm_object_path(&inventory->items[i]).text);
	FCVM_AUTO_JSON cJSON *report = describe(inventory, usages);

	return as_json ? cli_print_json(report, err) : print_tables(report, err);
}

static int run(char **operands, struct fcvm_error *err)
{
	static const struct fcvm_prune_order everything = {
		.vms = true,
		.vms_with_volumes = true,
		.volumes = true,
		.named_volumes = true,
		.images = true,
		.tagged_images = true,
		.cache = true,
	};
	FCVM_AUTO_INVENTORY struct fcvm_inventory inventory = { 0 };
	const struct fcvm_store *store;

	(void)operands;
	int r = open_store(&store, err);
	if (r < 0)
		return r;
	fcvm_vmdir_sweep(store);
	r = fcvm_inventory_take(store, &inventory, err);
	if (r < 0)
		return r;
	fcvm_fates_decide(&inventory, &everything);
	return measure_and_print(store, &inventory, err);
}

static const struct fcvm_option options[] = {
	{ "verbose", NULL, "list each object too", fcvm_as_flag, &verbose },
	{ "json", NULL, "print an object with the numbers in bytes", fcvm_as_flag, &as_json },
	{ 0 },
};

const struct cli_command system_df_command = {
	"system-df", "", "Show what takes the store's room.", options, 0, 0, run,
};
