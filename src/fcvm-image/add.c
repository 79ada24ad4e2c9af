/* The commands that add images to the store. */
#include <stdio.h>

#include "build.h"
#include "changes.h"
#include "commands.h"
#include "confinement.h"
#include "load.h"
#include "spec/parsers.h"

static bool prints_ids;
static const char *only, *import_name, *import_user, *import_directory, *import_message;
static struct fcvm_list import_entrypoint, import_cmd, import_env, import_changes;

static void print_id(const struct digest *id, const struct fcvm_list *names)
{
	(void)names;
	printf(FCVM_DIGEST_PREFIX "%s\n", id->digits);
}

static void print_loaded(const struct digest *id, const struct fcvm_list *names)
{
	if (names->count == 0)
		printf("Loaded image ID: " FCVM_DIGEST_PREFIX "%s\n", id->digits);
	for (size_t i = 0; i < names->count; i++)
		printf("Loaded image: %s\n", fcvm_reference_familiar(names->items[i]));
}

static int load(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	const struct load request = { &store, only, only || prints_ids ? print_id : print_loaded };
	const char *path = operands[0] ?: "-";

	int r = open_store(&store, err) ?: confine_for_archive(&store, path, err);

	return r < 0 ? r : load_images(&request, path, err);
}

static const struct fcvm_option load_options[] = {
	{ "only", "NAME", "load just this image (\"\": the only one), unnamed; print its id",
	  fcvm_as_text, &only },
	{ "ids", NULL, "print the images' ids, and not their names", fcvm_as_flag, &prints_ids },
	{ 0 },
};

const struct cli_command load_command = {
	"load", "[FILE]", "Add the images in an OCI or Docker archive.", load_options, 0, 1, load,
};

static cJSON *describe_import(void)
{
	cJSON *members = cJSON_CreateObject();
	cJSON *defaults = cJSON_AddObjectToObject(members, "config");

	fcvm_json_set_strings(defaults, "Entrypoint", &import_entrypoint);
	fcvm_json_set_strings(defaults, "Cmd", &import_cmd);
	fcvm_json_set_strings(defaults, "Env", &import_env);
	fcvm_json_set_text(defaults, "User", import_user ?: "");
	fcvm_json_set_text(defaults, "WorkingDir", import_directory ?: "");
	if (import_message) {
		cJSON *step = cJSON_CreateObject();

		fcvm_json_set_text(step, "comment", import_message);
		fcvm_json_append(cJSON_AddArrayToObject(members, "history"), step);
	}
	return members;
}

static int import(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	FCVM_AUTO_JSON cJSON *members = describe_import();
	AUTO_BLOB struct blob root = BLOB_INIT;
	struct fcvm_reference reference;
	struct digest id;

	int r = import_name ? fcvm_reference_parse(import_name, &reference, err) : 0;

	for (size_t i = 0; i < import_changes.count && r == 0; i++)
		if ((r = change_apply(import_changes.items[i], fcvm_json_get(members, "config"),
				      err)) < 0)
			return fcvm_fail_within(err, r, "--change");
	if (r == 0)
		r = open_store(&store, err) ?: blob_open(operands[0], &root, err);
	if (r == 0)
		r = confine_for_archive(&store, NULL, err);
	if (r < 0)
		return r;
	if (import_name)
		fcvm_list_add(&names, reference.name);
	r = build_image_from_root(&store, &root, members, NULL, &names, &id, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "%s", blob_title(operands[0]));
	print_id(&id, &names);
	return 0;
}

static const struct fcvm_option import_options[] = {
	{ "name", "IMAGE", "the image's name", fcvm_as_text, &import_name },
	{ "entrypoint", "WORD", "add a word to its entrypoint", fcvm_as_item, &import_entrypoint },
	{ "cmd", "WORD", "add a word to its command", fcvm_as_item, &import_cmd },
	{ "env", "NAME=VALUE", "set a variable in it", fcvm_as_variable, &import_env },
	{ "user", "USER[:GROUP]", "its user", fcvm_as_text, &import_user },
	{ "workdir", "DIR", "its working directory", fcvm_as_text, &import_directory },
	{ "change", "INSTRUCTION", "then apply this line of a Dockerfile", fcvm_as_item,
	  &import_changes },
	{ "message", "TEXT", "a comment for its history", fcvm_as_text, &import_message },
	{ 0 },
};

const struct cli_command import_command = {
	"import", "FILE", "Make an image from a tar of a root file system.", import_options, 1,
	1,	  import,
};
