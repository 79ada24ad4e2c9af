/* Making, showing and removing named volumes. */
#include <stdio.h>
#include <string.h>

#include "cli/filter.h"
#include "cli/output.h"
#include "commands.h"
#include "core/io.h"
#include "objects.h"
#include "spec/parsers.h"
#include "store/volume.h"
#include "text/format.h"

static const char *format;
static bool quiet, as_json, forces;
static struct fcvm_volume_order order;

static int as_driver(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	bool is_disk = strcmp(value, "disk") == 0;

	if (!is_disk && strcmp(value, "local") != 0)
		return fcvm_fail(err, -EINVAL, "\"%s\" is not local or disk", value);
	*(enum fcvm_volume_driver *)option->target = is_disk ? FCVM_VOLUME_DISK : FCVM_VOLUME_LOCAL;
	return 0;
}

static int create_one(const char *name, struct fcvm_error *err)
{
	const struct fcvm_store *store;

	int r = open_store(&store, err) ?: fcvm_volume_make(store, name, &order, err);
	if (r == 0)
		puts(name);
	return r;
}

static int create(char **names, struct fcvm_error *err)
{
	if (order.size_bytes && order.driver != FCVM_VOLUME_DISK)
		return fcvm_fail(err, -EINVAL, "only a disk has a size; add --driver disk");
	return cli_for_each(names, create_one);
}

static void add_labels(const cJSON *labels, struct fcvm_list *cells)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	const cJSON *label;

	cJSON_ArrayForEach(label, labels)
		fcvm_buffer_printf(&text, "%s%s=%s", text.length > 0 ? "," : "", label->string,
				   cJSON_GetStringValue(label) ?: "");
	fcvm_list_add(cells, text.length > 0 ? fcvm_buffer_text(&text) ?: "" : "-");
}

static void add_row(const cJSON *record, struct fcvm_list *cells)
{
	int64_t bytes = fcvm_json_number(record, "size_bytes");
	const char *directory = fcvm_json_text(record, "mountpoint");

	fcvm_list_add(cells, fcvm_json_text(record, "name"));
	fcvm_list_add(cells, fcvm_format_age(fcvm_json_text(record, "created_at")).text);
	fcvm_list_add(cells, fcvm_json_flag(record, "in_use") ? "yes" : "no");
	fcvm_list_add(cells, fcvm_json_text(record, "driver"));
	fcvm_list_add(cells, bytes > 0 ? fcvm_format_size((uint64_t)bytes).text : "-");
	add_labels(fcvm_json_get(record, "labels"), cells);
	fcvm_list_add(cells, *directory ? directory : "-");
}

static void add_view(const cJSON *record, cJSON *view)
{
	fcvm_json_set_text(view, "Name", fcvm_json_text(record, "name"));
	fcvm_json_set_text(view, "Driver", fcvm_json_text(record, "driver"));
	fcvm_json_set_text(view, "Mountpoint", fcvm_json_text(record, "mountpoint"));
	fcvm_json_set_text(view, "CreatedAt", fcvm_json_text(record, "created_at"));
	fcvm_json_set_text(view, "Scope", "local");
	cli_view_set_labels(view, fcvm_json_get(record, "labels"));
}

static cJSON *vms;

/* As in Docker, a stopped VM counts. */
static int is_dangling(const char *value, const cJSON *volume, struct fcvm_error *err)
{
	bool is_needed = fcvm_json_flag(volume, "in_use");
	const struct fcvm_store *store;
	const cJSON *record;

	int r = vms ? 0 : open_store(&store, err) ?: fcvm_vmdir_list(store, &vms, err);

	cJSON_ArrayForEach(record, vms)
		is_needed |= fcvm_volume_is_needed_by(record, fcvm_json_text(volume, "name"));
	return r ?: cli_filter_agrees(value, !is_needed, err);
}

static const struct cli_filter_key keys[] = {
	{ "name", cli_filter_matches, "name" },
	{ "label", cli_filter_label, "labels" },
	{ "driver", cli_filter_equals, "driver" },
	{ "dangling", is_dangling },
	{ 0 },
};

static struct cli_filters filters = { keys };

static int list(char **operands, struct fcvm_error *err)
{
	static const char *const headings[] = {
		"NAME", "CREATED", "IN USE", "DRIVER", "SIZE", "LABELS", "DIRECTORY", NULL,
	};
	FCVM_AUTO_JSON cJSON *records = cJSON_CreateArray();
	const struct fcvm_store *store;

	int r = open_store(&store, err)
			?: describe_objects(store, FCVM_STORE_VOLUMES, operands,
					    fcvm_volume_describe, records, err);
	if (r < 0)
		return r;
	const struct cli_listing listing = { as_json, quiet,  "name",  headings,
					     add_row, format, add_view };

	return cli_filters_apply(&filters, records, err)
		       ?: cli_print_listing(&listing, records, err);
}

static int remove_one(const char *name, struct fcvm_error *err)
{
	const struct fcvm_store *store;

	int r = open_store(&store, err) ?: fcvm_volume_discard(store, name, err);
	if (r == 0)
		puts(name);
	return r == -ENOENT && forces ? 0 : r;
}

static const struct fcvm_option create_options[] = {
	{ "driver", "local|disk", "a directory of the host, or a disk", as_driver, &order.driver },
	{ "size", "SIZE", "the size of a disk", fcvm_as_size, &order.size_bytes, 16LL << 20,
	  8LL << 40 },
	{ "label", "KEY[=VALUE]", "add a label to its record", fcvm_as_label, &order.labels },
	{ 0 },
};

static const struct fcvm_option list_options[] = {
	{ "quiet", NULL, "print only their names", fcvm_as_flag, &quiet },
	{ "json", NULL, "print an array of their records", fcvm_as_flag, &as_json },
	{ "filter", "KEY=VALUE", "only those that match", fcvm_as_item, &filters.given },
	CLI_FORMAT_OPTION(&format),
	{ 0 },
};

static const struct fcvm_option remove_options[] = {
	{ "force", NULL, "accept a missing one", fcvm_as_flag, &forces },
	{ 0 },
};

const struct cli_command volume_create_command = {
	"volume-create", "NAME...", "Make named volumes, unless they exist.", create_options, 1,
	CLI_ANY_NUMBER,	 create,
};
const struct cli_command volume_list_command = {
	"volume-list", "[NAME...]", "List named volumes.", list_options, 0, CLI_ANY_NUMBER, list,
};
const struct cli_command volume_remove_command = {
	"volume-remove", "NAME...",	     "Remove named volumes with all that they hold.",
	remove_options,	 .each = remove_one,
};
