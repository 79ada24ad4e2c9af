#include "text/reference.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "text/parse.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define HUB "docker.io"

const char *fcvm_digest_digits(const char *digest)
{
	const char *digits = fcvm_after_prefix(digest, FCVM_DIGEST_PREFIX);

	return digits && fcvm_is_hex(digits, FCVM_DIGEST_LENGTH, FCVM_DIGEST_LENGTH) ? digits
										     : NULL;
}

/* Runs of letters and digits, joined by a slash, a dot, one or two underscores, or dashes. */
static bool is_repository(const char *text)
{
	for (;;) {
		size_t run = strspn(text, LOWER DIGITS);

		text += run;
		if (run == 0 || !*text)
			return run > 0;
		if (*text == '-')
			text += strspn(text, "-");
		else if (*text == '_')
			text += text[1] == '_' ? 2 : 1;
		else if (*text == '.' || *text == '/')
			text++;
		else
			return false;
	}
}

static bool is_registry(const char *text)
{
	if (*text == '[') {
		text += 1 + strspn(text + 1, DIGITS "abcdefABCDEF:");
		if (*text++ != ']')
			return false;
	} else {
		if (!isalnum((unsigned char)*text))
			return false;
		text += strspn(text, LOWER UPPER DIGITS ".-");
	}
	return !*text || (*text == ':' && text[1] && !text[1 + strspn(text + 1, DIGITS)]);
}

static bool is_tag(const char *text)
{
	return *text && !strchr(".-", *text) && !text[strspn(text, LOWER UPPER DIGITS "_.-")];
}

/* Cuts `text` at `separator`, if there is one, and returns what followed. */
static char *cut(char *separator)
{
	if (!separator)
		return NULL;
	*separator = '\0';
	return separator + 1;
}

static bool copy(char *to, size_t size, const char *prefix, const char *text)
{
	return (size_t)snprintf(to, size, "%s%s", prefix, text) < size;
}

static bool starts_with_registry(const char *text)
{
	size_t first_length = strcspn(text, "/");

	return text[first_length] && (strcspn(text, ".:" UPPER) < first_length ||
				      fcvm_after_prefix(text, FCVM_LOCAL_PREFIX));
}

/* Returns what is wrong, or NULL. */
static const char *split_name(char *text, struct fcvm_reference *reference)
{
	const char *digest = cut(strchr(text, '@'));
	char *last_part = strrchr(text, '/') ?: text;
	const char *tag = cut(strchr(last_part, ':')) ?: "latest";
	bool has_registry = starts_with_registry(text);
	const char *repository = has_registry ? cut(strchr(text, '/')) : text;
	const char *registry = has_registry && strcmp(text, "index." HUB) != 0 ? text : HUB;
	bool is_official = strcmp(registry, HUB) == 0 && !strchr(repository, '/');

	if (!is_registry(registry) ||
	    !copy(reference->registry, sizeof(reference->registry), "", registry))
		return "its registry is not HOST or HOST:PORT";
	if (!is_repository(repository) ||
	    !copy(reference->repository, sizeof(reference->repository),
		  is_official ? "library/" : "", repository))
		return "a repository has up to 255 lower-case letters, digits and separators";
	if (!is_tag(tag) || !copy(reference->tag, sizeof(reference->tag), "", tag))
		return "a tag has up to 128 letters, digits, '_', '.' and '-'";
	if (!digest)
		return NULL;
	if (!fcvm_digest_digits(digest))
		return "a digest is sha256: and 64 hexadecimal digits";
	reference->tag[0] = '\0';
	copy(reference->digest, sizeof(reference->digest), "", fcvm_digest_digits(digest));
	return NULL;
}

int fcvm_reference_parse(const char *text, struct fcvm_reference *ret, struct fcvm_error *err)
{
	struct fcvm_reference reference = { 0 };
	char scratch[sizeof(reference.name)];
	const char *problem = copy(scratch, sizeof(scratch), "", text)
				      ? split_name(scratch, &reference)
				      : "it is too long";

	if (problem)
		return fcvm_fail(err, -EINVAL, "\"%.300s\" is not an image name: %s", text,
				 problem);
	*ret = reference;
	snprintf(ret->name, sizeof(ret->name), "%s/%s%s%s", reference.registry,
		 reference.repository, reference.digest[0] ? "@" FCVM_DIGEST_PREFIX : ":",
		 reference.digest[0] ? reference.digest : reference.tag);
	return 0;
}

static bool matches_with(const char *name_prefix, const char *name, const char *pattern_prefix,
			 const char *pattern)
{
	struct fcvm_reference named, wanted;
	char name_text[sizeof(named.name)], pattern_text[sizeof(named.name)];
	struct fcvm_error ignored;

	if (!copy(name_text, sizeof(name_text), name_prefix, name) ||
	    !copy(pattern_text, sizeof(pattern_text), pattern_prefix, pattern) ||
	    fcvm_reference_parse(name_text, &named, &ignored) < 0 ||
	    fcvm_reference_parse(pattern_text, &wanted, &ignored) < 0)
		return false;
	if (strchr(strrchr(pattern, '/') ?: pattern, ':'))
		return strcmp(named.name, wanted.name) == 0;
	return strcmp(named.registry, wanted.registry) == 0 &&
	       strcmp(named.repository, wanted.repository) == 0;
}

bool fcvm_reference_matches(const char *name, const char *pattern)
{
	return matches_with("", name, "", pattern) ||
	       matches_with(FCVM_LOCAL_PREFIX, name, "", pattern) ||
	       matches_with("", name, FCVM_LOCAL_PREFIX, pattern);
}

const char *fcvm_reference_familiar(const char *name)
{
	const char *official = fcvm_after_prefix(name, HUB "/library/");
	const char *on_hub = fcvm_after_prefix(name, HUB "/");

	if (official && !strchr(official, '/'))
		return official;
	return on_hub && !starts_with_registry(on_hub) ? on_hub : name;
}

int fcvm_reference_parse_new(const char *text, struct fcvm_reference *ret, struct fcvm_error *err)
{
	int r = fcvm_reference_parse(text, ret, err);

	if (r == 0 && ret->digest[0])
		return fcvm_fail(err, -EINVAL, "a new name cannot have a digest; give NAME:TAG");
	return r;
}
