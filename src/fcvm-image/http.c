#include "http.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "bounds.h"
#include "config.h"
#include "text/parse.h"

#define CONNECT_LIMIT_S 30L
#define SILENCE_LIMIT_S 60L
#define MAX_REDIRECTS 10L
#define MAX_COMPLAINT_SIZE (64 * FCVM_KIB)

struct transfer {
	CURL *curl;
	const struct http_request *request;
	struct http_response *response;
	uint64_t received, sent;
	int failure;
	struct fcvm_error *err;
};

struct http_url_part http_url_part(const char *url, CURLUPart which)
{
	struct http_url_part part = { "" };
	CURLU *parsed = curl_url();
	char *text = NULL;

	if (parsed && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
	    curl_url_get(parsed, which, &text, CURLU_DEFAULT_PORT) == CURLUE_OK)
		snprintf(part.text, sizeof(part.text), "%s", text);
	curl_free(text);
	curl_url_cleanup(parsed);
	return part;
}

bool http_is_loopback(const char *url)
{
	struct http_url_part host = http_url_part(url, CURLUPART_HOST);
	struct in_addr address;

	if (inet_pton(AF_INET, host.text, &address) == 1)
		return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return strcasecmp(host.text, "localhost") == 0 || strcmp(host.text, "[::1]") == 0;
}

bool http_is_same_origin(const char *a, const char *b)
{
	static const CURLUPart parts[] = { CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT };

	for (size_t i = 0; i < FCVM_COUNT(parts); i++)
		if (strcasecmp(http_url_part(a, parts[i]).text, http_url_part(b, parts[i]).text) !=
		    0)
			return false;
	return true;
}

/* Of the last answer. It lasts until the next call. */
static const char *header_value(CURL *curl, const char *name)
{
	struct curl_header *header;

	return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
		       ? header->value
		       : "";
}

static int check_range(const struct transfer *transfer)
{
	const char *range = header_value(transfer->curl, "Content-Range");
	unsigned long long first_byte = transfer->request->first_byte;
	char expected[32];
	int length = snprintf(expected, sizeof(expected), "bytes %llu-", first_byte);

	if (strncasecmp(range, expected, (size_t)length) == 0)
		return 0;
	return fcvm_fail(transfer->err, -EIO,
			 "the server was asked for the bytes from %llu on, and sent \"%.60s\"",
			 first_byte, range);
}

static size_t on_body(char *bytes, size_t one, size_t size, void *object)
{
	struct transfer *transfer = object;
	const struct http_request *request = transfer->request;
	struct fcvm_buffer *complaint = &transfer->response->complaint;
	long status = 0;

	(void)one;
	curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
	if (status / 100 != 2) {
		fcvm_buffer_append(complaint, bytes, size);
		return complaint->length < MAX_COMPLAINT_SIZE ? size : 0;
	}
	if (status == 206 && transfer->received == 0)
		transfer->failure = check_range(transfer);

	/* A server may ignore the range and send the whole. */
	uint64_t offset = (status == 206 ? request->first_byte : 0) + transfer->received;

	if (transfer->failure == 0 && request->receive)
		transfer->failure =
			request->receive(request->context, offset, bytes, size, transfer->err);
	transfer->received += size;
	return transfer->failure < 0 ? 0 : size;
}

static size_t on_room(char *out, size_t one, size_t room, void *object)
{
	struct transfer *transfer = object;
	const struct http_body *body = &transfer->request->body;
	size_t size = MIN(room, body->size - transfer->sent);

	(void)one;
	if (size > 0 && transfer->failure == 0)
		transfer->failure = body->read(body->context, body->offset + transfer->sent, out,
					       size, transfer->err);
	transfer->sent += size;
	return transfer->failure < 0 ? CURL_READFUNC_ABORT : size;
}

/* After a redirect, or when a connection that was kept open turns out to be dead. */
static int on_rewind(void *object, curl_off_t offset, int whence)
{
	struct transfer *transfer = object;

	if (whence != SEEK_SET)
		return CURL_SEEKFUNC_CANTSEEK;
	transfer->sent = (uint64_t)offset;
	return CURL_SEEKFUNC_OK;
}

