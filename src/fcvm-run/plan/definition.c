#include "definition.h"

#include <fcntl.h>

#include "store/definition.h"

/* The settings that name this host's files and programs. A stranger's must never be followed. */
#define HOST "host"

static cJSON *describe_words(const struct fcvm_list *words, size_t start, size_t end)
{
	if (start == end)
		return cJSON_CreateNull();
	return cJSON_CreateStringArray((const char *const *)words->items + start,
				       (int)(end - start));
}

static cJSON *describe_container(const struct origin *origin, const struct workload *workload)
{
	const struct fcvm_process *process = &workload->process;
	const cJSON *images = fcvm_image_defaults(&origin->image);
	cJSON *own = cJSON_IsObject(images) ? cJSON_Duplicate(images, true) : cJSON_CreateObject();

	fcvm_json_set(own, "Entrypoint",
		      describe_words(&process->argv, 0, workload->entrypoint_length));
	fcvm_json_set(
		own, "Cmd",
		describe_words(&process->argv, workload->entrypoint_length, process->argv.count));
	fcvm_json_set_strings(own, "Env", &process->env);
	fcvm_json_set_text(own, "User", process->user ?: "");
	fcvm_json_set_text(own, "WorkingDir", process->directory ?: "");
	return own;
}

static void set_path(cJSON *host, const char *key, const char *path)
{
	FCVM_AUTO_FREE char *absolute = path ? realpath(path, NULL) : NULL;

	fcvm_json_set_text(host, key, absolute ?: path);
}

cJSON *definition_make(const struct fcvm_spec *spec, const struct origin *origin,
		       const struct workload *workload)
{
	const struct fcvm_machine_spec *machine = &spec->machine;
	cJSON *definition = fcvm_record_new(FCVM_DEFINITION_FORMAT);
	cJSON *host = cJSON_AddObjectToObject(definition, HOST);

	fcvm_json_set(cJSON_AddObjectToObject(definition, "oci"), "config",
		      describe_container(origin, workload));
	fcvm_json_set_text(host, "vmm", machine->vmm);
	fcvm_json_set_text(host, "accelerator", machine->accelerator);
	set_path(host, "kernel", machine->kernel);
	set_path(host, "initrd", machine->initrd);
	fcvm_json_set_text(host, "append", machine->kernel_arguments);
	return definition;
}

static const char *text_or_null(const cJSON *object, const char *key)
{
	return cJSON_GetStringValue(fcvm_json_get(object, key));
}

int definition_apply(const struct origin *origin, struct fcvm_machine_spec *spec,
		     struct fcvm_machine *ret_earlier, struct fcvm_error *err)
{
	const cJSON *host =
		origin_is_imported(origin) ? NULL : fcvm_json_get(origin->image.record, HOST);

	int r = fcvm_machine_from_json(origin_config(origin), ret_earlier, err);
	if (r < 0)
		return r;
	spec->vcpus = ret_earlier->vcpus;
	spec->memory_mib = ret_earlier->memory_mib;
	spec->has_huge_pages = ret_earlier->has_huge_pages;
	spec->has_balloon = ret_earlier->has_balloon;
	spec->has_base = ret_earlier->has_base;
	spec->is_bare = ret_earlier->is_bare;
	spec->vmm = spec->vmm ?: text_or_null(host, "vmm");
	spec->accelerator = text_or_null(host, "accelerator");
	spec->kernel = text_or_null(host, "kernel");
	spec->initrd = text_or_null(host, "initrd");
	spec->kernel_arguments = text_or_null(host, "append");
	if (spec->is_bare && !spec->kernel)
		return fcvm_fail(
			err, -ENOENT,
			"it is from `fcvm boot`, and its kernel is not known on this host");
	return 0;
}

static int store_without_host(int from_dirfd, int dirfd, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *definition = NULL;

	int r = fcvm_record_load(from_dirfd, FCVM_DEFINITION, FCVM_DEFINITION_FORMAT, &definition,
				 err);
	if (r < 0)
		return r;
	/* JSON can have a key twice. */
	while (fcvm_json_get(definition, HOST))
		cJSON_DeleteItemFromObjectCaseSensitive(definition, HOST);
	return fcvm_record_save(dirfd, FCVM_DEFINITION, definition, false, err);
}

int definition_store(const cJSON *definition, const struct origin *origin, int dirfd,
		     struct fcvm_error *err)
{
	const struct fcvm_snapshot *source = origin_cloned(origin);

	if (definition)
		return fcvm_record_save(dirfd, FCVM_DEFINITION, definition, false, err);
	if (!fcvm_json_flag(source->record, "has_definition"))
		return 0;
	if (origin_is_imported(origin))
		return store_without_host(source->fd, dirfd, err);
	return linkat(source->fd, FCVM_DEFINITION, dirfd, FCVM_DEFINITION, 0) < 0
		       ? fcvm_fail_errno(err, "link to its definition")
		       : 0;
}
