#include "store/definition.h"

#include <fcntl.h>
#include <stdio.h>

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
