/* Making, showing and removing named networks. */
#include <stdio.h>
#include <string.h>

#include "cli/filter.h"
#include "cli/output.h"
#include "commands.h"
#include "core/io.h"
#include "objects.h"
#include "spec/parsers.h"
#include "store/netdir.h"
#include "text/format.h"

static const char *format;
static bool quiet, as_json, forces, accepts_existing;
static struct fcvm_netdir_order order;

/* It must not pass for internal, or for having a subnet, when it does not. */
static int check_agrees(const struct fcvm_store *store, const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_NETDIR struct fcvm_netdir network = FCVM_NETDIR_INIT;
	struct fcvm_address subnet = fcvm_network_of(order.subnet ?: FCVM_USUAL_SUBNET);

	int r = fcvm_netdir_open(store, name, &network, err);
	if (r == 0 && (network.is_internal != order.is_internal ||
		       strcmp(fcvm_address_format(&network.subnet).text,
			      fcvm_address_format(&subnet).text) != 0))
		return fcvm_fail(err, -EEXIST, "network %s exists, with other settings", name);
	return r;
}

static int create(char **operands, struct fcvm_error *err)
{
	const struct fcvm_store *store;

	int r = open_store(&store, err) ?: fcvm_netdir_make(store, *operands, &order, err);
	if (r == -EEXIST && accepts_existing)
		r = check_agrees(store, *operands, err);
	if (r == 0)
		puts(*operands);
	return r;
}

static void add_row(const cJSON *record, struct fcvm_list *cells)
{
	fcvm_list_add(cells, fcvm_json_text(record, "name"));
	fcvm_list_add(cells, fcvm_format_age(fcvm_json_text(record, "created_at")).text);
	fcvm_list_add(cells, fcvm_json_text(record, "subnet"));
	fcvm_list_add(cells, fcvm_json_flag(record, "internal") ? "yes" : "no");
	fcvm_list_printf(cells, "%d", cJSON_GetArraySize(fcvm_json_get(record, "members")));
}

static void add_containers(const cJSON *record, cJSON *view)
{
	const char *prefix = strchrnul(fcvm_json_text(record, "subnet"), '/');
	cJSON *containers = cJSON_AddObjectToObject(view, "Containers");
	const cJSON *member;
	char address[64];

	cJSON_ArrayForEach(member, fcvm_json_get(record, "members")) {
		if (!fcvm_vm_record_is_active(member))
			continue;
		cJSON *container = cli_view_add_struct(containers, fcvm_json_text(member, "vm_id"));

		snprintf(address, sizeof(address), "%s%s", fcvm_json_text(member, "address"),
			 prefix);
		fcvm_json_set_text(container, "Name", fcvm_json_text(member, "name"));
		fcvm_json_set_text(container, "IPv4Address", address);
	}
}

static void add_view(const cJSON *record, cJSON *view)
{
	cJSON *range = template_as_struct(cJSON_CreateObject());
	char short_id[FCVM_SHORT_ID_LENGTH + 1];

	snprintf(short_id, sizeof(short_id), "%s", fcvm_json_text(record, "id"));
	fcvm_json_set_text(view, "Name", fcvm_json_text(record, "name"));
	fcvm_json_set_text(view, "Id", fcvm_json_text(record, "id"));
	fcvm_json_set_text(view, "ID", short_id);
	fcvm_json_set_text(view, "Created", fcvm_json_text(record, "created_at"));
	fcvm_json_set_text(view, "CreatedAt", fcvm_json_text(record, "created_at"));
	fcvm_json_set_text(view, "Driver", "bridge");
	fcvm_json_set_text(view, "Scope", "local");
	fcvm_json_set_flag(view, "Internal", fcvm_json_flag(record, "internal"));
	fcvm_json_set_flag(view, "EnableIPv6", false);
	fcvm_json_set_flag(view, "IPv6", false);
	cli_view_set_labels(view, fcvm_json_get(record, "labels"));
	fcvm_json_set_text(range, "Subnet", fcvm_json_text(record, "subnet"));
	fcvm_json_append(cJSON_AddArrayToObject(cli_view_add_struct(view, "IPAM"), "Config"),
			 range);
	add_containers(record, view);
}

static int is_dangling(const char *value, const cJSON *members, struct fcvm_error *err)
{
	return cli_filter_agrees(value, cJSON_GetArraySize(members) == 0, err);
}

#define IS_ALWAYS(name, constant)                                                                  \
	static int name(const char *value, const cJSON *record, struct fcvm_error *err)            \
	{                                                                                          \
		(void)record, (void)err;                                                           \
		return strcmp(value, constant) == 0;                                               \
	}

IS_ALWAYS(has_driver, "bridge")
IS_ALWAYS(has_scope, "local")
IS_ALWAYS(has_type, "custom")

static const struct cli_filter_key keys[] = {
	{ "name", cli_filter_matches, "name" },
	{ "id", cli_filter_starts, "id" },
	{ "label", cli_filter_label, "labels" },
	{ "dangling", is_dangling, "members" },
	{ "driver", has_driver },
	{ "scope", has_scope },
	{ "type", has_type },
	{ 0 },
};

static struct cli_filters filters = { keys };

/* Read once for a whole listing. */
static cJSON *vms;

static int describe(const struct fcvm_store *store, const char *name, cJSON **ret_record,
		    struct fcvm_error *err)
{
	FCVM_AUTO_NETDIR struct fcvm_netdir network = FCVM_NETDIR_INIT;

	int r = fcvm_netdir_open(store, name, &network, err);
	if (r == 0)
		*ret_record = fcvm_netdir_describe(&network, vms);
	return r;
}

static int list(char **operands, struct fcvm_error *err)
{
	static const char *const headings[] = {
		"NAME", "CREATED", "SUBNET", "INTERNAL", "VMS", NULL
	};
	FCVM_AUTO_JSON cJSON *records = cJSON_CreateArray();
	const struct fcvm_store *store;

	int r = open_store(&store, err);
	if (r < 0)
		return r;
	fcvm_vmdir_sweep(store);
	r = fcvm_vmdir_list(store, &vms, err)
		    ?: describe_objects(store, FCVM_STORE_NETWORKS, operands, describe, records,
					err);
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

	int r = open_store(&store, err) ?: fcvm_netdir_discard(store, name, err);
	if (r == 0)
		puts(name);
	return r == -ENOENT && forces ? 0 : r;
}

static const struct fcvm_option create_options[] = {
	{ "internal", NULL, "let its members reach only each other", fcvm_as_flag,
	  &order.is_internal },
	{ "subnet", "NETWORK", "its addresses", fcvm_as_text, &order.subnet },
	{ "label", "KEY[=VALUE]", "add a label to its record", fcvm_as_label, &order.labels },
	{ "ignore", NULL, "accept one that exists, if it is the same", fcvm_as_flag,
	  &accepts_existing },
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

const struct cli_command network_create_command = {
	"network-create", "NAME", "Make a named network.", create_options, 1, 1, create,
};
const struct cli_command network_list_command = {
	"network-list", "[NAME...]", "List named networks.", list_options, 0, CLI_ANY_NUMBER, list,
};
const struct cli_command network_remove_command = {
	"network-remove", "NAME...", "Remove named networks.", remove_options, .each = remove_one,
};
