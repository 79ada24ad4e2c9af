/* What a client's first bytes say: its protocol, and whom it wants. They may be any bytes. */
#pragma once

#include "core/frame.h"
#include "text/destination.h"

#define GREETING_MAX_SIZE (96 * FCVM_KIB)

enum greeting_kind {
	GREETING_TEXT, /* it may yet turn out to be HTTP */
	GREETING_TLS,
	GREETING_HTTP,
	GREETING_OTHER,
};

struct greeting {
	enum greeting_kind kind;
	bool is_complete;
	char name[FCVM_MAX_HOST_LENGTH + 1]; /* empty if it gives none */

	size_t scanned;
	unsigned stage;
	struct ssl_st *hello;
	struct http_reader *request;
};

/* `bytes` are all that have come so far. Fails for TLS or HTTP that is malformed. */
int greeting_read(struct greeting *greeting, struct fcvm_bytes bytes, struct fcvm_error *err);
void greeting_free(struct greeting *greeting);
