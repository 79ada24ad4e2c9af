/* Reading HTTP/1 messages, with llhttp or, where a distribution lacks that, its predecessor. */
#pragma once

#if HAVE_LLHTTP
#include <llhttp.h>
#else
#include <http_parser.h>
#endif

#include "core/error.h"
#include "core/frame.h"

#define HTTP_MAX_HEAD_SIZE (64 * FCVM_KIB)

struct http_message {
	const char *method; /* of a request */
	unsigned status;    /* of a reply */
	unsigned minor_version;
	struct fcvm_buffer text;	/* a request's target, or a reply's reason */
	struct fcvm_list names, values; /* its headers, and at its end its trailers */
	bool is_chunked;
};

/* A failure ends the reading. */
struct http_handlers {
	/* Returns 1 if the message has no body, whatever its headers say. */
	int (*head)(void *owner, const struct http_message *message, struct fcvm_error *err);
	void (*body)(void *owner, const struct http_message *message, struct fcvm_bytes bytes);
	void (*end)(void *owner, const struct http_message *message);
};

struct http_reader {
	const struct http_handlers *handlers;
	void *owner;
	bool reads_replies;

	bool is_in_message, is_in_value;
#if HAVE_LLHTTP
	llhttp_t parser;
#else
	http_parser parser;
#endif
	struct http_message message;
	struct fcvm_buffer name, value;
	size_t head_size;
	int failure;
	struct fcvm_error *err;
};

/* Consumes `input`, up to the end of one message at most. */
int http_read(struct http_reader *reader, struct fcvm_buffer *input, struct fcvm_error *err);

/* For the stream's end, which may be a reply's too. */
void http_read_end(struct http_reader *reader);
void http_reader_free(struct http_reader *reader);

/* The value of the first such header, or NULL. */
const char *http_header(const struct http_message *message, const char *name);
size_t http_count_headers(const struct http_message *message, const char *name);

bool http_is_token_character(unsigned char c);