static int on_tick(void *object, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
		   curl_off_t sent)
{
	const struct http_request *request = ((struct transfer *)object)->request;

	(void)to_get, (void)got, (void)to_send, (void)sent;
	return request->is_cancelled && request->is_cancelled(request->context);
}

static void set_route(CURL *curl, const struct http_request *request)
{
	bool is_plain = fcvm_after_prefix(request->url, "http:");
	bool may_downgrade = is_plain || (request->trust && request->trust->is_unchecked);
	long silence_limit_s = request->silence_limit_s ?: SILENCE_LIMIT_S;

	curl_easy_setopt(curl, CURLOPT_URL, request->url);
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, may_downgrade ? "https,http" : "https");
	/* A form holds a secret, which must not be sent on to wherever a redirect says. */
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, request->form ? 0L : 1L);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, MIN(CONNECT_LIMIT_S, silence_limit_s));
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, silence_limit_s);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);

	/* As Docker has it: loopback is never proxied, and HTTP_PROXY counts in capitals too. */
	if (http_is_loopback(request->url))
		curl_easy_setopt(curl, CURLOPT_PROXY, "");
	else if (is_plain && !getenv("http_proxy"))
		curl_easy_setopt(curl, CURLOPT_PROXY, getenv("HTTP_PROXY"));
}

static void set_method(CURL *curl, struct transfer *transfer)
{
	const struct http_request *request = transfer->request;

	if (request->form)
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->form);
	if (!request->method)
		return;
	if (strcmp(request->method, "HEAD") == 0) {
		curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
		return;
	}
	curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
	curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
	curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->body.size);
	curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)(256 * FCVM_KIB));
	curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_room);
	curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_SEEKFUNCTION, on_rewind);
	curl_easy_setopt(curl, CURLOPT_SEEKDATA, transfer);
}

static int add_header(struct curl_slist **headers, const char *name, const char *value)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };

	if (!value)
		return 0;
	/* A token comes from a stranger, and must not add headers of its own. */
	fcvm_buffer_printf(&line, "%s: %.*s", name, (int)strcspn(value, "\r\n"), value);
	struct curl_slist *longer = fcvm_buffer_text(&line)
					    ? curl_slist_append(*headers, fcvm_buffer_text(&line))
					    : NULL;

	*headers = longer ?: *headers;
	return longer ? 0 : -ENOMEM;
}

static int add_headers(struct curl_slist **headers, const struct http_request *request)
{
	const struct http_body *body = &request->body;
	bool is_ranged = request->first_byte > 0 || request->end_byte > 0;
	char last[24] = "", wanted[64], sent[64];

	if (request->end_byte > 0)
		snprintf(last, sizeof(last), "%llu", (unsigned long long)request->end_byte - 1);
	snprintf(wanted, sizeof(wanted), "bytes=%llu-%s", (unsigned long long)request->first_byte,
		 last);
	snprintf(sent, sizeof(sent), "%llu-%llu", (unsigned long long)body->offset,
		 (unsigned long long)(body->offset + body->size - 1));
	if (add_header(headers, "Accept", request->accept) < 0 ||
	    add_header(headers, "Authorization", request->authorization) < 0 ||
	    add_header(headers, "Range", is_ranged ? wanted : NULL) < 0 ||
	    add_header(headers, "Content-Type", body->type) < 0)
		return -ENOMEM;
	return add_header(headers, "Content-Range", body->states_range ? sent : NULL);
}

/* Gives NULL for a `location` that is empty or malformed. */
static char *resolve(const char *base, const char *location)
{
	CURLU *url = *location ? curl_url() : NULL;
	char *text = NULL;

	if (url && curl_url_set(url, CURLUPART_URL, base, 0) == CURLUE_OK &&
	    curl_url_set(url, CURLUPART_URL, location, 0) == CURLUE_OK &&
	    curl_url_set(url, CURLUPART_FRAGMENT, NULL, 0) == CURLUE_OK)
		curl_url_get(url, CURLUPART_URL, &text, 0);
	char *copy = text ? strdup(text) : NULL;

	curl_free(text);
	curl_url_cleanup(url);
	return copy;
}

