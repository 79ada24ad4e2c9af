/*
 * The command that writes images as one archive, which is both an OCI layout and what `docker save`
 * writes. The store keeps an image's files and not its layers, so each gets one layer.
 */
#include <archive_entry.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "cli/output_file.h"
#include "cli/task.h"
#include "commands.h"
#include "manifest.h"
#include "root_tar.h"
#include "store/image.h"

#define BLOBS "blobs/sha256/"

/* Each takes a descriptor. */
#define MAX_IMAGES 256

static const char *output_path;

struct saving {
	struct fcvm_image images[MAX_IMAGES];
	int disks[MAX_IMAGES];
	size_t count;
	int out;

	struct archive *tar;
	struct fcvm_list written; /* the digests of the blobs so far */
	cJSON *oci_entries, *docker_entries;
};

static int begin_member(struct archive *tar, const char *path, uint64_t size,
			struct fcvm_error *err)
{
	struct archive_entry *entry = archive_entry_new();

	if (!entry)
		return fcvm_fail_memory(err);
	archive_entry_copy_pathname(entry, path);
	archive_entry_set_mode(entry, S_IFREG | 0644);
	archive_entry_set_size(entry, (la_int64_t)size);
	int status = archive_write_header(tar, entry);

	archive_entry_free(entry);
	return status == ARCHIVE_OK ? 0 : tar_fail(tar, err);
}

static int write_member(struct archive *tar, const char *path, const char *text,
			struct fcvm_error *err)
{
	int r = text ? begin_member(tar, path, strlen(text), err) : fcvm_fail_memory(err);

	return r == 0 && archive_write_data(tar, text, strlen(text)) < 0 ? tar_fail(tar, err) : r;
}

struct blob_path {
	char text[sizeof(BLOBS) + FCVM_DIGEST_LENGTH];
};

static struct blob_path path_of(const struct descriptor *blob)
{
	struct blob_path path;

	snprintf(path.text, sizeof(path.text), BLOBS "%s", blob->digest.digits);
	return path;
}

/* True once for each. */
static bool is_new(struct saving *saving, const struct descriptor *blob)
{
	if (fcvm_list_has(&saving->written, blob->digest.digits))
		return false;
	fcvm_list_add(&saving->written, blob->digest.digits);
	return true;
}

/* Takes `document`. */
static int write_document(struct saving *saving, cJSON *document, struct descriptor *ret,
			  struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(document);

	cJSON_Delete(document);
	if (!text)
		return fcvm_fail_memory(err);
	*ret = (struct descriptor){ digest_of(text, strlen(text)), strlen(text) };
	return is_new(saving, ret) ? write_member(saving->tar, path_of(ret).text, text, err) : 0;
}

struct measure {
	struct sha256_ctx hash;
	uint64_t size;
};

static int measure_chunk(void *object, const uint8_t *bytes, size_t size, uint64_t offset)
{
	struct measure *measure = object;

	(void)offset;
	sha256_update(&measure->hash, size, bytes);
	measure->size += size;
	return 0;
}

static int write_chunk(void *tar, const uint8_t *bytes, size_t size, uint64_t offset)
{
	(void)offset;
	if (archive_write_data(tar, bytes, size) == (la_ssize_t)size)
		return 0;
	return archive_errno(tar) > 0 ? -archive_errno(tar) : -EIO;
}

/* Its name and size go before it, so it is made twice, and needs no room on the disk. */
static int write_layer(struct saving *saving, int disk, struct descriptor *ret,
		       struct fcvm_error *err)
{
	const struct overlay_disks disks = { disk };
	struct measure measure = { 0 };

	sha256_init(&measure.hash);
	int r = root_tar_write(disks, true, &(struct tar_sink){ measure_chunk, &measure }, err);

	*ret = (struct descriptor){ digest_finish(&measure.hash), measure.size };
	if (r < 0 || !is_new(saving, ret))
		return r;
	return begin_member(saving->tar, path_of(ret).text, ret->size, err)
		       ?: root_tar_write(disks, true,
					 &(struct tar_sink){ write_chunk, saving->tar }, err);
}

static cJSON *describe_manifest(const struct descriptor *config, const struct descriptor *layer)
{
	cJSON *manifest = describe_list(OCI_MANIFEST_TYPE, "layers",
					array_of(describe_blob(OCI_LAYER_TYPE, layer)));

	fcvm_json_set(manifest, "config", describe_blob(OCI_CONFIG_TYPE, config));
	return manifest;
}

static void add_oci_entry(struct saving *saving, const char *name,
			  const struct descriptor *manifest)
{
	cJSON *entry = describe_blob(OCI_MANIFEST_TYPE, manifest);
	cJSON *annotations = name ? cJSON_AddObjectToObject(entry, "annotations") : NULL;

	if (annotations) {
		fcvm_json_set_text(annotations, "org.opencontainers.image.ref.name", name);
		fcvm_json_set_text(annotations, "io.containerd.image.name", name);
	}
	fcvm_json_append(saving->oci_entries, entry);
}

