/* The commands that name and remove images. */
#include <stdio.h>
#include <string.h>

#include "cli/prune.h"
#include "commands.h"
#include "store/cache.h"
#include "store/image.h"

static struct fcvm_prune_order order = { .images = true };
static const char *tag_source;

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

static int as_filter(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	if (strcmp(value, "dangling=true") != 0 && strcmp(value, "dangling=false") != 0)
		return fcvm_prune_filter_add(option->target, value, err);
	order.tagged_images = strcmp(value, "dangling=false") == 0;
	return 0;
}

static const struct fcvm_option prune_options[] = {
	{ "filter", "KEY=VALUE", "only those that pass", as_filter, &order.filter },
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
