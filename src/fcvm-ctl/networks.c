/* Making, showing and removing named networks. */
#include <stdio.h>
#include <string.h>

#include "cli/output.h"
#include "cli/report.h"
#include "commands.h"
#include "core/io.h"
#include "spec/parsers.h"
#include "store/netdir.h"
#include "text/format.h"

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

static int list(char **operands, struct fcvm_error *err)
{
	static const char *const headings[] = {
		"NAME", "CREATED", "SUBNET", "INTERNAL", "VMS", NULL
	};
	FCVM_AUTO_JSON cJSON *records = cJSON_CreateArray();
	FCVM_AUTO_JSON cJSON *vms = NULL;
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	const struct fcvm_store *store;

	int r = open_store(&store, err);
	if (r < 0)
		return r;
	fcvm_vmdir_sweep(store);
	r = fcvm_vmdir_list(store, &vms, err);
	if (r < 0)
		return r;
	if (!*operands)
		fcvm_list_dir(store->fd, FCVM_STORE_NETWORKS, &names);
	for (char **name = names.count > 0 ? names.items : operands; *name; name++) {
		FCVM_AUTO_NETDIR struct fcvm_netdir network = FCVM_NETDIR_INIT;

		r = fcvm_netdir_open(store, *name, &network, err);
		if (r == 0)
			fcvm_json_append(records, fcvm_netdir_describe(&network, vms));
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
