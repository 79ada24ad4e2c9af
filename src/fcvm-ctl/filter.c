#include "filter.h"

#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "ports.h"
#include "store/image.h"
#include "store/restart.h"

/* By name too, since that may lead to another image by now, or to none. */
static int has_ancestor(const char *wanted, const cJSON *config, struct fcvm_error *err)
{
	FCVM_AUTO_IMAGE struct fcvm_image image = FCVM_IMAGE_INIT;
	const char *name = fcvm_json_text(config, "image"),
		   *id = fcvm_json_text(config, "image_id");
	const struct fcvm_store *store;

	if (strcmp(name, wanted) == 0 || fcvm_image_has_id(id, wanted) ||
	    fcvm_reference_matches(name, wanted))
		return true;
	return open_store(&store, err) == 0 && fcvm_image_open(store, wanted, &image, err) == 0 &&
	       strcmp(id, image.id) == 0;
}

/* Docker's names start with a slash, and scripts ask for "^/web$". */
static int has_name(const char *pattern, const cJSON *name, struct fcvm_error *err)
{
	char text[FCVM_MAX_NAME_LENGTH + 2];

	snprintf(text, sizeof(text), "/%s", cJSON_GetStringValue(name) ?: "");
	FCVM_AUTO_JSON cJSON *rooted = cJSON_CreateString(text);

	return cli_filter_matches(pattern, name, err) ?: cli_filter_matches(pattern, rooted, err);
}

/* `words` has ", " between them. */
static int check_word(const char *value, const char *words, struct fcvm_error *err)
{
	for (const char *word = words; *word; word += strspn(word, ", ")) {
		size_t length = strcspn(word, ",");

		if (strlen(value) == length && strncmp(value, word, length) == 0)
			return 0;
		word += length;
	}
	return fcvm_fail(err, -EINVAL, "\"%.100s\" is none of %s", value, words);
}

/* The last two are Docker's, and no VM has them. */
static int has_status(const char *value, const cJSON *status, struct fcvm_error *err)
{
	return check_word(
		       value,
		       "created, starting, pooled, running, paused, restarting, suspended, exited, "
		       "removing, dead",
		       err)
		       ?: cli_filter_equals(value, status, err);
}

static int has_health(const char *value, const cJSON *health, struct fcvm_error *err)
{
	return check_word(value, "starting, healthy, unhealthy, stopped, unknown, none", err)
		       ?: cli_filter_equals(strcmp(value, "none") == 0 ? "unknown" : value, health,
					    err);
}

static int has_exited_with(const char *value, const cJSON *record, struct fcvm_error *err)
{
	int64_t status;

	return fcvm_parse_number(value, 0, 255, &status, err)
		       ?: fcvm_vm_record_status(record) == FCVM_VM_EXITED &&
				  fcvm_json_number(record, "exit_code") == status;
}

static int has_policy(const char *value, const cJSON *record, struct fcvm_error *err)
{
	struct fcvm_restart_policy policy;

	return fcvm_restart_policy_parse(value, &policy, err)
		       ?: fcvm_restart_policy_of(record).kind == policy.kind;
}

static int is_set(const char *value, const cJSON *flag, struct fcvm_error *err)
{
	return cli_filter_agrees(value, cJSON_IsTrue(flag), err);
}

static int is_in_network(const char *value, const cJSON *config, struct fcvm_error *err)
{
	const cJSON *details = fcvm_json_get(config, "network");

	if (!*fcvm_json_text(details, "name"))
		return cli_filter_equals(value, fcvm_json_get(config, "network_mode"), err);
	return strcmp(fcvm_json_text(details, "name"), value) == 0 ||
	       (fcvm_is_hex(value, FCVM_SHORT_ID_LENGTH, SIZE_MAX) &&
		fcvm_after_prefix(fcvm_json_text(details, "id"), value));
}

static int has_mount(const char *value, const cJSON *mounts, struct fcvm_error *err)
{
	const cJSON *mount;

	cJSON_ArrayForEach(mount, mounts)
		if (cli_filter_equals(value, fcvm_json_get(mount, "source"), err) ||
		    cli_filter_equals(value, fcvm_json_get(mount, "target"), err))
			return true;
	return false;
}

/* Compares the time of its making with that of the VM `name`, and returns whether it has `sign`. */
static int is_made(int sign, const char *name, const cJSON *time, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir other = FCVM_VMDIR_INIT;

	int r = open_vm(name, 0, &other, err);
	if (r < 0)
		return r;
	int order = strcmp(cJSON_GetStringValue(time) ?: "",
			   fcvm_json_text(other.record, "created_at"));

	return sign < 0 ? order < 0 : order > 0;
}

static int is_before(const char *name, const cJSON *time, struct fcvm_error *err)
{
	return is_made(-1, name, time, err);
}

static int is_since(const char *name, const cJSON *time, struct fcvm_error *err)
{
	return is_made(1, name, time, err);
}

const struct cli_filter_key vm_filter_keys[] = {
	{ "id", cli_filter_starts, "vm_id" },
	{ "name", has_name, "name" },
	{ "label", cli_filter_label, "config.labels" },
	{ "status", has_status, "status" },
	{ "health", has_health, "health_status" },
	{ "exited", has_exited_with },
	{ "ancestor", has_ancestor, "config" },
	{ "before", is_before, "created_at" },
	{ "since", is_since, "created_at" },
	{ "network", is_in_network, "config" },
	{ "volume", has_mount, "config.mounts" },
	{ "publish", ports_are_published },
	{ "expose", ports_are_exposed },
	{ "restart-policy", has_policy },
	{ "should-start-on-boot", is_set, "should_start_on_boot" },
	{ 0 },
};
