#include "upstream.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>

#include "policy.h"
#include "secrets.h"
#include "text/env.h"

#define HTTP_PORT 80
#define CONNECT_LIMIT_S 30L

static const char *setting(const char *lower, const char *upper)
{
	return fcvm_getenv(lower) ?: fcvm_getenv(upper);
}

/* As for curl: a domain stands for itself and all below it. */
static bool is_exempt(const char *name)
{
	const char *list = setting("no_proxy", "NO_PROXY") ?: "";

	for (size_t length; *(list += strspn(list, ", ")); list += length) {
		size_t prefix = strspn(list, "*."), size = strcspn(list + prefix, ", :");
		const char *end = name + strlen(name) - MIN(size, strlen(name));

		length = strcspn(list, ", ");
		if ((length == 1 && *list == '*') ||
		    (size > 0 && strlen(end) == size &&
		     strncasecmp(end, list + prefix, size) == 0 && (end == name || end[-1] == '.')))
			return true;
	}
	return false;
}

static const char *choose_proxy(const char *name, unsigned port)
{
	const char *proxy = port == HTTP_PORT ? setting("http_proxy", "HTTP_PROXY")
					      : setting("https_proxy", "HTTPS_PROXY");

	return is_exempt(name) ? NULL : proxy ?: setting("all_proxy", "ALL_PROXY");
}

static int check_address(const struct fcvm_address *address, unsigned port, struct fcvm_error *err)
{
	const char *obstacle = policy_find_obstacle(address, port);

	return obstacle ? fcvm_fail(err, -EACCES, "its address %s %s",
				    fcvm_address_format(address).text, obstacle)
			: 0;
}

int upstream_check(const struct upstream *upstream, unsigned port, struct fcvm_error *err)
{
	int r = 0;

	for (size_t i = 0; i < upstream->address_count && r == 0; i++)
		r = check_address(&upstream->addresses[i], port, err);
	return r;
}

/* A proxy resolves the name again, and may take any of its addresses, or know what we do not. */
static int resolve(struct upstream *upstream, const char *name, unsigned port, bool has_proxy,
		   struct fcvm_error *err)
{
	const struct addrinfo wanted = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *all;
	bool has_refused = false;

	int code = getaddrinfo(name, NULL, &wanted, &all);
	if (code != 0)
		return has_proxy ? 0
				 : fcvm_fail(err, -EHOSTUNREACH, "the host cannot resolve it: %s",
					     gai_strerror(code));
	for (const struct addrinfo *one = all; one; one = one->ai_next) {
		struct fcvm_address address = fcvm_address_of_socket(one->ai_addr);

		if (check_address(&address, port, err) < 0)
			has_refused = true;
		else if (upstream->address_count < UPSTREAM_MAX_ADDRESSES)
			upstream->addresses[upstream->address_count++] = address;
	}
	freeaddrinfo(all);
	return has_refused && (has_proxy || upstream->address_count == 0) ? -EACCES : 0;
}

/* So libcurl asks no name server, whose second answer could differ. */
static struct curl_slist *pin_addresses(const struct upstream *upstream, const char *name,
					unsigned port)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer entry = { 0 };

	fcvm_buffer_printf(&entry, "%s:%u", name, port);
	for (size_t i = 0; i < upstream->address_count; i++)
		fcvm_buffer_printf(
			&entry, upstream->addresses[i].family == AF_INET ? "%c%s" : "%c[%s]",
			i == 0 ? ':' : ',', fcvm_address_format(&upstream->addresses[i]).text);
	return fcvm_buffer_text(&entry) ? curl_slist_append(NULL, fcvm_buffer_text(&entry)) : NULL;
}

static void append_part(CURLU *url, CURLUPart part, unsigned flags, const char *fallback,
			struct fcvm_buffer *out)
{
	char *text = NULL;

	curl_url_get(url, part, &text, flags);
	fcvm_buffer_append_text(out, text ?: fallback);
	curl_free(text);
}

static void take_login(struct upstream *upstream, CURLU *url)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer login = { 0 };

	append_part(url, CURLUPART_USER, CURLU_URLDECODE, "", &login);
	fcvm_buffer_append_text(&login, ":");
	append_part(url, CURLUPART_PASSWORD, CURLU_URLDECODE, "", &login);
	upstream->login.failed = !fcvm_buffer_text(&login);
	if (login.length <= 1 || login.failed)
		return;
	fcvm_buffer_append_text(&upstream->login, "Proxy-Authorization: Basic ");
	size_t start = upstream->login.length;

	secrets_append_base64(&upstream->login, login.data, login.length);
	fcvm_list_add_bytes(&upstream->echoes, (char *)upstream->login.data + start,
			    upstream->login.length - start);
	fcvm_buffer_append_text(&upstream->login, "\r\n");
}