static void add_docker_entry(struct saving *saving, const char *name,
			     const struct descriptor *config, const struct descriptor *layer)
{
	cJSON *entry = cJSON_CreateObject();

	fcvm_json_set_text(entry, "Config", path_of(config).text);
	fcvm_json_set(entry, "RepoTags", array_of(name ? cJSON_CreateString(name) : NULL));
	fcvm_json_set(entry, "Layers", array_of(cJSON_CreateString(path_of(layer).text)));
	fcvm_json_append(saving->docker_entries, entry);
}

static int write_image(struct saving *saving, size_t index, struct fcvm_error *err)
{
	const struct fcvm_image *image = &saving->images[index];
	/* A digest in a name is that of a manifest which the archive does not have. */
	const char *name = image->name && !strchr(image->name, '@') ? image->name : NULL;
	struct descriptor layer, config, manifest;

	int r = write_layer(saving, saving->disks[index], &layer, err)
			?: write_document(saving,
					  describe_flat_image(fcvm_json_get(image->record, "oci"),
							      &layer.digest),
					  &config, err);
	if (r == 0)
		r = write_document(saving, describe_manifest(&config, &layer), &manifest, err);
	if (r != 0)
		return r;
	add_oci_entry(saving, name, &manifest);
	add_docker_entry(saving, name, &config, &layer);
	return 0;
}

static int write_indexes(const struct saving *saving, const cJSON *oci_index,
			 struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *for_oci = cJSON_PrintUnformatted(oci_index);
	FCVM_AUTO_FREE char *for_docker = cJSON_PrintUnformatted(saving->docker_entries);

	int r = write_member(saving->tar, "oci-layout", "{\"imageLayoutVersion\":\"1.0.0\"}", err);

	return r ?: write_member(saving->tar, "index.json", for_oci, err)
		 ?: write_member(saving->tar, "manifest.json", for_docker, err);
}

static int write_archive(void *object, struct fcvm_error *err)
{
	struct saving *saving = object;
	const struct tar_sink sink = { tar_write_to_fd, &saving->out };
	AUTO_ARCHIVE struct archive *tar = saving->tar = tar_open(&sink);
	FCVM_AUTO_JSON cJSON *docker_entries = saving->docker_entries = cJSON_CreateArray();
	FCVM_AUTO_JSON cJSON *oci_index = describe_list(OCI_INDEX_TYPE, "manifests",
							saving->oci_entries = cJSON_CreateArray());

	if (!tar || !docker_entries || !oci_index)
		return fcvm_fail_memory(err);
	int r = root_tar_confine(err);

	for (size_t i = 0; i < saving->count && r == 0; i++)
		r = write_image(saving, i, err);
	if (r == 0)
		r = write_indexes(saving, oci_index, err);
	fcvm_list_free(&saving->written);
	if (r < 0)
		archive_write_fail(tar);
	return r == 0 && archive_write_close(tar) != ARCHIVE_OK ? tar_fail(tar, err) : r;
}

static int add_image(struct saving *saving, const struct fcvm_store *store, const char *wanted,
		     struct fcvm_error *err)
{
	struct fcvm_image *image = &saving->images[saving->count];
	int *disk = &saving->disks[saving->count++];

	*image = (struct fcvm_image)FCVM_IMAGE_INIT;
	*disk = -1;
	int r = fcvm_image_open(store, wanted, image, err);
	if (r < 0)
		return r;
	*disk = openat(image->fd, FCVM_IMAGE_DISK, O_RDONLY | O_CLOEXEC);
	return *disk < 0 ? fcvm_fail_errno(err, "open the disk of image %s", wanted) : 0;
}

static void close_images(struct saving *saving)
{
	for (size_t i = 0; i < saving->count; i++) {
		fcvm_image_close(&saving->images[i]);
		fcvm_close(&saving->disks[i]);
	}
}

static int save(char **wanted, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_CLEANUP(close_images) struct saving saving = { 0 };
	struct cli_output_file file = CLI_OUTPUT_FILE_INIT;

	int r = open_store(&store, err);

	for (; *wanted && r == 0; wanted++)
		r = add_image(&saving, &store, *wanted, err);
	if (r == 0)
		r = cli_output_file_open(&file, output_path, err);
	saving.out = file.fd;
	return cli_output_file_close(&file, r ?: cli_task_run(write_archive, &saving, err), err);
}

static const struct fcvm_option options[] = {
	{ "output", "FILE", "write this file, not standard output", fcvm_as_text, &output_path },
	{ 0 },
};

const struct cli_command save_command = {
	"save",	    "IMAGE...", "Write images as an OCI and Docker archive.", options, 1,
	MAX_IMAGES, save,
};
