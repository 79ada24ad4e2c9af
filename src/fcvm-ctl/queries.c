/* Answers for scripts, which parse no JSON. */
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "confine/cgroup_parent.h"
#include "store/image.h"
#include "store/snapshot.h"
#include "text/env.h"
#include "vmm/release.h"
#include "vmm/vmm.h"

static bool prints_source;

static int has_image(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list name_and_source = { 0 };
	const struct fcvm_store *store;

	int r = open_store(&store, err);
	if (r < 0)
		return r;
	r = fcvm_image_find_source(store, operands[0], &name_and_source, err);
	if (r == 0 && prints_source && name_and_source.count > 0)
		printf("%s %s\n", name_and_source.items[0], name_and_source.items[1]);
	return r == -ENOENT ? 1 : r;
}

static int print_choice(const struct fcvm_store *store, const char *key, struct fcvm_error *err)
{
	struct fcvm_machine machine = { 0 };

	int r = fcvm_machine_choose(store, NULL, fcvm_getenv("FCVM_VMM"), NULL, &machine, err);
	if (r < 0)
		return r;
	if (strcmp(key, "vmm") == 0)
		puts(fcvm_machine_vmm(&machine));
	else if (strcmp(key, "accelerator") == 0)
		puts(fcvm_machine_accelerator(&machine));
	else if ((r = fcvm_vmm_check_protection(&machine, err)) == 0)
		puts(FCVM_FORK_BY_PROTECTION);
	return r;
}

static int print_confinement(struct fcvm_error *err)
{
	static const char *const names[] = { "seccomp", "landlock", "namespace", "user" };
	int layers = fcvm_confinement_is_wanted() ? fcvm_jail_survey(err) : 0;

	for (size_t i = 0; layers >= 0 && i < FCVM_COUNT(names); i++)
		if (layers >> i & 1)
			puts(names[i]);
	return MIN(layers, 0);
}

static int print_cgroup(struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *parent = NULL;

	int r = fcvm_cgroup_choose_parent(&parent, err);
	if (r == 0)
		puts(parent ?: "none");
	return r;
}

static int print_missing_controllers(struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list missing = { 0 };
	FCVM_AUTO_FREE char *parent = NULL;

	int r = fcvm_cgroup_choose_parent(&parent, err);
	if (parent)
		fcvm_cgroup_list_missing(parent, &missing);
	for (size_t i = 0; i < missing.count; i++)
		puts(missing.items[i]);
	return r;
}

static void print_release(const cJSON *record)
{
	const cJSON *config = fcvm_json_get(record, "config");
	struct fcvm_machine machine;
	struct fcvm_error ignored;

	if (fcvm_machine_from_json(config, &machine, &ignored) == 0)
		printf("%s-%s\n", fcvm_machine_vmm(&machine),
		       fcvm_release_of(machine.version).text);
}

/* A running VM needs its release for its forks. VMs come first, as one may be saved and then end.
 */
static int print_needed_releases(const struct fcvm_store *store, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *vms = NULL;
	FCVM_AUTO_JSON cJSON *snapshots = NULL;
	const cJSON *record;

	int r = fcvm_vmdir_list(store, &vms, err) ?: fcvm_snapshot_list(store, &snapshots, err);

	cJSON_ArrayForEach(record, vms)
		if (fcvm_vm_record_is_active(record) ||
		    fcvm_vm_record_status(record) == FCVM_VM_SUSPENDED)
			print_release(record);
	cJSON_ArrayForEach(record, snapshots)
		print_release(record);
	return r;
}

static int config(char **operands, struct fcvm_error *err)
{
	const char *key = operands[0];
	FCVM_AUTO_FREE char *program = NULL;
	const struct fcvm_store *store;

	int r = open_store(&store, err);
	if (r < 0)
		return r;
	if (strcmp(key, "vmm") == 0 || strcmp(key, "accelerator") == 0 ||
	    strcmp(key, "forkable") == 0)
		return print_choice(store, key, err);
	if (strcmp(key, "confinement") == 0)
		return print_confinement(err);
	if (strcmp(key, "cgroup") == 0)
		return print_cgroup(err);
	if (strcmp(key, "missing-controllers") == 0)
		return print_missing_controllers(err);
	if (strcmp(key, "snapshots") == 0)
		return fcvm_machine_check_page_size(err);
	if (strcmp(key, "needed-releases") == 0)
		return print_needed_releases(store, err);
	if (strcmp(key, "store") != 0)
		r = fcvm_find_vmm(store, key, &program, err);
	if (r == 0)
		puts(program ?: store->path);
	return r;
}

static const struct fcvm_option has_image_options[] = {
	{ "source", NULL, "if it is a copy of an engine's image, print its name and that image",
	  fcvm_as_flag, &prints_source },
	{ 0 },
};

const struct cli_command has_image_command = {
	"has-image",	   "IMAGE", "Exit with 0 if the store has an image, and 1 if not.",
	has_image_options, 1,	    1,
	has_image,
};
const struct cli_command config_command = {
	"config",
	"KEY",
	"Print one fact about the store, the host or a VMM; fcvm-ctl(1) lists the keys.",
	NULL,
	1,
	1,
	config,
};