/* Most proxies tunnel only to HTTPS's port, so plain HTTP is spoken with the proxy itself. */
static int aim_at_proxy(struct upstream *upstream, const char *proxy, struct fcvm_buffer *target,
			struct fcvm_error *err)
{
	CURLU *url = curl_url();
	bool is_url =
		url && curl_url_set(url, CURLUPART_URL, proxy, CURLU_GUESS_SCHEME) == CURLUE_OK;

	if (is_url) {
		upstream->is_proxy = true;
		append_part(url, CURLUPART_HOST, 0, "", target);
		fcvm_buffer_append_text(target, ":");
		append_part(url, CURLUPART_PORT, 0, "80", target);
		take_login(upstream, url);
	}
	curl_url_cleanup(url);
	if (!is_url)
		return fcvm_fail(err, -EINVAL, "the host's http_proxy is not a URL");
	return fcvm_buffer_text(&upstream->login) && !upstream->echoes.failed
		       ? 0
		       : fcvm_fail_memory(err);
}

/* libcurl's own words could hold the proxy's URL, and the guest may read these. */
static int explain(CURL *curl, CURLcode code, bool has_proxy, struct fcvm_error *err)
{
	long status = 0, cause = 0;

	curl_easy_getinfo(curl, CURLINFO_HTTP_CONNECTCODE, &status);
	curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &cause);
	if (status != 0)
		return fcvm_fail(err, -ECONNREFUSED, "the host's proxy answered %ld", status);
	return fcvm_fail(err, -ECONNREFUSED, "%s cannot be reached: %s",
			 has_proxy ? "the host's proxy" : "it",
			 cause ? strerror((int)cause) : curl_easy_strerror(code));
}

static int dial(struct upstream *upstream, CURL *curl, bool has_proxy, struct fcvm_error *err)
{
	curl_socket_t socket = -1;
	char *address = NULL;

	curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
	curl_easy_setopt(curl, CURLOPT_HTTPPROXYTUNNEL, 1L);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_LIMIT_S);
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	CURLcode code = curl_easy_perform(curl);

	if (code != CURLE_OK)
		return explain(curl, code, has_proxy, err);
	curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &socket);
	curl_easy_getinfo(curl, CURLINFO_PRIMARY_IP, &address);
	snprintf(upstream->way, sizeof(upstream->way), "%s%s",
		 has_proxy ? "through the host's proxy" : "at ", has_proxy ? "" : address ?: "");
	int fd = fcntl(socket, F_DUPFD_CLOEXEC, 0);

	return fd < 0 ? fcvm_fail_errno(err, "keep the connection") : fd;
}

static bool has_scheme(const char *url, const char *start)
{
	return strncasecmp(url, start, strlen(start)) == 0;
}

int upstream_connect(struct upstream *upstream, const char *name, unsigned port,
		     struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer url = { 0 };
	const char *proxy = choose_proxy(name, port);

	/* Its TLS would be libcurl's, and end with that. */
	if (proxy && has_scheme(proxy, "https:"))
		return fcvm_fail(err, -ENOTSUP, "the host's proxy must be http:// or socks5://");
	int r = resolve(upstream, name, port, proxy, err);

	fcvm_buffer_append_text(&url, "http://");
	if (r == 0 && proxy && port == HTTP_PORT && !has_scheme(proxy, "socks"))
		r = aim_at_proxy(upstream, proxy, &url, err);
	else
		fcvm_buffer_printf(&url, "%s:%u", name, port);
	if (r < 0)
		return r;
	struct curl_slist *pinned =
		upstream->address_count > 0 ? pin_addresses(upstream, name, port) : NULL;
	CURL *curl = curl_easy_init();

	if (!curl || (upstream->address_count > 0 && !pinned) ||
	    curl_easy_setopt(curl, CURLOPT_URL, fcvm_buffer_text(&url)) != CURLE_OK ||
	    curl_easy_setopt(curl, CURLOPT_RESOLVE, pinned) != CURLE_OK ||
	    curl_easy_setopt(curl, CURLOPT_PROXY, proxy && !upstream->is_proxy ? proxy : "") !=
		    CURLE_OK)
		r = fcvm_fail_memory(err);
	else
		r = dial(upstream, curl, proxy, err);
	curl_easy_cleanup(curl);
	curl_slist_free_all(pinned);
	return r;
}

void upstream_free(struct upstream *upstream)
{
	fcvm_buffer_free(&upstream->login);
	fcvm_list_free(&upstream->echoes);
}
