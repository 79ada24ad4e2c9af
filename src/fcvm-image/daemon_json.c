#include "daemon_json.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>

#include "settings_file.h"
#include "text/address.h"
#include "text/env.h"
#include "text/parse.h"

#define SYSTEM_FILE "/etc/docker/daemon.json"

/* What follows http:// or https://, or NULL. */
static const char *after_scheme(const char *url)
{
	bool has_one = strncasecmp(url, "http://", strlen("http://")) == 0 ||
		       strncasecmp(url, "https://", strlen("https://")) == 0;

	return has_one ? strchr(url, '/') + 2 : NULL;
}

/* The messages do not repeat the URL, which may hold a secret. */
static int read_mirror(const char *url, struct hub_mirror *mirror, struct fcvm_error *err)
{
	const char *host = after_scheme(url);

	if (!host)
		return fcvm_fail(err, -EINVAL, "it must start with https:// or http://");
	const char *path = strchrnul(host, '/');
	size_t host_length = (size_t)(path - host), path_length = strlen(path);

	if (memchr(host, '@', host_length) || strpbrk(host, "?# "))
		return fcvm_fail(err, -EINVAL, "it must have no login, query, fragment or space");
	while (path_length > 0 && path[path_length - 1] == '/')
		path_length--;
	if (host_length >= sizeof(mirror->host) || path_length >= sizeof(mirror->base_path))
		return fcvm_fail(err, -EINVAL, "its host or its path is longer than 255 bytes");
	*mirror = (struct hub_mirror){ .uses_http = url[strlen("http")] == ':' };
	memcpy(mirror->host, host, host_length);
	memcpy(mirror->base_path, path, path_length);
	return 0;
}

static int read_mirrors(struct daemon_json *daemon, const cJSON *urls, struct fcvm_error *err)
{
	const cJSON *url;

	daemon->mirrors = calloc((size_t)cJSON_GetArraySize(urls) + 1, sizeof(*daemon->mirrors));
	if (!daemon->mirrors)
		return fcvm_fail_memory(err);
	cJSON_ArrayForEach(url, urls) {
		int r = read_mirror(url->valuestring, &daemon->mirrors[daemon->mirror_count++],
				    err);

		if (r < 0)
			return fcvm_fail_within(err, r, "mirror %zu", daemon->mirror_count);
	}
	return 0;
}

static int read_insecure(struct daemon_json *daemon, const cJSON *entries, struct fcvm_error *err)
{
	struct fcvm_address network;
	const cJSON *entry;

	cJSON_ArrayForEach(entry, entries) {
		const char *text = after_scheme(entry->valuestring) ?: entry->valuestring;
		const char *slash = strchrnul(text, '/');

		if (!*slash || !slash[1])
			fcvm_list_add_bytes(&daemon->insecure_hosts, text, (size_t)(slash - text));
		else if (fcvm_network_parse(text, &network, err) == 0)
			fcvm_list_add(&daemon->insecure_networks, text);
		else
			return fcvm_fail(
				err, -EINVAL,
				"the insecure registry \"%.200s\" is neither HOST[:PORT] nor "
				"a network",
				text);
	}
	return daemon->insecure_hosts.failed || daemon->insecure_networks.failed
		       ? fcvm_fail_memory(err)
		       : 0;
}

static int read_file(struct daemon_json *daemon, struct fcvm_error *err)
{
	static const struct setting known[] = {
		{ "registry-mirrors", SETTING_TEXTS },
		{ "insecure-registries", SETTING_TEXTS },
		{ 0 },
	};
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };
	FCVM_AUTO_JSON cJSON *document = NULL;
	const char *text = "";

	int r = settings_read(daemon->file, &contents, &text, err);

	/* The file is a daemon's, so it is often for root alone. */
	if (r == -ENOENT || r == -ENOTDIR || r == -EACCES)
		return 0;
	if (r == 0)
		r = settings_parse_json(text, &document, err)
			    ?: settings_check(document, known, err);
	if (r < 0)
		return r;
	return read_mirrors(daemon, settings_get(document, "registry-mirrors"), err)
		       ?: read_insecure(daemon, settings_get(document, "insecure-registries"), err);
}

int daemon_json_read(struct daemon_json *daemon, struct fcvm_error *err)
{
	const char *config_home = fcvm_getenv("XDG_CONFIG_HOME");

	snprintf(daemon->file, sizeof(daemon->file), "%s%s/docker/daemon.json",
		 config_home ?: fcvm_getenv("HOME") ?: "/nonexistent", config_home ? "" : "/.config");
	if (access(daemon->file, F_OK) < 0)
		snprintf(daemon->file, sizeof(daemon->file), SYSTEM_FILE);
	int r = read_file(daemon, err);

	return r < 0 ? fcvm_fail_within(err, r, "%s", daemon->file) : 0;
}

void daemon_json_free(struct daemon_json *daemon)
{
	free(FCVM_TAKE(daemon->mirrors));
	fcvm_list_free(&daemon->insecure_hosts);
	fcvm_list_free(&daemon->insecure_networks);
}

static bool is_in_networks(const struct fcvm_list *networks, const struct addrinfo *found)
{
	struct fcvm_address address;
	struct fcvm_error ignored;
	char text[NI_MAXHOST];

	if (getnameinfo(found->ai_addr, found->ai_addrlen, text, sizeof(text), NULL, 0,
			NI_NUMERICHOST) != 0 ||
	    fcvm_address_parse(text, &address, &ignored) < 0)
		return false;
	for (size_t i = 0; i < networks->count; i++) {
		struct fcvm_address network = fcvm_network_of(networks->items[i]);

		if (fcvm_network_contains(&network, &address))
			return true;
	}
	return false;
}

static bool resolves_into(const struct fcvm_list *networks, const char *registry)
{
	const char *start = registry + (*registry == '[');
	FCVM_AUTO_FREE char *host = strndup(start, strcspn(start, *registry == '[' ? "]" : ":"));
	struct addrinfo *all;
	bool is_inside = true;

	if (!host ||
	    getaddrinfo(host, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &all) != 0)
		return false;
	for (const struct addrinfo *each = all; each; each = each->ai_next)
		is_inside = is_inside && is_in_networks(networks, each);
	freeaddrinfo(all);
	return is_inside;
}

bool daemon_json_is_insecure(const struct daemon_json *daemon, const char *registry)
{
	/* Docker never takes its Hub for insecure, whatever the file says. */
	if (strcmp(registry, "docker.io") == 0)
		return false;
	return fcvm_list_has(&daemon->insecure_hosts, registry) ||
	       (daemon->insecure_networks.count > 0 &&
		resolves_into(&daemon->insecure_networks, registry));
}
