#include "upload_session.h"

#include <stdio.h>
#include <string.h>

#include "core/clock.h"
#include "core/io.h"
#include "partial.h"
#include "signal_delay.h"
#include "text/parse.h"

#define BLOB_TYPE "application/octet-stream"
#define MAX_URL_SIZE (16 * FCVM_KIB)

/* A registry may read all of a large blob again before it answers the last request. */
#define FINISH_LIMIT_S 600L
#define CANCEL_LIMIT_S 5L

/* How long a chunk should take: well within a signal's wait, and far more than a round trip. */
#define CHUNK_MS 3000
#define AMAZON_MIN_CHUNK_SIZE (5 * FCVM_MIB)

static struct partial_name note_name(const struct upload_session *session)
{
	const struct fcvm_reference *reference = &session->registry->source.reference;
	char key[sizeof(reference->name)];

	snprintf(key, sizeof(key), "%s/%s@%s", reference->registry, reference->repository,
		 session->upload->descriptor.digest.digits);
	return partial_name("push", digest_of(key, strlen(key)));
}

/* The note has the least size of a chunk on one line and the URL on the next, or else it is torn.
 */
static void read_note(struct upload_session *session)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	struct fcvm_error ignored;
	int64_t chunk_size;

	if (fcvm_read_to_end(session->note, MAX_URL_SIZE, &text) < 0)
		return;
	char *rest = fcvm_buffer_text(&text);
	const char *size = strsep(&rest, "\n"), *url = strsep(&rest, "\n");

	if (rest &&
	    fcvm_parse_number(size, MIN_UPLOAD_CHUNK_SIZE, INT64_MAX, &chunk_size, &ignored) == 0) {
		session->min_chunk_size = (uint64_t)chunk_size;
		session->url = strdup(url);
	}
}

/* A push can do without the note, so no failure to keep it is an error. */
static void write_note(struct upload_session *session)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	if (session->note < 0)
		return;
	fcvm_buffer_printf(&text, "%llu\n%s\n", (unsigned long long)session->min_chunk_size,
			   session->url);
	fcvm_pwrite_all(session->note, text.data, text.length, 0);
}

void upload_session_recall(struct upload_session *session, const struct fcvm_store *store)
{
	session->store = store;
	session->note = partial_open(store, note_name(session));
	if (session->note >= 0)
		read_note(session);
}

static int ask(struct upload_session *session, struct registry_get *get, struct fcvm_error *err)
{
	return registry_ask(session->registry, session->curl, get, &session->response, err);
}

/* Each answer may give a new URL, whose query may hold the registry's state. */
static void follow_location(struct upload_session *session)
{
	if (!session->response.location)
		return;
	free(session->url);
	session->url = FCVM_TAKE(session->response.location);
	write_note(session);
}

static void forget(struct upload_session *session)
{
	free(FCVM_TAKE(session->url));
	session->offset = 0;
}

/* Its least size is from before the header that states one. */
static bool is_amazons(const char *host)
{
	return strstr(host, ".dkr.ecr") || strstr(host, ".dkr-ecr") ||
	       strcmp(host, "public.ecr.aws") == 0;
}

int upload_session_open(struct upload_session *session, const char *other_repository,
			struct fcvm_error *err)
{
	const struct http_response *response = &session->response;
	struct fcvm_error ignored;
	int64_t min_size;
	char path[512] = "blobs/uploads/";
	struct registry_get get = { path, { "POST" }, .other_repository = other_repository };

	if (other_repository)
		snprintf(path, sizeof(path),
			 "blobs/uploads/?mount=" FCVM_DIGEST_PREFIX "%s&from=%s",
			 session->upload->descriptor.digest.digits, other_repository);
	upload_session_cancel(session);
	int r = ask(session, &get, err);
	if (r < 0)
		return r;
	if (other_repository && response->status == 201)
		return 1;
	if (!response->location)
		return fcvm_fail(err, -EIO,
				 "the registry answered %ld, with no place to send a blob to",
				 response->status);
	if (fcvm_parse_number(response->min_chunk_size, MIN_UPLOAD_CHUNK_SIZE, INT64_MAX, &min_size,
			      &ignored) == 0)
		session->min_chunk_size = (uint64_t)min_size;
	else if (is_amazons(session->registry->source.reference.registry))
		session->min_chunk_size = AMAZON_MIN_CHUNK_SIZE;
	follow_location(session);
	return 0;
}