#define COPY_HEADER(curl, name, out) snprintf(out, sizeof(out), "%s", header_value(curl, name))

static void read_head(CURL *curl, const char *url, struct http_response *response)
{
	struct curl_header *header;
	curl_off_t retry_after = 0;
	char *last_url = NULL;

	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response->status);
	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
	curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_URL, &last_url);
	response->retry_after_s = retry_after;
	response->left_origin = last_url && !http_is_same_origin(url, last_url);
	response->last_url = response->left_origin ? strdup(last_url) : NULL;
	for (size_t i = 0;
	     curl_easy_header(curl, "WWW-Authenticate", i, CURLH_HEADER, -1, &header) == CURLHE_OK;
	     i++)
		fcvm_list_add(&response->challenges, header->value);
	response->location = resolve(last_url ?: url, header_value(curl, "Location"));
	COPY_HEADER(curl, "Docker-Content-Digest", response->content_digest);
	COPY_HEADER(curl, "Range", response->range);
	COPY_HEADER(curl, "OCI-Chunk-Min-Length", response->min_chunk_size);
	COPY_HEADER(curl, "Content-Type", response->content_type);
	response->content_type[strcspn(response->content_type, "; \t")] = '\0';
}

static int classify(CURLcode code)
{
	switch (code) {
	case CURLE_SSL_CONNECT_ERROR:
		return -EPROTO;
	case CURLE_PEER_FAILED_VERIFICATION:
		return -EKEYREJECTED;
	case CURLE_PARTIAL_FILE:
	case CURLE_GOT_NOTHING:
	case CURLE_RECV_ERROR:
	case CURLE_SEND_ERROR:
	case CURLE_HTTP2:
	case CURLE_HTTP2_STREAM:
		return -EAGAIN;
	case CURLE_COULDNT_CONNECT:
		return -ECONNREFUSED;
	case CURLE_OPERATION_TIMEDOUT:
		return -ETIMEDOUT;
	default:
		return -EIO;
	}
}

int http_perform(CURL *curl, const struct http_request *request, struct http_response *response,
		 struct fcvm_error *err)
{
	struct transfer transfer = { curl, request, response, .err = err };
	struct curl_slist *headers = NULL;
	char complaint[CURL_ERROR_SIZE] = "";

	if (!curl || add_headers(&headers, request) < 0) {
		curl_slist_free_all(headers);
		return fcvm_fail_memory(err);
	}
	set_route(curl, request);
	http_trust_apply(curl, request->trust);
	set_method(curl, &transfer);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "fcvm/" FCVM_VERSION);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, complaint);
	curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)(256 * FCVM_KIB));
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);

	CURLcode code = curl_easy_perform(curl);

	read_head(curl, request->url, response);
	curl_easy_reset(curl);
	curl_slist_free_all(headers);
	if (transfer.failure < 0 || code == CURLE_OK || response->status >= 400)
		return transfer.failure;
	return fcvm_fail(err, classify(code), "%s",
			 complaint[0] ? complaint : curl_easy_strerror(code));
}

void http_response_free(struct http_response *response)
{
	fcvm_list_free(&response->challenges);
	fcvm_buffer_free(&response->complaint);
	free(response->last_url);
	free(response->location);
	*response = (struct http_response){ 0 };
}

int http_receive_document(void *buffer, uint64_t offset, const void *bytes, size_t size,
			  struct fcvm_error *err)
{
	struct fcvm_buffer *document = buffer;

	if (offset + size > MAX_DOCUMENT_SIZE)
		return fcvm_fail(err, -EFBIG, "it is larger than the limit of %zu MiB",
				 MAX_DOCUMENT_SIZE / FCVM_MIB);
	document->length = MIN(document->length, offset);
	fcvm_buffer_append(document, bytes, size);
	return document->failed ? fcvm_fail_memory(err) : 0;
}
