#include "greeting.h"

#include <ctype.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <string.h>

#include "http_reader.h"

/* The extension's own length, the name's type, and the name's length. */
#define SERVER_NAME_HEADER_SIZE 5

enum stage {
	BEFORE_METHOD,
	IN_METHOD,
	IN_TARGET
};

static SSL_CTX *context;

/* It must be the one name of its list, so that no server can pick another. */
static bool read_server_name(const uint8_t *bytes, size_t size, char *ret_name)
{
	return size > SERVER_NAME_HEADER_SIZE && (size_t)(bytes[0] << 8 | bytes[1]) == size - 2 &&
	       bytes[2] == TLSEXT_NAMETYPE_host_name &&
	       (size_t)(bytes[3] << 8 | bytes[4]) == size - SERVER_NAME_HEADER_SIZE &&
	       fcvm_normalize_host((const char *)bytes + SERVER_NAME_HEADER_SIZE,
				   size - SERVER_NAME_HEADER_SIZE, ret_name);
}

static int on_hello(SSL *hello, int *alert, void *unused)
{
	struct greeting *greeting = SSL_get_app_data(hello);
	const uint8_t *bytes;
	size_t size;

	(void)unused;
	*alert = SSL_AD_UNRECOGNIZED_NAME;
	greeting->is_complete =
		!SSL_client_hello_get0_ext(hello, TLSEXT_TYPE_server_name, &bytes, &size) ||
		read_server_name(bytes, size, greeting->name);
	return greeting->is_complete ? SSL_CLIENT_HELLO_RETRY : SSL_CLIENT_HELLO_ERROR;
}

static void make_context(void)
{
	context = SSL_CTX_new(TLS_server_method());
	if (context)
		SSL_CTX_set_client_hello_cb(context, on_hello, NULL);
}

/* OpenSSL reads it as a server would, and is stopped before it answers. */
static int read_hello(struct greeting *greeting, struct fcvm_bytes news, struct fcvm_error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_context);
	if (!greeting->hello && (greeting->hello = SSL_new(context))) {
		SSL_set_app_data(greeting->hello, greeting);
		SSL_set_bio(greeting->hello, BIO_new(BIO_s_mem()), BIO_new(BIO_s_null()));
	}
	if (!greeting->hello ||
	    BIO_write(SSL_get_rbio(greeting->hello), news.data, (int)news.length) <= 0)
		return fcvm_fail_memory(err);
	ERR_clear_error();
	int state = SSL_get_error(greeting->hello, SSL_accept(greeting->hello));

	return greeting->is_complete || state == SSL_ERROR_WANT_READ
		       ? 0
		       : fcvm_fail(err, -EBADMSG, "its TLS greeting is malformed");
}

static int on_head(void *owner, const struct http_message *request, struct fcvm_error *err)
{
	const char *host = http_header(request, "Host") ?: "";
	struct greeting *greeting = owner;

	(void)err;
	greeting->is_complete = true;
	if (!fcvm_normalize_host(host, strcspn(host, ":"), greeting->name))
		*greeting->name = '\0';
	return -ECANCELED;
}

static int read_request(struct greeting *greeting, struct fcvm_bytes news, struct fcvm_error *err)
{
	static const struct http_handlers handlers = { on_head };
	FCVM_AUTO_BUFFER struct fcvm_buffer input = { 0 };

	if (!greeting->request && (greeting->request = malloc(sizeof(*greeting->request))))
		*greeting->request = (struct http_reader){ &handlers, greeting };
	fcvm_buffer_append(&input, news.data, news.length);
	if (!greeting->request || input.failed)
		return fcvm_fail_memory(err);
	int r = http_read(greeting->request, &input, err);

	return greeting->is_complete ? 0 : r;
}

static bool ends_with(struct fcvm_bytes bytes, size_t end, const char *text)
{
	return end >= strlen(text) &&
	       strncasecmp((const char *)bytes.data + end - strlen(text), text, strlen(text)) == 0;
}

/* All that a lenient server could take for a request counts as one, and then has to be one. */
static enum greeting_kind scan(struct greeting *greeting, struct fcvm_bytes bytes, size_t at)
{
	unsigned char c = bytes.data[at];

	switch (greeting->stage) {
	case BEFORE_METHOD:
		greeting->stage = isspace(c) ? BEFORE_METHOD : IN_METHOD;
		return isspace(c) || http_is_token_character(c) ? GREETING_TEXT : GREETING_OTHER;
	case IN_METHOD:
		greeting->stage = isspace(c) ? IN_TARGET : IN_METHOD;
		return c != '\n' && (isspace(c) || http_is_token_character(c)) ? GREETING_TEXT
									       : GREETING_OTHER;
	default:
		if (ends_with(bytes, at + 1, "HTTP/") || ends_with(bytes, at + 1, "http://") ||
		    ends_with(bytes, at + 1, "https://"))
			return GREETING_HTTP;
		return c == '\n' ? GREETING_OTHER : GREETING_TEXT;
	}
}

static bool is_record_type(uint8_t byte)
{
	return byte >= SSL3_RT_CHANGE_CIPHER_SPEC && byte <= SSL3_RT_APPLICATION_DATA;
}

static enum greeting_kind classify(struct greeting *greeting, struct fcvm_bytes bytes)
{
	enum greeting_kind kind = GREETING_TEXT;

	if (is_record_type(bytes.data[0]))
		return GREETING_TLS;
	for (size_t at = greeting->scanned; at < bytes.length && kind == GREETING_TEXT; at++)
		kind = scan(greeting, bytes, at);
	return kind;
}

int greeting_read(struct greeting *greeting, struct fcvm_bytes bytes, struct fcvm_error *err)
{
	size_t start = greeting->kind == GREETING_TEXT ? 0 : greeting->scanned;
	struct fcvm_bytes news = { bytes.data + start, bytes.length - start };
	int r = 0;

	if (greeting->kind == GREETING_TEXT)
		greeting->kind = classify(greeting, bytes);
	/* Other protocols start with such a byte too, but TLS goes on with its version. */
	if (greeting->kind == GREETING_TLS && bytes.length > 1 &&
	    bytes.data[1] != SSL3_VERSION_MAJOR)
		greeting->kind = GREETING_OTHER;
	greeting->scanned = bytes.length;
	greeting->is_complete = greeting->kind == GREETING_OTHER;
	if (greeting->kind == GREETING_TLS)
		r = read_hello(greeting, news, err);
	else if (greeting->kind == GREETING_HTTP)
		r = read_request(greeting, news, err);
	if (r == 0 && !greeting->is_complete && bytes.length > GREETING_MAX_SIZE)
		return fcvm_fail(err, -EBADMSG, "its first %zu KiB name no server",
				 GREETING_MAX_SIZE / FCVM_KIB);
	return r;
}

void greeting_free(struct greeting *greeting)
{
	SSL_free(FCVM_TAKE(greeting->hello));
	if (greeting->request)
		http_reader_free(greeting->request);
	free(FCVM_TAKE(greeting->request));
}
