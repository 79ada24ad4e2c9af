/* The prunes that can delete a user's data, and so ask first. */
#include "cli/prune.h"

#include <stdio.h>
#include <strings.h>

#include "commands.h"

static struct fcvm_prune_order order;
static bool forces;

static size_t count_losses(const struct fcvm_inventory *chosen)
{
	size_t count = 0;

	for (size_t i = 0; i < chosen->count; i++)
		count += chosen->items[i].fate == FCVM_FATE_GOES &&
			 (chosen->items[i].kind == FCVM_OBJECT_VM ||
			  chosen->items[i].kind == FCVM_OBJECT_VOLUME);
	return count;
}

static bool user_agrees(const struct fcvm_inventory *chosen)
{
	FCVM_AUTO_FREE char *answer = NULL;
	size_t capacity = 0;

	fputs("This will remove these, with all that they hold:\n", stderr);
	for (size_t i = 0; i < chosen->count; i++)
		if (chosen->items[i].fate == FCVM_FATE_GOES)
			fprintf(stderr, "  %s %s\n", cli_object_noun(&chosen->items[i]),
				cli_object_title(&chosen->items[i]).text);
	fputs("Are you sure you want to continue? [y/N] ", stderr);
	if (getline(&answer, &capacity, stdin) < 0) {
		fputc('\n', stderr);
		return false;
	}
	return strcasecmp(answer, "y\n") == 0 || strcasecmp(answer, "yes\n") == 0;
}

static int prune(struct fcvm_error *err)
{
	FCVM_AUTO_INVENTORY struct fcvm_inventory chosen = { 0 };
	const struct fcvm_store *store;

	int r = open_store(&store, err);
	if (r < 0)
		return r;
	fcvm_vmdir_sweep(store);
	r = fcvm_inventory_take(store, &chosen, err);
	if (r < 0)
		return r;
	fcvm_fates_decide(&chosen, &order);
	size_t losses = forces ? 0 : count_losses(&chosen);

	if (losses > 0 && !(isatty(STDIN_FILENO) && isatty(STDERR_FILENO)))
		return fcvm_fail(
			err, -ENOTTY,
			"this would delete %zu %s%s, and there is no terminal to ask on; add -f",
			losses, order.vms ? "stopped container" : "volume", losses > 1 ? "s" : "");
	if (losses > 0 && !user_agrees(&chosen)) {
		puts("Nothing was removed");
		return 0;
	}
	return cli_prune(store, &order, &chosen, err);
}

static int prune_system(char **operands, struct fcvm_error *err)
{
	(void)operands;
	order.vms = order.images = order.cache = order.networks = true;
	order.volumes = order.vms_with_volumes;
	return prune(err);
}

static int prune_containers(char **operands, struct fcvm_error *err)
{
	(void)operands;
	order.vms = true;
	return prune(err);
}

static int prune_volumes(char **operands, struct fcvm_error *err)
{
	(void)operands;
	order.volumes = true;
	return prune(err);
}

static int prune_networks(char **operands, struct fcvm_error *err)
{
	const struct fcvm_store *store;

	(void)operands;
	return open_store(&store, err) ?: cli_prune_networks(store, &order.filter);
}

static int as_filter(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_prune_filter_add(option->target, value, err);
}

static const struct fcvm_option system_options[] = {
	{ "all", NULL, "unused images with tags too", fcvm_as_flag, &order.tagged_images },
	{ "volumes", NULL, "VMs with volumes of their own too", fcvm_as_flag,
	  &order.vms_with_volumes },
	{ "filter", "KEY=VALUE", "only those that pass", as_filter, &order.filter },
	{ "force", NULL, "do not ask", fcvm_as_flag, &forces },
	{ 0 },
};

static const struct fcvm_option volume_options[] = {
	{ "all", NULL, "named ones too", fcvm_as_flag, &order.named_volumes },
	{ "filter", "KEY=VALUE", "only those that pass", as_filter, &order.filter },
	{ "force", NULL, "do not ask", fcvm_as_flag, &forces },
	{ 0 },
};

const struct cli_command system_prune_command = {
	"system-prune", "", "Remove stopped VMs, and unused networks, images and cache entries.",
	system_options, 0,  0,
	prune_system,
};

/* It has the same options, but for the first. */
const struct cli_command container_prune_command = {
	"container-prune", "", "Remove stopped VMs.", system_options + 1, 0, 0, prune_containers,
};
const struct cli_command volume_prune_command = {
	"volume-prune", "", "Remove volumes that nothing needs.", volume_options, 0, 0,
	prune_volumes,
};

/* A network holds no data, so this never asks. */
const struct cli_command network_prune_command = {
	"network-prune", "", "Remove networks that no VM is in.", volume_options + 1, 0, 0,
	prune_networks,
};
