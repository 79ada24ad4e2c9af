#include "text/health_url.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "core/frame.h"
#include "text/parse.h"

#define MAX_URL_LENGTH 4096

static bool is_plain_ascii(const char *text)
{
	while (isgraph((unsigned char)*text))
		text++;
	return !*text;
}

int fcvm_health_url_encode(const char *url, struct fcvm_buffer *fields, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer request = { 0 };
	const char *rest = fcvm_after_prefix(url, "http://") ?: "";
	size_t host_length = strcspn(rest, "/?#");
	const char *path = rest + host_length;
	char host[300];
	int64_t port = 80;

	snprintf(host, sizeof(host), "%.*s", (int)host_length, rest);
	const char *colon = strchr(strchr(host, ']') ?: host, ':');

	if (!host[0] || strchr(host, '@') || strlen(url) > MAX_URL_LENGTH || !is_plain_ascii(url) ||
	    (colon && fcvm_parse_number(colon + 1, 1, UINT16_MAX, &port, err) < 0))
		return fcvm_fail(err, -EINVAL,
				 "\"%.200s\" is not a URL such as http://localhost:8080/health",
				 url);

	fcvm_buffer_printf(
		&request,
		"GET %s%.*s HTTP/1.1\r\nHost: %s\r\nUser-Agent: fcvm\r\nConnection: close\r\n\r\n",
		*path == '/' ? "" : "/", (int)strcspn(path, "#"), path, host);
	fcvm_put_number(fields, FCVM_FIELD_PORT, (uint64_t)port);
	fcvm_put_bytes(fields, FCVM_FIELD_REQUEST, request.data, request.length);
	return request.failed || fields->failed ? fcvm_fail_memory(err) : 0;
}
