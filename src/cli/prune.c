#include "cli/prune.h"

#include <stdio.h>

#include "cli/report.h"
#include "core/io.h"
#include "ops/prune.h"
#include "store/image.h"
#include "store/netdir.h"
#include "store/vmdir.h"
#include "text/format.h"
#include "text/printable.h"

const char *cli_object_noun(const struct fcvm_object *object)
{
	static const char *const nouns[FCVM_OBJECT_KINDS] = {
		[FCVM_OBJECT_IMAGE] = "image",	     [FCVM_OBJECT_VM] = "container",
		[FCVM_OBJECT_SNAPSHOT] = "snapshot", [FCVM_OBJECT_CACHE] = "cache entry",
		[FCVM_OBJECT_VOLUME] = "volume",     [FCVM_OBJECT_OTHER] = "other",
	};

	return nouns[object->kind];
}

struct cli_object_title cli_object_title(const struct fcvm_object *object)
{
	const char *name =
		cJSON_GetStringValue(cJSON_GetArrayItem(fcvm_json_get(object->record, "names"), 0));
	struct cli_object_title title;

	if (object->kind == FCVM_OBJECT_IMAGE && name)
		snprintf(title.text, sizeof(title.text), "%s", fcvm_reference_familiar(name));
	else if (object->kind == FCVM_OBJECT_IMAGE || object->kind == FCVM_OBJECT_CACHE)
		snprintf(title.text, sizeof(title.text), "%.*s", FCVM_SHORT_ID_LENGTH,
			 object->name);
	else
		snprintf(title.text, sizeof(title.text), "%s", object->name);
	fcvm_make_printable(title.text);
	return title;
}

static void print_deleted_image(const struct fcvm_object *image)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	fcvm_json_strings(image->record, "names", &names);
	for (size_t i = 0; i < names.count; i++)
		printf("Untagged: %s\n", fcvm_reference_familiar(names.items[i]));
	printf("Deleted: " FCVM_DIGEST_PREFIX "%s\n", image->name);
}

static void report(const struct fcvm_object *object, int result, const struct fcvm_error *err)
{
	const char *noun = cli_object_noun(object);
	struct cli_object_title title = cli_object_title(object);

	if (result == -EBUSY)
		printf("Kept %s %s, which has been used meanwhile\n", noun, title.text);
	else if (result < 0)
		cli_report("%s %s: %s", noun, title.text, err->message);
	else if (object->kind == FCVM_OBJECT_IMAGE)
		print_deleted_image(object);
	else
		printf("Deleted %s: %s\n", noun, title.text);
}

static void print_spared(const struct fcvm_inventory *chosen)
{
	static const char *const reasons[] = {
		[FCVM_FATE_IS_NAMED] = "which is named; `fcvm volume prune -a` removes it",
		[FCVM_FATE_HOLDS_VOLUMES] = "which has volumes of its own; --volumes removes it",
		[FCVM_FATE_STARTS_ON_BOOT] = "which is to start at boot; `fcvm rm` removes it",
	};

	for (size_t i = 0; i < chosen->count; i++) {
		const struct fcvm_object *object = &chosen->items[i];

		if (reasons[object->fate])
			printf("Kept %s %s, %s\n", cli_object_noun(object),
			       cli_object_title(object).text, reasons[object->fate]);
	}
}

int cli_prune_networks(const struct fcvm_store *store, const struct fcvm_prune_filter *filter)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	int status = 0;

	fcvm_list_dir(store->fd, FCVM_STORE_NETWORKS, &names);
	for (size_t i = 0; i < names.count; i++) {
		FCVM_AUTO_NETDIR struct fcvm_netdir network = FCVM_NETDIR_INIT;
		struct fcvm_error err;

		int r = fcvm_netdir_open(store, names.items[i], &network, &err);
		if (r == 0 &&
		    !fcvm_prune_filter_passes(filter, fcvm_json_text(network.record, "created_at"),
					      fcvm_json_get(network.record, "labels")))
			continue;
		r = r ?: fcvm_netdir_discard(store, network.name, &err);
		if (r == 0) {
			printf("Deleted network: %s\n", network.name);
		} else if (r != -EBUSY && r != -ENOENT) {
			cli_report("%s", err.message);
			status = FCVM_EXIT_FAILURE;
		}
	}
	return status;
}

int cli_prune(const struct fcvm_store *store, const struct fcvm_prune_order *order,
	      struct fcvm_inventory *chosen, struct fcvm_error *err)
{
	struct fcvm_prune prune = { store, order, report };

	int r = fcvm_prune_carry_out(&prune, chosen, err);
	if (r < 0)
		return r;
	if (order->networks && cli_prune_networks(store, &order->filter) != 0)
		prune.has_failed = true;
	print_spared(chosen);
	printf("Total reclaimed space: %s\n", fcvm_format_size((uint64_t)prune.freed_bytes).text);
	return prune.has_failed ? FCVM_EXIT_FAILURE : 0;
}
