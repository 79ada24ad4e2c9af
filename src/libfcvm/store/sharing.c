#include "store/sharing.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "core/io.h"
#include "disk/checksum.h"
#include "disk/sparse.h"
#include "store/image.h"
#include "store/seal.h"

#define DRAFT "draft"

struct file {
	const char *name;
	struct stat status;
	bool is_settled;
};

/* Files of the new snapshot, which are compared with each file of the others. */
struct search {
	struct fcvm_snapshot *snapshot;
	struct fcvm_list names;
	struct file *files;

	/* For files that have yet to arrive. */
	fcvm_content_test *test;
	void *context;
};

/* A file of another snapshot, or of an image. */
struct candidate {
	int dirfd;
	const char *name, *sum;
	struct stat status;
};

/* True if that settles the file. */
typedef bool matcher(const struct search *search, const struct file *file,
		     const struct candidate *candidate);

/* The state is left out, since a snapshot is known and locked by that file. */
static struct search open_search(struct fcvm_snapshot *snapshot)
{
	struct search search = { snapshot };

	fcvm_snapshot_files(snapshot, &search.names);
	search.files = calloc(search.names.count + 1, sizeof(*search.files));
	for (size_t i = 0; search.files && i < search.names.count; i++) {
		struct file *file = &search.files[i];

		file->name = search.names.items[i];
		file->is_settled = strcmp(file->name, FCVM_SNAPSHOT_STATE) == 0 ||
				   fstatat(snapshot->fd, file->name, &file->status, 0) < 0;
	}
	return search;
}

static void close_search(struct search *search)
{
	fcvm_list_free(&search->names);
	free(search->files);
}

static void try_candidate(struct search *search, const struct candidate *candidate, matcher *match)
{
	for (size_t i = 0; search->files && i < search->names.count; i++) {
		struct file *file = &search->files[i];

		if (!file->is_settled && file->status.st_size == candidate->status.st_size)
			file->is_settled = match(search, file, candidate);
	}
}

static void try_snapshot(struct search *search, const struct fcvm_snapshot *other, matcher *match)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	fcvm_snapshot_files(other, &names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		struct candidate candidate = { other->fd, name,
					       fcvm_seal_sum(other->record, name) };

		if (*candidate.sum && strcmp(name, FCVM_SNAPSHOT_STATE) != 0 &&
		    fstatat(other->fd, name, &candidate.status, 0) == 0 &&
		    !(candidate.status.st_mode & FCVM_PARTIAL_MODE) &&
		    fcvm_seal_is_untouched(other->record, name, &candidate.status))
			try_candidate(search, &candidate, match);
	}
}

/* Sharing only saves time and room, so whatever cannot be read is passed over. */
static void try_snapshots(const struct fcvm_store *store, struct search *search, matcher *match)
{
	FCVM_AUTO_LIST struct fcvm_list tags = { 0 };
	struct fcvm_error ignored;

	fcvm_list_dir(store->fd, FCVM_STORE_SNAPSHOTS, &tags);
	for (size_t i = 0; i < tags.count; i++) {
		FCVM_AUTO_SNAPSHOT struct fcvm_snapshot other = {
			fcvm_store_open_object(store, FCVM_STORE_SNAPSHOTS, tags.items[i]),
		};

		if (other.fd >= 0 && fcvm_snapshot_read_record(&other, &ignored) == 0)
			try_snapshot(search, &other, match);
	}
}

static bool inherit_sum(const struct search *search, const struct file *file,
			const struct candidate *candidate)
{
	struct fcvm_snapshot *snapshot = search->snapshot;

	if (file->status.st_ino != candidate->status.st_ino)
		return false;
	fcvm_seal_set(snapshot->record, file->name, candidate->sum, &candidate->status);
	fcvm_json_append(fcvm_json_get(snapshot->record, "inherited"),
			 cJSON_CreateString(file->name));
	return true;
}

void fcvm_sharing_inherit_sums(const struct fcvm_store *store, struct fcvm_snapshot *snapshot)
{
	FCVM_CLEANUP(close_search) struct search search = open_search(snapshot);

	fcvm_json_set(snapshot->record, "inherited", cJSON_CreateArray());
	try_snapshots(store, &search, inherit_sum);
}

/* The bytes decide, since a stranger could forge a sum. An image has none. */
static bool link_equal(const struct search *search, const struct file *file,
		       const struct candidate *candidate)
{
	struct fcvm_snapshot *snapshot = search->snapshot;
	struct fcvm_checksum sum;
	int dirfd = snapshot->fd;

	snprintf(sum.digits, sizeof(sum.digits), "%s", fcvm_seal_sum(snapshot->record, file->name));
	if ((candidate->sum && strcmp(candidate->sum, sum.digits) != 0) ||
	    linkat(candidate->dirfd, candidate->name, dirfd, DRAFT, 0) < 0)
		return false;
	bool is_equal = search->test ? search->test(search->context, file->name, dirfd, DRAFT)
				     : fcvm_files_are_equal(dirfd, DRAFT, file->name);
	bool is_linked = is_equal && renameat(dirfd, DRAFT, dirfd, file->name) == 0;

	unlinkat(dirfd, DRAFT, 0);
	if (is_linked)
		fcvm_seal_set(snapshot->record, file->name, sum.digits, &candidate->status);
	return is_linked;
}

void fcvm_sharing_link_equals(const struct fcvm_store *store, struct fcvm_snapshot *snapshot,
			      fcvm_content_test *test, void *context)
{
	const cJSON *config = fcvm_json_get(snapshot->record, "config");
	FCVM_CLEANUP(close_search) struct search search = open_search(snapshot);
	FCVM_AUTO_CLOSE int image_fd = fcvm_store_open_object(store, FCVM_STORE_IMAGES,
							      fcvm_json_text(config, "image_id"));
	struct candidate image = { image_fd, FCVM_IMAGE_DISK };

	search.test = test;
	search.context = context;
	if (fstatat(image.dirfd, image.name, &image.status, 0) == 0)
		try_candidate(&search, &image, link_equal);
	try_snapshots(store, &search, link_equal);
}
