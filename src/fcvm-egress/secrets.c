#include "secrets.h"

#include <curl/curl.h>
#include <openssl/evp.h>
#include <string.h>

#include "text/json.h"
#include "text/parse.h"

#define BASIC "Basic "

static struct {
	struct fcvm_secret secret;
	const char *value;
	struct fcvm_list forms;
} known[FCVM_MAX_SECRETS];
static size_t count;

void secrets_append_base64(struct fcvm_buffer *out, const void *bytes, size_t size)
{
	uint8_t *room = fcvm_buffer_reserve(out, 2 * size + 5);

	if (room)
		out->length += (size_t)EVP_EncodeBlock(room, bytes, (int)size);
}

/* In base64, a value reads in one of three ways. Its outermost digits depend on its neighbours. */
static void add_base64_forms(const char *value, struct fcvm_list *forms)
{
	for (size_t before = 0; before < 3; before++) {
		FCVM_AUTO_BUFFER struct fcvm_buffer plain = { 0 };
		FCVM_AUTO_BUFFER struct fcvm_buffer digits = { 0 };

		fcvm_buffer_printf(&plain, "%*s%s", (int)before, "", value);
		secrets_append_base64(&digits, plain.data, plain.length);
		size_t first = (8 * before + 5) / 6, end = 8 * plain.length / 6;

		if (plain.failed || digits.failed)
			forms->failed = true;
		else
			fcvm_list_add_bytes(forms, (char *)digits.data + first, end - first);
	}
}

void secrets_list_forms(const char *value, struct fcvm_list *echoes)
{
	FCVM_AUTO_JSON cJSON *string = cJSON_CreateString(value);
	FCVM_AUTO_FREE char *quoted = cJSON_PrintUnformatted(string);
	char *escaped = curl_easy_escape(NULL, value, 0);

	fcvm_list_add(echoes, value);
	add_base64_forms(value, echoes);
	if (escaped && strcmp(escaped, value) != 0)
		fcvm_list_add(echoes, escaped);
	if (quoted && strlen(quoted) - 2 != strlen(value))
		fcvm_list_add_bytes(echoes, quoted + 1, strlen(quoted) - 2);
	echoes->failed |= !escaped || !quoted;
	curl_free(escaped);
}

int secrets_load(char *text, struct fcvm_error *err)
{
	for (const char *spec; (spec = strsep(&text, "\n")) && *spec; count++) {
		const char *value = strsep(&text, "\n");

		if (count == FCVM_MAX_SECRETS || !value || strlen(value) < FCVM_MIN_SECRET_SIZE)
			return fcvm_fail(err, -EPROTO, "its secrets are damaged");
		int r = fcvm_secret_parse(spec, &known[count].secret, err);
		if (r < 0)
			return r;
		secrets_list_forms(value, &known[count].forms);
		if (known[count].forms.failed)
			return fcvm_fail_memory(err);
		known[count].value = known[count].forms.items[0];
	}
	return 0;
}

static bool is_for(const struct fcvm_secret *secret, const char *name, unsigned port)
{
	for (size_t i = 0; i < secret->hosts.count; i++)
		if (fcvm_destination_has_name(&secret->hosts.items[i], name) &&
		    (port == 0 || fcvm_destination_has_port(&secret->hosts.items[i], port)))
			return true;
	return false;
}

bool secrets_have_host(const char *name, unsigned port)
{
	for (size_t i = 0; i < count; i++)
		if (is_for(&known[i].secret, name, port))
			return true;
	return false;
}

void secrets_list_domains(struct fcvm_list *domains)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < known[i].secret.hosts.count; j++) {
			const char *name = known[i].secret.hosts.items[j].name;

			fcvm_list_add(domains, fcvm_after_prefix(name, "*.") ?: name);
		}
	}
}

void secrets_list_echoes(const char *name, struct fcvm_list *echoes)
{
	for (size_t i = 0; i < count; i++)
		if (is_for(&known[i].secret, name, 0))
			fcvm_list_extend(echoes, &known[i].forms);
}

/* The number of that host's secret whose placeholder starts `text`, or `count`. */
static size_t find_placeholder(const char *name, unsigned port, const char *text)
{
	size_t i = 0;

	while (i < count && !(fcvm_after_prefix(text, known[i].secret.placeholder) &&
			      is_for(&known[i].secret, name, port)))
		i++;
	return i;
}

/* Returns how many it has replaced. */
static int replace(const char *name, unsigned port, const char *text, size_t limit,
		   struct fcvm_buffer *out, struct fcvm_list *used)
{
	int replaced = 0;

	while (*text && out->length <= limit) {
		size_t i = find_placeholder(name, port, text);

		if (i == count) {
			fcvm_buffer_append(out, text++, 1);
			continue;
		}
		fcvm_buffer_append_text(out, known[i].value);
		if (!fcvm_list_has(used, known[i].secret.name))
			fcvm_list_add(used, known[i].secret.name);
		text += strlen(known[i].secret.placeholder);
		replaced++;
	}
	return out->length > limit ? -E2BIG : replaced;
}

/* The USER:PASSWORD of Basic authentication, or NULL for any other header. */
static char *decode_login(const char *header)
{
	if (strncasecmp(header, BASIC, strlen(BASIC)) != 0)
		return NULL;
	const char *digits = header + strlen(BASIC);
	FCVM_AUTO_FREE char *login = calloc(strlen(digits) + 1, 1);

	/* Its padding is decoded to zeros, which end the text. */
	return login && EVP_DecodeBlock((uint8_t *)login, (const uint8_t *)digits,
					(int)strlen(digits)) > 0
		       ? FCVM_TAKE(login)
		       : NULL;
}

int secrets_fill_in(const char *name, unsigned port, const char *header, size_t limit,
		    struct fcvm_buffer *out, struct fcvm_list *used)
{
	FCVM_AUTO_FREE char *login = decode_login(header);
	FCVM_AUTO_BUFFER struct fcvm_buffer filled = { 0 };

	int r = login ? replace(name, port, login, limit, &filled, used) : 0;

	if (r > 0) {
		fcvm_buffer_append_text(out, BASIC);
		secrets_append_base64(out, filled.data, filled.length);
		out->failed |= filled.failed;
	} else if (r == 0) {
		r = replace(name, port, header, limit, out, used);
	}
	return r < 0 || out->length > limit ? -E2BIG : 0;
}
