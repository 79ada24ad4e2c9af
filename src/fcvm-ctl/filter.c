#include "filter.h"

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
	{ "name", cli_filter_matches, "name" },
	{ "label", cli_filter_label, "config.labels" },
	{ "status", cli_filter_equals, "status" },
	{ "health", cli_filter_equals, "health_status" },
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
