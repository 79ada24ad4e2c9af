#include "store/definition.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "core/clock.h"
#include "core/io.h"

static cJSON *piece_together(const struct fcvm_store *store, const cJSON *config,
			     struct fcvm_error *ret_warning)
{
	FCVM_AUTO_IMAGE struct fcvm_image image = FCVM_IMAGE_INIT;
	cJSON *definition = fcvm_record_new(FCVM_DEFINITION_FORMAT);
	cJSON *oci = cJSON_AddObjectToObject(definition, "oci");
	struct fcvm_error ignored;

	fcvm_image_open(store, fcvm_json_text(config, "image_id"), &image, &ignored);
	cJSON *defaults =
		cJSON_Duplicate(fcvm_image_defaults(&image), true) ?: cJSON_CreateObject();

	fcvm_json_set(defaults, "Entrypoint", cJSON_CreateNull());
	fcvm_json_set(defaults, "Cmd", cJSON_Duplicate(fcvm_json_get(config, "command"), true));
	fcvm_json_set_text(defaults, "User", fcvm_json_text(config, "user"));
	fcvm_json_set_text(defaults, "WorkingDir", fcvm_json_text(config, "workdir"));
	fcvm_json_set(oci, "config", defaults);
	fcvm_error_set(ret_warning, "it comes from fcvm 0.2, which kept no variables, so it has %s",
		       image.record ? "only its image's" : "none");
	return definition;
}

int fcvm_definition_open(const struct fcvm_store *store, int dirfd, const cJSON *config,
			 struct fcvm_image *image, struct fcvm_error *ret_warning,
			 struct fcvm_error *err)
{
	ret_warning->message[0] = '\0';
	if (faccessat(dirfd, FCVM_IMAGE_DISK, F_OK, 0) < 0)
		return fcvm_fail(err, -ENOENT,
				 "it has no disk, since fcvm 0.2 kept none; run its image anew");
	image->fd = fcvm_open_dir(dirfd, ".");
	if (image->fd < 0)
		return fcvm_fail_code(err, image->fd, "open its directory");
	snprintf(image->id, sizeof(image->id), "%s", fcvm_json_text(config, "image_id"));

	int r = fcvm_record_load(dirfd, FCVM_DEFINITION, FCVM_DEFINITION_FORMAT, &image->record,
				 err);
	if (r == -ENOENT)
		image->record = piece_together(store, config, ret_warning);
	return r == -ENOENT ? 0 : r;
}

/* As Docker spells it. */
static void set_test(const cJSON *config, cJSON *check)
{
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	FCVM_AUTO_LIST struct fcvm_list test = { 0 };

	fcvm_json_strings(config, "health_command", &argv);
	if (argv.count == 3 && strcmp(argv.items[0], "/bin/sh") == 0 &&
	    strcmp(argv.items[1], "-c") == 0) {
		fcvm_list_add(&test, "CMD-SHELL");
		fcvm_list_add(&test, argv.items[2]);
	} else {
		fcvm_list_add(&test, argv.count > 0 ? "CMD" : "NONE");
		fcvm_list_extend(&test, &argv);
	}
	fcvm_json_set_strings(check, "Test", &test);
}

void fcvm_definition_merge_health_check(const cJSON *config, cJSON *defaults)
{
	static const struct {
		const char *ours, *theirs;
		int64_t unit;
	} numbers[] = {
		{ "health_interval_ms", "Interval", FCVM_NS_PER_MS },
		{ "health_timeout_ms", "Timeout", FCVM_NS_PER_MS },
		{ "health_start_period_ms", "StartPeriod", FCVM_NS_PER_MS },
		{ "health_start_interval_ms", "StartInterval", FCVM_NS_PER_MS },
		{ "health_retries", "Retries", 1 },
	};
	cJSON *check = fcvm_json_get(defaults, "Healthcheck");

	if (*fcvm_json_text(config, "health_cmd") || fcvm_json_flag(config, "no_healthcheck")) {
		if (!cJSON_IsObject(check)) {
			fcvm_json_set(defaults, "Healthcheck", cJSON_CreateObject());
			check = fcvm_json_get(defaults, "Healthcheck");
		}
		set_test(config, check);
	}
	for (size_t i = 0; i < FCVM_COUNT(numbers) && cJSON_IsObject(check); i++) {
		int64_t value = fcvm_json_number(config, numbers[i].ours);

		if (value > 0 && value <= INT64_MAX / numbers[i].unit)
			fcvm_json_set_number(check, numbers[i].theirs, value * numbers[i].unit);
	}
}
