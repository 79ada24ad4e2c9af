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
	uint64_t received;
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

static bool same_origin(const char *a, const char *b)
{
	static const CURLUPart parts[] = { CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT };

	for (size_t i = 0; i < FCVM_COUNT(parts); i++)
		if (strcasecmp(http_url_part(a, parts[i]).text, http_url_part(b, parts[i]).text) !=
		    0)
			return false;
	return true;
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
	/* A server may ignore the range and send the whole. */
	uint64_t offset = (status == 206 ? request->first_byte : 0) + transfer->received;

	transfer->failure = request->receive(request->context, offset, bytes, size, transfer->err);
	transfer->received += size;
	return transfer->failure < 0 ? 0 : size;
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

	curl_easy_setopt(curl, CURLOPT_URL, request->url);
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, may_downgrade ? "https,http" : "https");
	/* A form holds a secret, which must not be sent on to wherever a redirect says. */
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, request->form ? 0L : 1L);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_LIMIT_S);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, SILENCE_LIMIT_S);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);

	/* As Docker has it: loopback is never proxied, and HTTP_PROXY counts in capitals too. */
	if (http_is_loopback(request->url))
		curl_easy_setopt(curl, CURLOPT_PROXY, "");
	else if (is_plain && !getenv("http_proxy"))
		curl_easy_setopt(curl, CURLOPT_PROXY, getenv("HTTP_PROXY"));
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

static void read_head(CURL *curl, const char *url, struct http_response *response)
{
	struct curl_header *header;
	curl_off_t retry_after = 0;
	char *last_url = NULL;

	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response->status);
	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
	curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_URL, &last_url);
	response->retry_after_s = retry_after;
	response->left_origin = last_url && !same_origin(url, last_url);
	response->last_url = response->left_origin ? strdup(last_url) : NULL;
	for (size_t i = 0;
	     curl_easy_header(curl, "WWW-Authenticate", i, CURLH_HEADER, -1, &header) == CURLHE_OK;
	     i++)
		fcvm_list_add(&response->challenges, header->value);
	if (curl_easy_header(curl, "Docker-Content-Digest", 0, CURLH_HEADER, -1, &header) ==
	    CURLHE_OK)
		snprintf(response->content_digest, sizeof(response->content_digest), "%s",
			 header->value);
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
	char complaint[CURL_ERROR_SIZE] = "", range[32];

	snprintf(range, sizeof(range), "bytes=%llu-", (unsigned long long)request->first_byte);
	if (!curl || add_header(&headers, "Accept", request->accept) < 0 ||
	    add_header(&headers, "Authorization", request->authorization) < 0 ||
	    add_header(&headers, "Range", request->first_byte > 0 ? range : NULL) < 0) {
		curl_slist_free_all(headers);
		return fcvm_fail_memory(err);
	}
	set_route(curl, request);
	http_trust_apply(curl, request->trust);
	if (request->form)
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->form);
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
