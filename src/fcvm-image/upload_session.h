/*
 * One blob's way into a registry: the URL that takes its bytes, and how many have arrived. The URL
 * is kept in the store, so that a later process can go on where this one was killed.
 */
#pragma once

#include "upload.h"

struct upload_session {
	struct registry *registry;
	CURL *curl;
	const struct upload *upload;

	char *url; /* NULL while none is open */
	uint64_t offset, min_chunk_size;
	uint64_t paced_size; /* what the link takes in a few seconds, or 0 before the first chunk */
	bool has_read_failed;
	struct http_response response; /* the last one */

	const struct fcvm_store *store;
	int note; /* the locked file that has the URL, or -1 */
};

#define UPLOAD_SESSION_INIT(registry, curl, upload)                                                \
	{                                                                                          \
		registry, curl, upload, .min_chunk_size = MIN_UPLOAD_CHUNK_SIZE, .note = -1        \
	}

/* A registry may ask for larger ones than either. */
#define MIN_UPLOAD_CHUNK_SIZE FCVM_MIB
#define MAX_UPLOAD_CHUNK_SIZE (16 * FCVM_MIB)

/* From now on the URL is kept in the store. Takes up the one that an earlier process left there. */
void upload_session_recall(struct upload_session *session, const struct fcvm_store *store);

/* Returns 1 if the registry took the blob from `other_repository`, which may be NULL, instead. */
int upload_session_open(struct upload_session *session, const char *other_repository,
			struct fcvm_error *err);

/* Asks the registry for the offset. */
int upload_session_locate(struct upload_session *session, struct fcvm_error *err);

/* A signal waits for it, since Docker's registry drops an upload that is cut within a chunk. */
int upload_session_send_chunk(struct upload_session *session, struct fcvm_error *err);

/* Sends all that is left, and has the registry check the digest. */
int upload_session_finish(struct upload_session *session, struct fcvm_error *err);

/* Lets the registry free what it has received. */
void upload_session_cancel(struct upload_session *session);

/* A session that is still open stays in the store. */
void upload_session_free(struct upload_session *session);

#define AUTO_UPLOAD_SESSION FCVM_CLEANUP(upload_session_free)