/* How many bytes the last answer says have arrived, or -1. Docker's registry says 0-0 for none. */
static int64_t stated_offset(const struct upload_session *session)
{
	const char *range = session->response.range;
	const char *last = fcvm_after_prefix(fcvm_after_prefix(range, "bytes=") ?: range, "0-");
	struct fcvm_error ignored;
	int64_t last_byte;

	if (!last || fcvm_parse_number(last, -1, (int64_t)session->upload->descriptor.size - 1,
				       &last_byte, &ignored) < 0)
		return -1;
	return last_byte == 0 ? 0 : last_byte + 1;
}

int upload_session_locate(struct upload_session *session, struct fcvm_error *err)
{
	struct registry_get get = { .request.url = session->url };

	int r = ask(session, &get, err);
	if (r < 0)
		return r;
	if (stated_offset(session) < 0)
		return fcvm_fail(err, -EIO, "the registry does not say how much it has received");
	session->offset = (uint64_t)stated_offset(session);
	follow_location(session);
	return 0;
}

static int read_body(void *context, uint64_t offset, void *out, size_t size, struct fcvm_error *err)
{
	struct upload_session *session = context;
	const struct upload *upload = session->upload;

	int r = upload->read(upload->context, offset, out, size, err);

	session->has_read_failed = r < 0;
	if (r >= 0 && upload->progress)
		progress_draw(upload->progress, offset + size);
	return MIN(r, 0);
}

/* After a failure only the registry knows the offset, so such a request is never just repeated. */
static struct registry_get request_with_body(struct upload_session *session, const char *method,
					     const char *url, uint64_t max_size)
{
	uint64_t size = MIN(max_size, session->upload->descriptor.size - session->offset);

	return (struct registry_get){
		.request = { method, url,
			     .body = { BLOB_TYPE, session->offset, size, .read = read_body,
				       .context = session } },
		.tries_once = true,
	};
}

int upload_session_send_chunk(struct upload_session *session, struct fcvm_error *err)
{
	struct registry_get get = request_with_body(
		session, "PATCH", session->url, MAX(session->paced_size, session->min_chunk_size));
	uint64_t size = get.request.body.size;
	int64_t start_ms = fcvm_now_ms();

	get.request.body.states_range = true;
	signal_delay_begin("\nFinishing a chunk, so that the push can go on later. "
			   "Interrupt again to end now.\n");
	int r = ask(session, &get, err);

	if (r == 0) {
		uint64_t paced_size = size * CHUNK_MS / (uint64_t)MAX(1, fcvm_now_ms() - start_ms);

		session->paced_size = MIN(paced_size, MAX_UPLOAD_CHUNK_SIZE);
		session->offset += size;
		follow_location(session);
	}
	signal_delay_end();
	return r;
}

int upload_session_finish(struct upload_session *session, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer url = { 0 };

	fcvm_buffer_printf(&url, "%s%cdigest=sha256%%3A%s", session->url,
			   strchr(session->url, '?') ? '&' : '?',
			   session->upload->descriptor.digest.digits);
	if (!fcvm_buffer_text(&url))
		return fcvm_fail_memory(err);
	struct registry_get get =
		request_with_body(session, "PUT", fcvm_buffer_text(&url), UINT64_MAX);

	get.request.silence_limit_s = FINISH_LIMIT_S;
	int r = ask(session, &get, err);

	if (r == 0)
		forget(session);
	return r;
}

void upload_session_cancel(struct upload_session *session)
{
	struct registry_get get = {
		.request = { "DELETE", session->url, .silence_limit_s = CANCEL_LIMIT_S },
		.tries_once = true,
	};
	struct fcvm_error ignored;

	if (session->url)
		registry_get(session->registry, session->curl, &get, &ignored);
	forget(session);
}

void upload_session_free(struct upload_session *session)
{
	if (session->note >= 0 && !session->url)
		partial_remove(session->store, note_name(session));
	fcvm_close(&session->note);
	forget(session);
	http_response_free(&session->response);
}
