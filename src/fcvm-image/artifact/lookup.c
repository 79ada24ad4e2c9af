#include "lookup.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "cli/task.h"
#include "core/io.h"
#include "fcvm-image/bounds.h"
#include "fcvm-image/confinement.h"
#include "history.h"
#include "layout.h"
#include "store/snapshot.h"

struct lookup {
	const struct fcvm_store *store;
	struct remote *remote;
	int (*attempt)(void *lookup, struct registry *registry, struct fcvm_error *err);

	int out; /* for the first */
	const struct digest *manifest;
	const char *tag;

	CURL *curl;
	struct registry *registry;
};

static int run_task(void *object, struct fcvm_error *err)
{
	struct lookup *lookup = object;
	struct remote *remote = lookup->remote;
	AUTO_CURL CURL *curl = curl_easy_init();

	lookup->curl = curl;
	return confine_for_registries(lookup->store, remote->registries, remote->count, err)
		       ?: remote_try(remote, lookup->attempt, lookup, err);
}

static int fetch_top(void *object, struct registry *registry, struct fcvm_error *err)
{
	const struct lookup *lookup = object;
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	int r = registry_fetch_document(registry, lookup->curl, "manifests", (struct digest){ "" },
					&text, err);
	if (r < 0)
		return r;
	r = fcvm_pwrite_all(lookup->out, text.data, text.length, 0);
	return r < 0 ? fcvm_fail_code(err, r, "keep its manifest") : 0;
}

int lookup_fetch_top(const struct fcvm_store *store, struct remote *remote,
		     struct fcvm_buffer *text, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int out = memfd_create("manifest", MFD_CLOEXEC);
	struct lookup lookup = { store, remote, fetch_top, out };
	struct digest wanted;

	int r = out < 0 ? fcvm_fail_errno(err, "make a memory file")
			: cli_task_run(run_task, &lookup, err);
	if (r < 0)
		return r;
	r = fcvm_read_to_end(out, MAX_DOCUMENT_SIZE, text);
	if (r < 0)
		return fcvm_fail_code(err, r, "read its manifest");
	memcpy(wanted.digits, remote->reference.digest, sizeof(wanted.digits));
	return digest_check(&wanted, digest_of(text->data, text->length), err);
}

struct receipt {
	struct fcvm_buffer *bytes;
	size_t limit;
	uint64_t received;
};

static int receive(void *object, uint64_t offset, const void *bytes, size_t size,
		   struct fcvm_error *err)
{
	struct receipt *receipt = object;

	if (offset + size > receipt->limit)
		return fcvm_fail(err, -EFBIG, "it is longer than it may be");
	receipt->bytes->length = MIN(receipt->bytes->length, offset);
	fcvm_buffer_append(receipt->bytes, bytes, size);
	receipt->received = receipt->bytes->length;
	return receipt->bytes->failed ? fcvm_fail_memory(err) : 0;
}

static int get_blob(const struct lookup *lookup, const struct digest *digest, uint64_t end_byte,
		    struct receipt *receipt, struct fcvm_error *err)
{
	char path[128];
	struct registry_get get = {
		.path = path,
		.request = { .end_byte = end_byte, .receive = receive, .context = receipt },
		.received = &receipt->received,
	};

	snprintf(path, sizeof(path), "blobs/" FCVM_DIGEST_PREFIX "%s", digest->digits);
	return registry_get(lookup->registry, lookup->curl, &get, err);
}

static int fetch(void *object, const char *kind, struct digest digest, size_t limit,
		 struct fcvm_buffer *bytes, struct fcvm_error *err)
{
	const struct lookup *lookup = object;

	if (strcmp(kind, "manifests") == 0)
		return registry_fetch_document(lookup->registry, lookup->curl, kind, digest, bytes,
					       err);
	return get_blob(lookup, &digest, 0, &(struct receipt){ bytes, limit }, err)
		       ?: digest_check(&digest, digest_of(bytes->data, bytes->length), err);
}

/* It asks for one byte, and is cut short if more come. */
static int try_range(void *lookup, const struct descriptor *blob, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { 0 };

	int r = get_blob(lookup, &blob->digest, 1, &(struct receipt){ &bytes, 1 }, err);

	return r == -EFBIG ? 0 : r ?: 1;
}

static int lay_out(void *object, struct registry *registry, struct fcvm_error *err)
{
	struct lookup *lookup = object;
	FCVM_AUTO_STAGE struct fcvm_stage stage = FCVM_STAGE_INIT;
	const struct layout_source source = {
		&lookup->remote->reference, *lookup->manifest, fetch, try_range, lookup,
	};

	lookup->registry = registry;
	history_expire(lookup->store);
	int r = fcvm_snapshot_begin(lookup->store, lookup->tag, &stage, err)
			?: layout_make(&stage, &source, err);

	return r ?: fcvm_snapshot_publish(&stage, lookup->tag, err);
}

int lookup_lay_out(const struct fcvm_store *store, struct remote *remote,
		   const struct digest *manifest, const char *tag, struct fcvm_error *err)
{
	struct lookup lookup = { store, remote, lay_out, -1, manifest, tag };

	return cli_task_run(run_task, &lookup, err);
}
