#include "fetcher.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "bounds.h"
#include "core/io.h"
#include "partial.h"
#include "progress.h"

#define THREAD_COUNT 4
#define READ_SIZE (64 * FCVM_KIB)

/* A smaller layer is not worth a file that outlives the process. */
#define MIN_KEPT_SIZE FCVM_MIB

struct download {
	struct fetcher *fetcher;
	struct descriptor descriptor;
	int fd;
	bool is_kept; /* in the store, for a later pull to resume from */
	uint64_t received;
	struct sha256_ctx hash;
	bool is_done; /* under the lock */
};

struct fetcher {
	struct registry *registry;
	const struct fcvm_store *store;
	pthread_t threads[THREAD_COUNT];
	size_t thread_count;
	uint64_t bytes_expected;

	pthread_mutex_t lock; /* for the rest */
	pthread_cond_t changed;
	size_t started, done;
	uint64_t bytes_received;
	struct progress progress;
	char title[64];
	int failure;
	struct fcvm_error error;

	size_t first, count; /* `downloads` leaves out the layers before the first */
	struct download downloads[];
};

/* A new title is drawn at once. */
static void draw_title(struct fetcher *fetcher)
{
	snprintf(fetcher->title, sizeof(fetcher->title), "%zu of %zu layers", fetcher->done,
		 fetcher->count);
	progress_end(&fetcher->progress);
	progress_begin(&fetcher->progress, fetcher->title, fetcher->bytes_expected);
	progress_draw(&fetcher->progress, fetcher->bytes_received);
}

static void note_received(struct download *download, uint64_t received)
{
	struct fetcher *fetcher = download->fetcher;

	pthread_mutex_lock(&fetcher->lock);
	fetcher->bytes_received += received - download->received;
	progress_draw(&fetcher->progress, fetcher->bytes_received);
	pthread_mutex_unlock(&fetcher->lock);
	download->received = received;
}

static int receive(void *context, uint64_t offset, const void *bytes, size_t size,
		   struct fcvm_error *err)
{
	struct download *download = context;

	if (offset + size > download->descriptor.size)
		return fcvm_fail(err, -EBADMSG, "it is longer than the manifest says");
	if (offset == 0)
		sha256_init(&download->hash);
	sha256_update(&download->hash, size, bytes);
	int r = fcvm_pwrite_all(download->fd, bytes, size, offset);
	if (r < 0)
		return fcvm_fail_code(err, r, "write to the store");
	note_received(download, offset + size);
	return 0;
}

static bool is_cancelled(void *context)
{
	struct fetcher *fetcher = ((struct download *)context)->fetcher;

	pthread_mutex_lock(&fetcher->lock);
	bool has_failed = fetcher->failure < 0;
	pthread_mutex_unlock(&fetcher->lock);
	return has_failed;
}

static struct partial_name name_of(const struct download *download)
{
	return partial_name("pull", download->descriptor.digest);
}

/* Takes up what an earlier pull left, as far as it can be read. */
static void read_kept(struct download *download)
{
	uint8_t bytes[READ_SIZE];
	ssize_t count;

	while ((count = pread(download->fd, bytes,
			      MIN(sizeof(bytes), download->descriptor.size - download->received),
			      (off_t)download->received)) > 0) {
		sha256_update(&download->hash, (size_t)count, bytes);
		note_received(download, download->received + (uint64_t)count);
	}
}

static int fetch_rest(struct download *download, CURL *curl, struct fcvm_error *err)
{
	char path[128];
	struct registry_get get = {
		.path = path,
		.request = { .receive = receive,
			     .is_cancelled = is_cancelled,
			     .context = download },
		.received = &download->received,
	};
	bool is_whole = download->received > 0 && download->received == download->descriptor.size;

	snprintf(path, sizeof(path), "blobs/" FCVM_DIGEST_PREFIX "%s",
		 download->descriptor.digest.digits);
	return (is_whole ? 0 : registry_get(download->fetcher->registry, curl, &get, err))
		       ?: digest_check(&download->descriptor.digest, digest_finish(&download->hash),
				       err);
}

static int fetch(struct download *download, CURL *curl, struct fcvm_error *err)
{
	const struct fcvm_store *store = download->fetcher->store;

	if (download->descriptor.size >= MIN_KEPT_SIZE)
		download->fd = partial_open(store, name_of(download));
	download->is_kept = download->fd >= 0;
	if (!download->is_kept && (download->fd = partial_open_nameless(store, err)) < 0)
		return download->fd;
	sha256_init(&download->hash);
	read_kept(download);
	bool is_resumed = download->received > 0;

	int r = fetch_rest(download, curl, err);
	if (!is_resumed || (r != -EBADMSG && r != -EIO))
		return r;
	/* What was kept may be from before a crash, or from a registry that lied. */
	sha256_init(&download->hash);
	note_received(download, 0);
	return fetch_rest(download, curl, err);
}

