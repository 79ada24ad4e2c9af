#include "upload.h"

#include <stdio.h>
#include <string.h>

#include "cli/report.h"
#include "upload_session.h"

/* How a blob is being sent, from one try to the next. */
struct sending {
	struct upload_session session;
	bool is_whole;	   /* in one request, since it is small or the registry takes no chunks */
	bool is_resumed;   /* the session holds bytes that this process never saw confirmed */
	bool is_uncertain; /* the registry must be asked for the offset */
	bool has_sent;
	const char *setback; /* why what was sent is lost, until that has been reported */
};

static int has_blob(const struct upload_session *session, struct fcvm_error *err)
{
	char path[128];
	struct registry_get get = { path, { "HEAD" } };

	snprintf(path, sizeof(path), "blobs/" FCVM_DIGEST_PREFIX "%s",
		 session->upload->descriptor.digest.digits);
	int r = registry_get(session->registry, session->curl, &get, err);

	/* The answer to HEAD has no body, so a denial is left for a request that is told why. */
	return r == 0 ? 1 : r == -ENOENT || r == -EACCES || r == -EIO ? 0 : r;
}

/* Returns 1 if there is nothing to send. A registry that declines a mount opens the session. */
static int find_blob(struct upload_session *session, struct fcvm_error *err)
{
	const struct fcvm_list *others = session->upload->other_repositories;
	int r = has_blob(session, err);

	for (size_t i = 0; others && i < others->count && r == 0; i++) {
		if (strcmp(others->items[i], session->registry->source.reference.repository) == 0)
			continue;
		r = upload_session_open(session, others->items[i], err);
		if (r == -EACCES || r == -ENOENT || r == -EIO)
			r = 0;
	}
	return r;
}

int upload_check_access(struct registry *registry, CURL *curl, struct fcvm_error *err)
{
	AUTO_UPLOAD_SESSION struct upload_session session =
		UPLOAD_SESSION_INIT(registry, curl, NULL);
	int r = upload_session_open(&session, NULL, err);

	upload_session_cancel(&session);
	return r;
}

int upload_find_blob(struct registry *registry, CURL *curl, const struct upload *upload,
		     struct fcvm_error *err)
{
	AUTO_UPLOAD_SESSION struct upload_session session =
		UPLOAD_SESSION_INIT(registry, curl, upload);
	int r = find_blob(&session, err);

	upload_session_cancel(&session);
	return r;
}

static void report_setback(struct sending *sending)
{
	const struct upload *upload = sending->session.upload;

	if (!sending->setback)
		return;
	if (upload->progress)
		progress_end(upload->progress);
	cli_report("blob %.12s starts again, since the registry %s",
		   upload->descriptor.digest.digits, FCVM_TAKE(sending->setback));
}

/* Leaves the session open at the right offset, or returns 1 if the registry has the blob. */
static int prepare(struct sending *sending, struct fcvm_error *err)
{
	struct upload_session *session = &sending->session;

	if (session->url && sending->is_uncertain) {
		int r = upload_session_locate(session, err);

		if (registry_failure_may_pass(r))
			return r;
		if (r < 0) {
			sending->setback = "has not kept the interrupted upload";
			upload_session_cancel(session);
		}
		sending->is_resumed = r == 0;
	}
	sending->is_uncertain = false;
	if (session->url)
		return 0;
	sending->is_resumed = false;
	int r = find_blob(session, err);

	return r != 0 || session->url ? r : upload_session_open(session, NULL, err);
}

static int send_rest(struct sending *sending, struct fcvm_error *err)
{
	struct upload_session *session = &sending->session;
	int r = 0;

	report_setback(sending);
	sending->has_sent = true;
	while (r == 0 && session->offset < session->upload->descriptor.size &&
	       (!sending->is_whole || session->offset > 0))
		r = upload_session_send_chunk(session, err);
	return r < 0 ? r : upload_session_finish(session, err);
}

