/* The commands that show, name and remove images. */
#include <stdio.h>
#include <string.h>

#include "cli/output.h"
#include "cli/prune.h"
#include "commands.h"
#include "store/cache.h"
#include "store/image.h"
#include "store/vmdir.h"
#include "text/format.h"

static bool quiet, as_json;
static struct fcvm_prune_order order = { .images = true };
static const char *tag_source;

static void add_row(const cJSON *image, const char *name, struct fcvm_list *cells)
{
	const char *colon = strchr(name, '@') ? NULL : strrchr(name, ':');

	fcvm_list_add_bytes(cells, name, colon ? (size_t)(colon - name) : strcspn(name, "@"));
	fcvm_list_add(cells, colon ? colon + 1 : "<none>");
	fcvm_list_add_bytes(cells, fcvm_json_text(image, "id"), FCVM_SHORT_ID_LENGTH);
	fcvm_list_add(cells, fcvm_format_age(fcvm_json_text(image, "created_at")).text);
	fcvm_list_add(cells,
		      fcvm_format_size((uint64_t)fcvm_json_number(image, "size_bytes")).text);
}

/* A row for each tag, or else just one. */
static void add_rows(const cJSON *image, struct fcvm_list *cells)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	size_t cells_before = cells->count;

	fcvm_json_strings(image, "names", &names);
	for (size_t i = 0; i < names.count; i++)
		if (!strchr(names.items[i], '@'))
			add_row(image, fcvm_reference_familiar(names.items[i]), cells);
	if (cells->count == cells_before)
		add_row(image, names.count > 0 ? fcvm_reference_familiar(names.items[0]) : "<none>",
			cells);
}

static int list(char **operands, struct fcvm_error *err)
{
	static const char *const headings[] = { "REPOSITORY", "TAG",  "IMAGE ID",
						"CREATED",    "SIZE", NULL };
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_JSON cJSON *images = NULL;
	const cJSON *image;

	(void)operands;
	int r = open_store(&store, err) ?: fcvm_image_list(&store, &images, err);
	if (r < 0)
		return r;
	if (as_json)
		return cli_print_json(images, err);
	if (!quiet)
		return cli_print_table(headings, images, add_rows, err);
	cJSON_ArrayForEach(image, images)
		printf("%.*s\n", FCVM_SHORT_ID_LENGTH, fcvm_json_text(image, "id"));
	return 0;
}

static int remove_one(const char *wanted, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_LIST struct fcvm_list untagged = { 0 };
	char deleted[FCVM_DIGEST_LENGTH + 1] = "";

	int r = open_store(&store, err)
			?: fcvm_image_remove(&store, wanted, &untagged, deleted, err);
	if (r < 0)
		return r;
	for (size_t i = 0; i < untagged.count; i++)
		printf("Untagged: %s\n", fcvm_reference_familiar(untagged.items[i]));
	if (deleted[0]) {
		fcvm_cache_forget_image(&store, deleted);
		printf("Deleted: " FCVM_DIGEST_PREFIX "%s\n", deleted);
	}
	return 0;
}

static int tag(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_IMAGE struct fcvm_image image = FCVM_IMAGE_INIT;
	struct fcvm_reference reference;

	int r = fcvm_reference_parse_new(operands[1], &reference, err);
	if (r == 0)
		r = open_store(&store, err) ?: fcvm_image_open(&store, operands[0], &image, err);
	if (r < 0)
		return r;
	return fcvm_image_tag(&store, image.id, reference.name, tag_source ?: "", err);
}

static int prune(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_INVENTORY struct fcvm_inventory chosen = { 0 };

	(void)operands;
	int r = open_store(&store, err) ?: fcvm_inventory_take(&store, &chosen, err);
	if (r < 0)
		return r;
	fcvm_fates_decide(&chosen, &order);
	return cli_prune(&store, &order, &chosen, err);
}

static const struct fcvm_option prune_options[] = {
	{ "all", NULL, "those with tags too, but for the built-in one", fcvm_as_flag,
	  &order.tagged_images },
	{ "cache", NULL, "the cached snapshots that no VM uses, too", fcvm_as_flag, &order.cache },
	{ 0 },
};

static const struct fcvm_option tag_options[] = {
	{ "source", "ENGINE:ID", "the image in Podman or Docker that it is a copy of", fcvm_as_text,
	  &tag_source },
	{ 0 },
};

static const struct fcvm_option list_options[] = {
	{ "quiet", NULL, "print only their ids", fcvm_as_flag, &quiet },
	{ "json", NULL, "print an array of their records", fcvm_as_flag, &as_json },
	{ 0 },
};

const struct cli_command list_command = { "list", "", "List images.", list_options, 0, 0, list };
const struct cli_command remove_command = {
	"remove",
	"IMAGE...",
	"Remove images. VMs and snapshots keep what they use.",
	.each = remove_one,
};
const struct cli_command tag_command = {
	"tag", "IMAGE NAME", "Give an image another name.", tag_options, 2, 2, tag
};
const struct cli_command prune_command = {
	"prune", "",	"Remove images that have no tag and no VM or snapshot.", prune_options, 0,
	0,	 prune,
};
