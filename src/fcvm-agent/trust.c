#include "trust.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/io.h"
#include "core/variables.h"

/* It is in memory, and so in no image that is committed. */
#define DIRECTORY "/dev/fcvm-trust"

#define MAX_BUNDLE_SIZE (8 * FCVM_MIB)

struct path {
	char text[64];
};

static const char *find_systems_bundle(void)
{
	static const char *const paths[] = {
		"/etc/ssl/certs/ca-certificates.crt",
		"/etc/pki/tls/certs/ca-bundle.crt",
		"/etc/ssl/ca-bundle.pem",
		"/etc/ssl/cert.pem",
	};

	for (size_t i = 0; i < FCVM_COUNT(paths); i++)
		if (access(paths[i], R_OK) == 0)
			return paths[i];
	return "";
}

/* Each bundle that a user names has a copy of its own. */
static struct path path_for(const char *base)
{
	struct path path = { DIRECTORY "/ca-certificates.crt" };
	uint32_t hash = 0;

	for (const char *c = base; c && *c; c++)
		hash = hash * 31 + (unsigned char)*c;
	if (base)
		snprintf(path.text, sizeof(path.text), DIRECTORY "/%08x.crt", hash);
	return path;
}

/* A copy starts with the authority, and has the time of its base. */
static bool is_current(const char *path, const char *authority, const struct stat *base)
{
	FCVM_AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	size_t size = strlen(authority);
	FCVM_AUTO_FREE char *start = malloc(size);
	struct stat copy;

	return start && fd >= 0 && fstat(fd, &copy) == 0 &&
	       copy.st_size == base->st_size + (off_t)size &&
	       copy.st_mtim.tv_sec == base->st_mtim.tv_sec &&
	       fcvm_pread_all(fd, start, size, 0) == 0 && memcmp(start, authority, size) == 0;
}

/* An image may get its bundle only later, so each command looks again. */
static int write_bundle(const char *path, const char *authority, const char *base)
{
	FCVM_AUTO_CLOSE int source = open(base, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };
	char draft[] = DIRECTORY "/XXXXXX";
	struct stat status = { 0 };

	if (source < 0 || fstat(source, &status) < 0 || !S_ISREG(status.st_mode))
		status = (struct stat){ 0 };
	if (is_current(path, authority, &status))
		return 0;
	int r = status.st_size > 0 ? fcvm_read_to_end(source, MAX_BUNDLE_SIZE, &contents) : 0;
	if (r < 0 || (r = fcvm_make_directories(DIRECTORY, 0755)) < 0)
		return r;
	FCVM_AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0)
		return fcvm_errno();
	r = fcvm_write_all(fd, authority, strlen(authority))
		    ?: fcvm_write_all(fd, contents.data, contents.length);
	if (r == 0 && (fchmod(fd, 0644) < 0 ||
		       futimens(fd, (struct timespec[]){ status.st_mtim, status.st_mtim }) < 0 ||
		       rename(draft, path) < 0))
		r = fcvm_errno();
	if (r < 0)
		unlink(draft);
	return r;
}

static const char *value_of(const struct fcvm_process *process, const char *name)
{
	const char *value = fcvm_env_get(&process->env, name);

	return value && *value ? value : NULL;
}

int trust_authority(struct fcvm_process *process, struct fcvm_error *err)
{
	static const char *const variables[] = {
		"SSL_CERT_FILE", "CURL_CA_BUNDLE",     "GIT_SSL_CAINFO",
		"PIP_CERT",	 "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
	};
	FCVM_AUTO_LIST struct fcvm_list assignments = { 0 };
	struct path written = { "" };

	for (size_t i = 0; process->authority && i < FCVM_COUNT(variables); i++) {
		const char *base =
			value_of(process, variables[i]) ?: value_of(process, variables[0]);
		struct path path = path_for(base);

		int r = strcmp(path.text, written.text) == 0
				? 0
				: write_bundle(path.text, process->authority,
					       base ?: find_systems_bundle());
		if (r < 0)
			return fcvm_fail_code(err, r, "write %s", path.text);
		written = path;
		fcvm_list_printf(&assignments, "%s=%s", variables[i], path.text);
	}
	fcvm_env_merge(&process->env, &assignments);
	return 0;
}
