#include "secrets.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "core/io.h"
#include "text/format.h"
#include "text/parse.h"
#include "text/secret.h"

/* More than is ever read, so that the buffer leaves no copy behind by growing. */
#define VALUE_ROOM (256 * FCVM_KIB)

#define MAX_CERTIFICATE_SIZE FCVM_MIB

static int add(struct secrets *secrets, const char *spec, struct fcvm_error *err)
{
	if (secrets->specs.count == FCVM_MAX_SECRETS)
		return fcvm_fail(err, -E2BIG, "a VM can have %d secrets at most", FCVM_MAX_SECRETS);
	fcvm_list_add(&secrets->specs, spec);
	return secrets->specs.failed ? fcvm_fail_memory(err) : 0;
}

int secrets_choose(struct secrets *secrets, const struct fcvm_list *specs, struct fcvm_error *err)
{
	for (size_t i = 0; i < specs->count; i++) {
		FCVM_AUTO_SECRET struct fcvm_secret secret = { 0 };

		int r = fcvm_secret_parse(specs->items[i], &secret, err);
		if (r == 0 && fcvm_secret_find(&secrets->specs, secret.name))
			r = fcvm_fail(err, -EINVAL, "%s is given twice; join its hosts with commas",
				      secret.name);
		if (r < 0 || (r = add(secrets, specs->items[i], err)) < 0)
			return fcvm_fail_within(err, r, "--secret");
	}
	return 0;
}

/* A stranger's snapshot could otherwise name any of the caller's variables, and any host. */
static int inherit(struct secrets *secrets, const char *spec, bool is_trusted,
		   struct fcvm_error *err)
{
	FCVM_AUTO_SECRET struct fcvm_secret secret = { 0 };

	if (fcvm_secret_parse(spec, &secret, err) < 0)
		return fcvm_fail_within(err, -EBADMSG, "a recorded secret is damaged");
	if (fcvm_secret_find(&secrets->specs, secret.name))
		return 0;
	return is_trusted ? add(secrets, spec, err)
			  : fcvm_fail(err, -ENOKEY,
				      "the snapshot was imported, and wants the secret %s; if you "
				      "trust it with that, add --secret '%.600s'",
				      secret.name, spec);
}

int secrets_follow(struct secrets *secrets, const cJSON *network, bool is_trusted,
		   struct fcvm_error *err)
{
	const cJSON *authority = fcvm_json_get(network, "authority");
	const char *seed = fcvm_json_text(authority, "seed");
	const char *certificate = fcvm_json_text(authority, "certificate");
	FCVM_AUTO_LIST struct fcvm_list earlier = { 0 };
	bool is_unchanged = true;
	int r = 0;

	fcvm_json_strings(network, "secrets", &earlier);
	for (size_t i = 0; i < secrets->specs.count; i++)
		is_unchanged = is_unchanged && fcvm_list_has(&earlier, secrets->specs.items[i]);
	for (size_t i = 0; i < earlier.count && r == 0; i++)
		r = inherit(secrets, earlier.items[i], is_trusted, err);
	/* A warm workload has read its source's certificate, and will trust no other key. */
	if (r == 0 && fcvm_is_hex(seed, EGRESS_SEED_DIGITS, EGRESS_SEED_DIGITS)) {
		memcpy(secrets->seed, seed, EGRESS_SEED_DIGITS);
		if (is_unchanged && *certificate && strlen(certificate) <= MAX_CERTIFICATE_SIZE)
			secrets->certificate = strdup(certificate);
	}
	return earlier.failed ? fcvm_fail_memory(err) : r;
}

static void wipe(struct fcvm_buffer *buffer)
{
	if (buffer->storage)
		explicit_bzero(buffer->storage, buffer->capacity);
	fcvm_buffer_free(buffer);
}

/* /proc shows the environment that a process started with, and the keeper is a fork of this one. */
static void take_from_environment(const char *name)
{
	char *value = getenv(name);

	if (value)
		explicit_bzero(value, strlen(value));
	unsetenv(name);
}

static int write_secret(int fd, const char *spec, const struct fcvm_list *files,
			struct fcvm_error *err)
{
	FCVM_CLEANUP(wipe) struct fcvm_buffer value = { 0 };
	FCVM_AUTO_SECRET struct fcvm_secret secret = { 0 };

	fcvm_buffer_reserve(&value, VALUE_ROOM);
	int r = fcvm_secret_parse(spec, &secret, err)
			?: fcvm_secret_read(secret.name, files, &value, err);
	if (r < 0)
		return r;
	take_from_environment(secret.name);
	fcvm_buffer_append_text(&value, "\n");
	if (dprintf(fd, "%s\n", spec) < 0 || fcvm_write_all(fd, value.data, value.length) < 0)
		return fcvm_fail_errno(err, "pass the secret %s on", secret.name);
	return 0;
}

int secrets_gather(struct secrets *secrets, const struct fcvm_list *files, struct fcvm_error *err)
{
	int r = fcvm_secret_check_files(&secrets->specs, files, err);
	if (r < 0 || secrets->specs.count == 0)
		return r;
	secrets->values = memfd_create("secrets", MFD_CLOEXEC);
	if (secrets->values < 0 ||
	    (!*secrets->seed && fcvm_random_hex(secrets->seed, EGRESS_SEED_DIGITS) < 0) ||
	    dprintf(secrets->values, "%s\n", secrets->seed) < 0)
		return fcvm_fail_errno(err, "make a file for the secrets");
	for (size_t i = 0; i < secrets->specs.count && r == 0; i++)
		r = write_secret(secrets->values, secrets->specs.items[i], files, err);
	lseek(secrets->values, 0, SEEK_SET);
	return r;
}

void secrets_describe(const struct secrets *secrets, cJSON *network)
{
	if (secrets->specs.count == 0)
		return;
	cJSON *authority = cJSON_CreateObject();

	fcvm_json_set_text(authority, "seed", secrets->seed);
	fcvm_json_set_text(authority, "certificate", secrets->certificate);
	fcvm_json_set_strings(network, "secrets", &secrets->specs);
	fcvm_json_set(network, "authority", authority);
}
