/* One HTTP request at a time, with libcurl. Proxies come from the usual variables. */
#pragma once

#include <curl/curl.h>

#include "core/buffer.h"
#include "core/error.h"
#include "core/list.h"
#include "trust.h"

/* What a request sends: `size` bytes of a larger whole, from `offset` on. */
struct http_body {
	const char *type;
	uint64_t offset, size;
	bool states_range; /* in a Content-Range header, as a chunk of an upload does */
	int (*read)(void *context, uint64_t offset, void *out, size_t size, struct fcvm_error *err);
	void *context;
};

struct http_request {
	const char *method; /* NULL for GET */
	const char *url;
	const char *accept;
	const char *authorization; /* never follows a redirect to another origin */
	const char *form;	   /* makes it a POST */
	struct http_body body;	   /* for POST, PUT and PATCH */
	uint64_t first_byte;
	uint64_t end_byte;    /* if not 0, only the bytes before it are asked for */
	long silence_limit_s; /* 0 for a minute. It also caps the time to connect */
	const struct http_trust *trust;

	/*
	 * If set, gets the body of a success, from byte `offset` of the whole on. That is 0 if the
	 * server ignores the range. May fail the request.
	 */
	int (*receive)(void *context, uint64_t offset, const void *bytes, size_t size,
		       struct fcvm_error *err);

	/* If set, is asked about once a second whether to give up. */
	bool (*is_cancelled)(void *context);
	void *context;
};

struct http_response {
	long status;
	long retry_after_s;
	bool left_origin;	     /* a redirect led elsewhere */
	char *last_url;		     /* where, if it did */
	struct fcvm_list challenges; /* its WWW-Authenticate headers */
	char content_digest[128];
	char content_type[128];	      /* without its parameters */
	char *location;		      /* its Location header as a whole URL, or NULL */
	char range[64];		      /* its Range header, which says how far an upload has come */
	char min_chunk_size[32];      /* its OCI-Chunk-Min-Length header */
	struct fcvm_buffer complaint; /* the start of a failure's body */
};

/*
 * Returns 0 for an answer of any status. Fails with -EAGAIN where another try may do better,
 * -EPROTO where the server does not speak TLS, -EKEYREJECTED for its certificate, -ECONNREFUSED,
 * -ETIMEDOUT, and otherwise with -EIO or what `receive` or `read` returned.
 * `curl` keeps connections open from one request to the next.
 */
int http_perform(CURL *curl, const struct http_request *request, struct http_response *response,
		 struct fcvm_error *err);
void http_response_free(struct http_response *response);

/* A `receive` that fills a struct fcvm_buffer, up to the limit for documents. */
int http_receive_document(void *buffer, uint64_t offset, const void *bytes, size_t size,
			  struct fcvm_error *err);

struct http_url_part {
	char text[1024];
};

/* Empty if the URL is malformed. A port is given even if it is the scheme's own. */
struct http_url_part http_url_part(const char *url, CURLUPart which);
bool http_is_loopback(const char *url);
bool http_is_same_origin(const char *a, const char *b);

static inline void http_free_at(CURL **curl)
{
	curl_easy_cleanup(*curl);
}

#define AUTO_CURL FCVM_CLEANUP(http_free_at)
#define AUTO_RESPONSE FCVM_CLEANUP(http_response_free)
