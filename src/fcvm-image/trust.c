#include "trust.h"

#include <fcntl.h>
#include <string.h>

#include "bounds.h"
#include "core/io.h"
#include "text/env.h"

static bool has_suffix(const char *name, const char *suffix)
{
	const char *dot = strrchr(name, '.');

	return dot && strcmp(dot, suffix) == 0;
}

static int add_trusted_file(struct http_trust *trust, const char *directory, const char *name)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer path = { 0 };

	fcvm_buffer_printf(&path, "%s/%s", directory, name);
	if (!fcvm_buffer_text(&path))
		return -ENOMEM;
	if (has_suffix(name, ".crt")) {
		fcvm_buffer_append_text(&trust->authorities, "\n");
		return fcvm_read_file(AT_FDCWD, fcvm_buffer_text(&path), MAX_DOCUMENT_SIZE,
				      &trust->authorities);
	}
	if (!has_suffix(name, ".cert") || trust->certificate)
		return 0;
	trust->certificate = strdup(fcvm_buffer_text(&path));
	path.length -= strlen(".cert");
	fcvm_buffer_append_text(&path, ".key");
	trust->key = strdup(fcvm_buffer_text(&path) ?: "");
	return trust->certificate && trust->key ? 0 : -ENOMEM;
}

static int add_directory(struct http_trust *trust, const char *path, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	int r = fcvm_list_dir(AT_FDCWD, path, &names);

	for (size_t i = 0; i < names.count && r == 0; i++)
		r = add_trusted_file(trust, path, names.items[i]);
	return r < 0 ? fcvm_fail_code(err, r, "read the certificates in %s", path) : 0;
}

int http_trust_add_host(struct http_trust *trust, const char *host, const char *directory,
			struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list paths = { 0 };

	if (directory)
		return add_directory(trust, directory, err);
	fcvm_list_printf(&paths, "%s/.config/containers/certs.d/%s", getenv("HOME") ?: "", host);
	fcvm_list_printf(&paths, "/etc/containers/certs.d/%s", host);
	fcvm_list_printf(&paths, "/etc/docker/certs.d/%s", host);
	for (size_t i = 0; i < paths.count; i++)
		if (access(paths.items[i], R_OK) == 0)
			return add_directory(trust, paths.items[i], err);
	return 0;
}

void http_trust_free(struct http_trust *trust)
{
	fcvm_buffer_free(&trust->authorities);
	free(FCVM_TAKE(trust->certificate));
	free(FCVM_TAKE(trust->key));
}

void http_trust_apply(CURL *curl, const struct http_trust *trust)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer all = { 0 };
	char *bundle = getenv("SSL_CERT_FILE");

	if (bundle && *bundle)
		curl_easy_setopt(curl, CURLOPT_CAINFO, bundle);
	else
		curl_easy_getinfo(curl, CURLINFO_CAINFO, &bundle);
	if (fcvm_getenv("SSL_CERT_DIR"))
		curl_easy_setopt(curl, CURLOPT_CAPATH, fcvm_getenv("SSL_CERT_DIR"));
	if (!trust)
		return;

	/* The system's authorities stay, since blobs may be redirected to public storage. */
	if (trust->authorities.length > 0) {
		if (bundle)
			fcvm_read_file(AT_FDCWD, bundle, MAX_DOCUMENT_SIZE, &all);
		fcvm_buffer_append(&all, trust->authorities.data, trust->authorities.length);
		curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB,
				 &((struct curl_blob){ all.data, all.length, CURL_BLOB_COPY }));
	}
	curl_easy_setopt(curl, CURLOPT_SSLCERT, trust->certificate);
	curl_easy_setopt(curl, CURLOPT_SSLKEY, trust->key);
	curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, trust->is_unchecked ? 0L : 1L);
	curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, trust->is_unchecked ? 0L : 2L);
}
