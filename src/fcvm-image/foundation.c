#include "foundation.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "ancestry.h"
#include "cli/report.h"
#include "fetcher.h"
#include "text/parse.h"
#include "upload.h"

/* Docker runs no image with many more. */
#define MAX_STACKED_LAYERS 120

struct search {
	const struct fcvm_store *store;
	const struct fcvm_image *image;
	struct registry *registry;
	CURL *curl;
};

static void list_neighbours(const struct search *search, const struct origin *origin,
			    struct fcvm_list *repositories)
{
	for (size_t i = 0; i < origin->repositories.count; i++) {
		const char *rest = fcvm_after_prefix(origin->repositories.items[i],
						     search->registry->source.reference.registry);

		if (rest && *rest == '/')
			fcvm_list_add(repositories, rest + 1);
	}
}

/* Returns 1 if the repository now has them all. The top one is the likeliest to be missing. */
static int gather_layers(const struct search *search, const struct origin *origin,
			 struct fcvm_error *err)
{
	const cJSON *layers = fcvm_json_get(origin->manifest, "layers");
	FCVM_AUTO_LIST struct fcvm_list neighbours = { 0 };
	struct upload upload = { .other_repositories = &neighbours };
	int r = 1;

	list_neighbours(search, origin, &neighbours);
	for (int i = cJSON_GetArraySize(layers) - 1; i >= 0 && r == 1; i--) {
		if (descriptor_parse(cJSON_GetArrayItem(layers, i), &upload.descriptor, err) < 0)
			return 0;
		r = upload_find_blob(search->registry, search->curl, &upload, err);
	}
	return r;
}

static int check_layer(const struct search *search, const struct origin *origin, size_t index,
		       struct fcvm_error *err)
{
	const cJSON *layer =
		cJSON_GetArrayItem(fcvm_json_get(origin->manifest, "layers"), (int)index);
	AUTO_BLOB struct blob blob = BLOB_INIT;
	struct fetcher *fetcher = NULL;
	struct digest expected, actual;

	if (!fcvm_list_has(&origin->unchecked, fcvm_json_text(layer, "digest")))
		return 0;
	FCVM_AUTO_JSON cJSON *only = array_of(cJSON_Duplicate(layer, true));
	int r = config_diff_id(origin->config, index, &expected, err)
			?: fetcher_start(search->store, search->registry, only, 0, false, &fetcher,
					 err);

	if (r == 0)
		r = fetcher_take(fetcher, 0, &blob, err);
	fetcher_free(fetcher);
	if (r == 0)
		r = blob_digest_expanded(&blob, &actual, err)
			    ?: digest_check(&expected, actual, err);
	return r;
}

/* A layer that a pull skipped may be anything, and must not go out under the user's name unread. */
static int check_layers(const struct search *search, struct origin *origin, struct fcvm_error *err)
{
	size_t count = (size_t)cJSON_GetArraySize(config_diff_ids(origin->config));

	for (size_t i = 0; i < count; i++) {
		int r = check_layer(search, origin, i, err);

		if (r == -EBADMSG || r == -EFBIG) {
			cli_log("not building on layer %zu: %s", i + 1, err->message);
			return 0;
		}
		if (r < 0)
			return r;
	}
	fcvm_list_free(&origin->unchecked);
	return 1;
}

/* Returns 1 if it is the one. */
static int try_image(const struct search *search, const char *id, struct foundation *foundation,
		     struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int directory =
		fcvm_store_open_object(search->store, FCVM_STORE_IMAGES, id);
	FCVM_AUTO_CLOSE int disk = openat(directory, FCVM_IMAGE_DISK, O_RDONLY | O_CLOEXEC);
	AUTO_ORIGINS struct origins origins = { 0 };
	bool is_whole = strcmp(id, search->image->id) == 0;

	origins_load(search->store, id, &origins);
	for (size_t i = 0; i < origins.count && disk >= 0; i++) {
		struct origin *origin = &origins.items[i];

		if (!is_whole &&
		    cJSON_GetArraySize(config_diff_ids(origin->config)) >= MAX_STACKED_LAYERS)
			continue;
		int r = gather_layers(search, origin, err);
		if (r > 0)
			r = check_layers(search, origin, err);
		if (r < 0)
			return r;
		if (r == 0)
			continue;
		*foundation = (struct foundation){ .disk = fcvm_take_fd(&disk), .origin = *origin };
		*origin = (struct origin){ 0 };
		snprintf(foundation->id, sizeof(foundation->id), "%s", id);
		return 1;
	}
	return 0;
}

int foundation_find(const struct fcvm_store *store, const struct fcvm_image *image,
		    struct registry *registry, CURL *curl, struct foundation *foundation,
		    struct fcvm_error *err)
{
	const struct search search = { store, image, registry, curl };
	FCVM_AUTO_LIST struct fcvm_list ids = { 0 };
	int r = 0;

	ancestry_list(store, image, &ids);
	for (size_t i = 0; i < ids.count && r == 0; i++)
		r = try_image(&search, ids.items[i], foundation, err);
	return MIN(r, 0);
}

void foundation_free(struct foundation *foundation)
{
	fcvm_close(&foundation->disk);
	origin_free(&foundation->origin);
}
