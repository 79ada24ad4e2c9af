/* What a registry answers, as documents parted by NULs; and the same bytes as a saved archive. */
#include "fcvm-image/bounds.h"
#include "fcvm-image/load.h"
#include "fcvm-image/login.h"
#include "fcvm-image/manifest.h"
#include "fuzz.h"
#include "store/image.h"

static struct fcvm_error err;

static int fetch_next(void *context, const struct descriptor *descriptor, struct fcvm_buffer *text,
		      struct fcvm_error *ret_err)
{
	struct fcvm_buffer *rest = context;

	(void)descriptor;
	if (rest->length == 0)
		return fcvm_fail(ret_err, -ENOENT, "no more");
	size_t length = strnlen((const char *)rest->data, rest->length);

	fcvm_buffer_append(text, rest->data, length);
	fcvm_buffer_consume(rest, MIN(length + 1, rest->length));
	return 0;
}

static int next_document(struct fcvm_buffer *rest, cJSON **ret_document)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	return fetch_next(rest, NULL, &text, &err) ?: document_parse(&text, ret_document, &err);
}

static void try_as_answers(struct fcvm_buffer *rest)
{
	FCVM_AUTO_JSON cJSON *manifest = NULL;
	FCVM_AUTO_JSON cJSON *config = NULL;
	struct descriptor descriptor;
	const cJSON *layer;
	size_t count = 0;

	if (next_document(rest, &manifest) < 0 ||
	    manifest_resolve(&(struct manifest_source){ fetch_next, rest }, &manifest, &err) < 0)
		return;
	cJSON_ArrayForEach(layer, fcvm_json_get(manifest, "layers")) {
		if (descriptor_parse(layer, &descriptor, &err) == 0)
			require(strspn(descriptor.digest.digits, "0123456789abcdef") == 64);
		count++;
	}
	if (next_document(rest, &config) < 0 || config_check(config, count, &err) < 0)
		return;
	for (size_t i = 0; i < count; i++)
		config_diff_id(config, i, &descriptor.digest, &err);

	const struct digest top = digest_of("", 0);
	FCVM_AUTO_JSON cJSON *flat = describe_flat_image(config, &top);
	FCVM_AUTO_JSON cJSON *stacked = describe_stacked_image(flat, config, &top);

	require(config_check(flat, 1, &err) == 0);
	require(count == MAX_LAYERS || config_check(stacked, count + 1, &err) == 0);
}

static void ignore(const struct digest *id, const struct fcvm_list *names)
{
	(void)id, (void)names;
}

static void try_as_archive(const uint8_t *data, size_t size)
{
	static struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_CLOSE int fd = file_of(data, size);

	if (store.fd < 0)
		require(fuzz_place() && fcvm_store_open(&store, &err) == 0);
	load_images(&(struct load){ &store, "", ignore }, fcvm_fd_path(fd).text, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer rest = { 0 };
	FCVM_AUTO_LIST struct fcvm_list parameters = { 0 };
	FCVM_AUTO_FREE char *header = text_of(data, size);

	login_parse_challenge(header, "Bearer", &parameters);
	fcvm_buffer_append(&rest, data, size);
	try_as_answers(&rest);
	if (size >= 1024 && data[0] != '{')
		try_as_archive(data, size);
	return 0;
}