/* Decides how the next try differs. False if none could do better. */
static bool recover(struct sending *sending, int result)
{
	struct upload_session *session = &sending->session;
	long status = session->response.status;
	bool is_chunk = !sending->is_whole && session->offset < session->upload->descriptor.size;
	bool has_chunks = session->offset > 0;

	if (session->has_read_failed)
		return false;
	if (registry_failure_may_pass(result) || status == 404 ||
	    (status == 416 && session->offset > 0 && !sending->is_resumed)) {
		sending->is_uncertain = true;
		return true;
	}
	/* A better login may yet finish it. */
	if (result == -EACCES)
		return false;
	upload_session_cancel(session);
	if (result != -EIO)
		return false;
	if (has_chunks)
		sending->setback = "has refused the upload in chunks";
	/* Some registries take no chunks, or none of this size, and some say so only at the end. */
	if (is_chunk || (has_chunks && !sending->is_resumed))
		sending->is_whole = true;
	return is_chunk || has_chunks || sending->is_resumed;
}

static int send_blob(struct sending *sending, struct fcvm_error *err)
{
	struct upload_session *session = &sending->session;
	uint64_t furthest = 0;

	for (int tries = 1;; tries++) {
		int r = prepare(sending, err);
		if (r != 0)
			return r < 0 ? r : sending->has_sent;
		r = send_rest(sending, err);
		if (r == 0)
			return 1;
		if (session->offset > furthest) {
			furthest = session->offset;
			tries = 1;
		}
		if (!recover(sending, r) ||
		    !registry_pause(&(struct http_request){ 0 }, &session->response, tries))
			return r;
	}
}

int upload_blob(const struct fcvm_store *store, struct registry *registry, CURL *curl,
		const struct upload *upload, struct fcvm_error *err)
{
	struct sending sending = {
		UPLOAD_SESSION_INIT(registry, curl, upload),
		.is_whole = upload->descriptor.size <= MIN_UPLOAD_CHUNK_SIZE,
		.is_uncertain = true,
	};

	if (!sending.is_whole)
		upload_session_recall(&sending.session, store);
	/* Another may have sent it since. The answer also settles whether the registry has TLS. */
	int r = sending.session.url ? has_blob(&sending.session, err) : 0;

	if (r == 0) {
		r = send_blob(&sending, err);
	} else if (r > 0) {
		upload_session_cancel(&sending.session);
		r = 0;
	}
	upload_session_free(&sending.session);
	return r < 0 ? fcvm_fail_within(err, r, "blob %.12s", upload->descriptor.digest.digits) : r;
}

static int read_text(void *context, uint64_t offset, void *out, size_t size, struct fcvm_error *err)
{
	const char *const *text = context;

	(void)err;
	memcpy(out, *text + offset, size);
	return 0;
}

int upload_document(const struct fcvm_store *store, struct registry *registry, CURL *curl,
		    const char *text, struct descriptor *ret, struct fcvm_error *err)
{
	const struct upload upload = { { digest_of(text, strlen(text)), strlen(text) },
				       read_text,
				       &text };

	int r = upload_blob(store, registry, curl, &upload, err);
	if (r < 0)
		return r;
	*ret = upload.descriptor;
	return 0;
}

int upload_manifest(struct registry *registry, CURL *curl, const char *tag, const char *media_type,
		    const char *text, struct descriptor *ret, struct fcvm_error *err)
{
	const struct descriptor manifest = { digest_of(text, strlen(text)), strlen(text) };
	char path[256];
	struct registry_get get = {
		path,
		{ "PUT", .body = { media_type, .size = manifest.size, .read = read_text,
				   .context = &text } },
	};

	snprintf(path, sizeof(path), "manifests/%s%s", tag ? "" : FCVM_DIGEST_PREFIX,
		 tag ?: manifest.digest.digits);
	int r = registry_get(registry, curl, &get, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "its manifest");
	const char *stored = fcvm_digest_digits(get.content_digest);

	if (stored && strcmp(stored, manifest.digest.digits) != 0)
		return fcvm_fail(err, -EBADMSG,
				 "the registry stored its manifest as %.12s, and not as %.12s",
				 stored, manifest.digest.digits);
	*ret = manifest;
	return 0;
}
