#include "build.h"

#include <fcntl.h>
#include <string.h>

#include "ancestry.h"
#include "base_disk.h"
#include "cli/report.h"
#include "core/io.h"
#include "filesystem.h"
#include "manifest.h"

struct build {
	struct fcvm_stage stage;
	struct layer_target target;
	const char *parent_id; /* for a commit */
};

#define BUILD_INIT                                                                                 \
	{                                                                                          \
		FCVM_STAGE_INIT, .target.disk = -1                                                 \
	}

static void end_build(struct build *build)
{
	tree_free(&build->target.tree);
	fcvm_close(&build->target.disk);
	fcvm_stage_end(&build->stage);
}

static int begin_build(const struct fcvm_store *store, struct build *build, struct fcvm_error *err)
{
	int r = tree_init(&build->target.tree, err) ?: fcvm_stage_begin(store, &build->stage, err);
	if (r < 0)
		return r;
	r = build->target.disk = fcvm_create_file(build->stage.fd, FCVM_IMAGE_DISK);
	return r < 0 ? fcvm_fail_code(err, r, "write to the store") : 0;
}

static int commit_build(struct build *build, const struct digest *id, const cJSON *config,
			const struct fcvm_list *names, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *members = cJSON_CreateObject();

	if (!members)
		return fcvm_fail_memory(err);
	fcvm_json_set(members, "oci", cJSON_Duplicate(config, true));
	fcvm_json_set_flag(members, "diff_ids_checked", true);
	if (build->parent_id)
		fcvm_json_set(members, "ancestors",
			      ancestry_describe_child(build->stage.store, build->parent_id));
	int r = filesystem_write(&build->target, err);

	/* Flushed here, so that the store is not locked while a large disk is written. */
	if (r == 0 && fsync(build->target.disk) < 0)
		r = fcvm_fail_errno(err, "write to the store");
	return r < 0 ? r
		     : fcvm_image_commit(build->stage.store, &build->stage, id->digits, members,
					 names, err);
}

static int add_layer(struct build *build, const cJSON *config, const struct layer_source *layers,
		     size_t index, struct fcvm_error *err)
{
	AUTO_BLOB struct blob blob = BLOB_INIT;
	struct digest expected, actual;

	int r = config_diff_id(config, index, &expected, err)
			?: layers->open(layers->context, index, &blob, err);
	if (r < 0)
		return r;
	r = layer_apply(&build->target, &blob, &actual, err)
		    ?: digest_check(&expected, actual, err);
	return r < 0 ? fcvm_fail_within(err, r, "layer %zu", index + 1) : 0;
}

/* Returns the number of its layers. */
static int begin_on_base(const struct fcvm_store *store, const char *id, struct build *build,
			 struct fcvm_error *err)
{
	FCVM_AUTO_IMAGE struct fcvm_image base = FCVM_IMAGE_INIT;

	int r = fcvm_image_open_by_id(store, id, &base, err) ?: begin_build(store, build, err);
	if (r < 0)
		return r;
	FCVM_AUTO_CLOSE int disk = openat(base.fd, FCVM_IMAGE_DISK, O_RDONLY | O_CLOEXEC);

	if (disk < 0)
		return fcvm_fail_errno(err, "open its disk");
	return base_disk_apply(&build->target, disk, err)
		       ?: cJSON_GetArraySize(config_diff_ids(fcvm_json_get(base.record, "oci")));
}

/* Returns the number of layers that the build has already. A base may be damaged or gone by now. */
static int begin_on_best_base(const struct fcvm_store *store, const cJSON *config,
			      struct build *build, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list bases = { 0 };

	ancestry_find_bases(store, config, &bases);
	for (size_t i = 0; i < bases.count; i++) {
		int r = begin_on_base(store, bases.items[i], build, err);

		if (r >= 0 || r == -ENOSPC || r == -EDQUOT)
			return r;
		cli_log("not building on image %.12s: %s", bases.items[i], err->message);
		end_build(build);
		*build = (struct build)BUILD_INIT;
	}
	return begin_build(store, build, err);
}

int build_image(const struct fcvm_store *store, const struct fcvm_buffer *config_text,
		const struct layer_source *layers, const struct fcvm_list *names,
		struct digest *ret_id, struct fcvm_error *err)
{
	FCVM_CLEANUP(end_build) struct build build = BUILD_INIT;
	FCVM_AUTO_JSON cJSON *config = NULL;

	*ret_id = digest_of(config_text->data, config_text->length);
	int r = document_parse(config_text, &config, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "its configuration");
	r = config_check(config, layers->count, err);
	if (r < 0)
		return r;
	if (fcvm_image_exists(store, ret_id->digits))
		return fcvm_image_commit(store, NULL, ret_id->digits, NULL, names, err);

	r = layers->are_remote ? begin_on_best_base(store, config, &build, err)
			       : begin_build(store, &build, err);
	for (size_t i = (size_t)MAX(r, 0); i < layers->count && r >= 0; i++)
		r = add_layer(&build, config, layers, i, err);
	return r < 0 ? r : commit_build(&build, ret_id, config, names, err);
}

/* It adds no date, so that the same root always gives the same id. */
static cJSON *config_for_root(const struct digest *diff_id, const cJSON *members)
{
	FCVM_AUTO_LIST struct fcvm_list diff_ids = { 0 };
	cJSON *config = cJSON_CreateObject();
	cJSON *rootfs = cJSON_AddObjectToObject(config, "rootfs");

	fcvm_list_printf(&diff_ids, FCVM_DIGEST_PREFIX "%s", diff_id->digits);
	fcvm_json_set_text(rootfs, "type", "layers");
	fcvm_json_set_strings(rootfs, "diff_ids", &diff_ids);
	fcvm_json_set_text(config, "architecture", OWN_ARCHITECTURE);
	fcvm_json_set_text(config, "os", "linux");
	for (const cJSON *member = members->child; member; member = member->next)
		fcvm_json_set(config, member->string, cJSON_Duplicate(member, true));
	return config;
}

int build_image_from_root(const struct fcvm_store *store, const struct blob *root,
			  const cJSON *members, const char *parent_id,
			  const struct fcvm_list *names, struct digest *ret_id,
			  struct fcvm_error *err)
{
	FCVM_CLEANUP(end_build) struct build build = BUILD_INIT;
	struct digest diff_id;

	build.parent_id = parent_id;
	build.target.needs_end_marker = true;
	int r = begin_build(store, &build, err) ?: layer_apply(&build.target, root, &diff_id, err);
	if (r < 0)
		return r;
	if (build.target.tree.entries_made == 0)
		return fcvm_fail(err, -ENODATA, "it has no files");
	FCVM_AUTO_JSON cJSON *config = config_for_root(&diff_id, members);
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(config);

	if (!text)
		return fcvm_fail_memory(err);
	*ret_id = digest_of(text, strlen(text));
	return commit_build(&build, ret_id, config, names, err);
}
