#include "text/secret.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "core/io.h"
#include "ops/subprocess.h"
#include "text/env.h"
#include "text/parse.h"

#define HTTPS_PORT 443
#define BLANKS " \t\r\n"

/* With room for the blank lines around a value. */
#define MAX_FILE_SIZE (2 * (size_t)FCVM_MAX_SECRET_SIZE)

static size_t measure_name(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return isdigit((unsigned char)*text) ? 0 : length;
}

static int check_host(const char *text, struct fcvm_destination *host, struct fcvm_error *err)
{
	if (!host->name[0] || strcmp(host->name, "*") == 0)
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is not HOST or *.DOMAIN", text);
	if (host->ports.first == 0)
		host->ports = (struct fcvm_port_range){ HTTPS_PORT, HTTPS_PORT };
	return 0;
}

/* No message repeats a text that lacks the form, since that may be the value itself. */
int fcvm_secret_parse(const char *text, struct fcvm_secret *ret, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list hosts = { 0 };
	int length = (int)MIN(measure_name(text), FCVM_MAX_SECRET_NAME_LENGTH);

	*ret = (struct fcvm_secret){ 0 };
	if (length == 0 || text[length] != '@' || !text[length + 1])
		return fcvm_fail(err, -EINVAL,
				 "give NAME@HOST[,HOST...], with the value in the variable NAME");
	memcpy(ret->name, text, (size_t)length);
	snprintf(ret->placeholder, sizeof(ret->placeholder), "fcvm-secret-%.*s-placeholder", length,
		 text);

	int r = fcvm_destinations_split(text + length + 1, &hosts, err);
	if (r == 0 && (hosts.count == 0 || hosts.count > FCVM_MAX_SECRET_HOSTS))
		r = fcvm_fail(err, -E2BIG, "a secret has 1 to %d hosts", FCVM_MAX_SECRET_HOSTS);
	if (r == 0)
		r = fcvm_destinations_parse(&hosts, &ret->hosts, err);
	for (size_t i = 0; i < hosts.count && r == 0; i++)
		r = check_host(hosts.items[i], &ret->hosts.items[i], err);
	if (r < 0)
		fcvm_secret_free(ret);
	return r < 0 ? fcvm_fail_within(err, r, "%s", ret->name) : 0;
}

void fcvm_secret_free(struct fcvm_secret *secret)
{
	fcvm_destinations_free(&secret->hosts);
}

const char *fcvm_secret_find(const struct fcvm_list *texts, const char *name)
{
	for (size_t i = texts->count; i-- > 0;) {
		const char *rest = fcvm_after_prefix(texts->items[i], name);

		if (rest && (*rest == '@' || *rest == '='))
			return texts->items[i];
	}
	return NULL;
}

static int check_form(const char *file, struct fcvm_error *err)
{
	return measure_name(file) > 0 && file[measure_name(file)] == '='
		       ? 0
		       : fcvm_fail(err, -EINVAL, "--secret-file: give NAME=FILE");
}

int fcvm_secret_check_files(const struct fcvm_list *specs, const struct fcvm_list *files,
			    struct fcvm_error *err)
{
	for (size_t i = 0; i < files->count; i++) {
		FCVM_AUTO_FREE char *name = strndup(files->items[i], measure_name(files->items[i]));

		if (check_form(files->items[i], err) < 0)
			return -EINVAL;
		if (name && !fcvm_secret_find(specs, name))
			return fcvm_fail(
				err, -EINVAL,
				"--secret-file: the VM has no secret %.128s; --secret gives "
				"it one",
				name);
	}
	return 0;
}

static int read_file(const char *file, struct fcvm_buffer *contents, struct fcvm_error *err)
{
	size_t length = measure_name(file);
	int r = fcvm_read_file(AT_FDCWD, file + length + 1, MAX_FILE_SIZE, contents);

	return r < 0 ? fcvm_fail_code(err, r, "read the --secret-file of %.*s", (int)length, file)
		     : 0;
}

int fcvm_secret_hold_file(const char *file, struct fcvm_list *files, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };

	int r = check_form(file, err) ?: read_file(file, &contents, err);
	if (r < 0)
		return r;
	FCVM_AUTO_CLOSE int copy = memfd_create("secret", MFD_CLOEXEC);
	/* It outlasts an exec, and is out of the way of a chain's own descriptors. */
	int held = fcntl(copy, F_DUPFD, FCVM_MAX_SUBPROCESS_FDS);

	if (held < 0 || fcvm_write_all(held, contents.data, contents.length) < 0)
		return fcvm_fail_errno(err, "keep a --secret-file");
	fcvm_list_printf(files, "%.*s=/proc/%d/fd/%d", (int)measure_name(file), file, getpid(),
			 held);
	return files->failed ? fcvm_fail_memory(err) : 0;
}

static int trim(const char *name, struct fcvm_buffer *value, struct fcvm_error *err)
{
	const char *text = fcvm_buffer_text(value);

	if (!text)
		return fcvm_fail_memory(err);
	const char *start = fcvm_skip_bom(text);

	fcvm_buffer_consume(value, (size_t)(start - text) + strspn(start, BLANKS));
	while (value->length > 0 && isspace(value->data[value->length - 1]))
		value->length--;
	if (value->length > strlen(name) && memcmp(value->data, name, strlen(name)) == 0 &&
	    value->data[strlen(name)] == '=')
		return fcvm_fail(err, -EINVAL,
				 "the secret %s starts with %s=; give its value alone", name, name);
	for (size_t i = 0; i < value->length; i++)
		if (iscntrl(value->data[i]))
			return fcvm_fail(err, -EINVAL,
					 "the secret %s has a line break or a control character, "
					 "which no header can hold",
					 name);
	if (value->length < FCVM_MIN_SECRET_SIZE || value->length > FCVM_MAX_SECRET_SIZE)
		return fcvm_fail(err, -EINVAL,
				 "the secret %s has %zu bytes, and must have %d to %d", name,
				 value->length, FCVM_MIN_SECRET_SIZE, FCVM_MAX_SECRET_SIZE);
	return 0;
}

int fcvm_secret_read(const char *name, const struct fcvm_list *files, struct fcvm_buffer *value,
		     struct fcvm_error *err)
{
	const char *file = fcvm_secret_find(files, name);

	if (file)
		return read_file(file, value, err) ?: trim(name, value, err);
	if (!fcvm_getenv(name))
		return fcvm_fail(
			err, -ENOKEY,
			"the secret %s has no value; export %s, or give --secret-file %s=FILE",
			name, name, name);
	fcvm_buffer_append_text(value, fcvm_getenv(name));
	return trim(name, value, err);
}