static void *work(void *object)
{
	struct fetcher *fetcher = object;
	AUTO_CURL CURL *curl = curl_easy_init();
	struct fcvm_error err;

	pthread_mutex_lock(&fetcher->lock);
	while (fetcher->started < fetcher->count && fetcher->failure == 0) {
		struct download *download = &fetcher->downloads[fetcher->started++];

		pthread_mutex_unlock(&fetcher->lock);
		int r = fetch(download, curl, &err);
		pthread_mutex_lock(&fetcher->lock);

		if (r < 0 && fetcher->failure == 0)
			fetcher->failure =
				fcvm_fail(&fetcher->error, r, "blob %.12s: %s",
					  download->descriptor.digest.digits, err.message);
		download->is_done = true;
		fetcher->done++;
		draw_title(fetcher);
		pthread_cond_broadcast(&fetcher->changed);
	}
	pthread_mutex_unlock(&fetcher->lock);
	return NULL;
}

int fetcher_start(const struct fcvm_store *store, struct registry *registry, const cJSON *layers,
		  size_t first, bool shows_progress, struct fetcher **ret_fetcher,
		  struct fcvm_error *err)
{
	size_t count = (size_t)cJSON_GetArraySize(layers) - first;
	struct fetcher *fetcher = malloc(sizeof(*fetcher) + count * sizeof(struct download));

	if (!fetcher)
		return fcvm_fail_memory(err);
	*fetcher = (struct fetcher){
		.registry = registry,
		.store = store,
		.progress.is_shown = shows_progress,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.first = first,
	};
	int r = 0;

	while (r == 0 && fetcher->count < count) {
		struct download *download = &fetcher->downloads[fetcher->count];

		*download = (struct download){ fetcher, .fd = -1 };
		r = descriptor_parse(cJSON_GetArrayItem(layers, (int)(first + fetcher->count++)),
				     &download->descriptor, err);
		fetcher->bytes_expected += download->descriptor.size;
	}
	if (r == 0 && fetcher->bytes_expected > MAX_EXPANDED_SIZE)
		r = fcvm_fail(err, -EFBIG, "its layers pass the limit of %d GiB",
			      (int)(MAX_EXPANDED_SIZE / FCVM_GIB));
	draw_title(fetcher);
	while (r == 0 && fetcher->thread_count < MIN(count, THREAD_COUNT)) {
		r = -pthread_create(&fetcher->threads[fetcher->thread_count], NULL, work, fetcher);
		if (r < 0)
			fcvm_error_set_code(err, r, "start a thread");
		fetcher->thread_count += r == 0;
	}
	if (r < 0)
		fetcher_free(fetcher);
	else
		*ret_fetcher = fetcher;
	return r;
}

int fetcher_take(struct fetcher *fetcher, size_t index, struct blob *blob, struct fcvm_error *err)
{
	struct download *download = &fetcher->downloads[index - fetcher->first];

	pthread_mutex_lock(&fetcher->lock);
	while (!download->is_done && fetcher->failure == 0)
		pthread_cond_wait(&fetcher->changed, &fetcher->lock);
	int r = fetcher->failure;

	if (r < 0)
		*err = fetcher->error;
	pthread_mutex_unlock(&fetcher->lock);
	if (r < 0)
		return r;
	/* A nameless file's space is freed as soon as the layer has been applied. */
	*blob = (struct blob){
		download->is_kept ? fcntl(download->fd, F_DUPFD_CLOEXEC, 0)
				  : fcvm_take_fd(&download->fd),
		.size = download->received,
	};
	return blob->fd < 0 ? fcvm_fail_errno(err, "open a layer") : 0;
}

void fetcher_free(struct fetcher *fetcher)
{
	if (!fetcher)
		return;
	pthread_mutex_lock(&fetcher->lock);
	bool may_resume = registry_failure_may_pass(fetcher->failure);

	fetcher->failure = -ECANCELED;
	pthread_mutex_unlock(&fetcher->lock);
	for (size_t i = 0; i < fetcher->thread_count; i++)
		pthread_join(fetcher->threads[i], NULL);

	progress_end(&fetcher->progress);
	for (size_t i = 0; i < fetcher->count; i++) {
		struct download *download = &fetcher->downloads[i];

		if (download->is_kept && (!may_resume || download->received == 0))
			partial_remove(fetcher->store, name_of(download));
		fcvm_close(&download->fd);
	}
	free(fetcher);
}
