/* Fetching one file, for set-up. */
#include <stdio.h>

#include "commands.h"
#include "core/io.h"
#include "digest.h"
#include "http.h"
#include "text/parse.h"

#define MAX_DOWNLOAD_SIZE (4 * FCVM_GIB)

static struct digest expected;

static int receive(void *hash, uint64_t offset, const void *bytes, size_t size,
		   struct fcvm_error *err)
{
	int r = offset + size > MAX_DOWNLOAD_SIZE ? -EFBIG
						  : fcvm_write_all(STDOUT_FILENO, bytes, size);

	sha256_update(hash, size, bytes);
	return r < 0 ? fcvm_fail_code(err, r, "save it") : 0;
}

static int run(char **operands, struct fcvm_error *err)
{
	AUTO_CURL CURL *curl = curl_easy_init();
	AUTO_RESPONSE struct http_response response = { 0 };
	struct sha256_ctx hash;
	const struct http_request request = { .url = operands[0],
					      .receive = receive,
					      .context = &hash };

	sha256_init(&hash);
	int r = http_perform(curl, &request, &response, err);
	if (r == 0 && response.status != 200)
		r = fcvm_fail(err, -EIO, "the server answered %ld", response.status);
	if (r == 0 && expected.digits[0])
		r = digest_check(&expected, digest_finish(&hash), err);
	return r < 0 ? fcvm_fail_within(err, r, "%s", operands[0]) : 0;
}

static int parse_sha256(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	char text[128];

	snprintf(text, sizeof(text), FCVM_DIGEST_PREFIX "%s",
		 fcvm_after_prefix(value, FCVM_DIGEST_PREFIX) ?: value);
	return digest_parse(text, option->target, err);
}

static const struct fcvm_option options[] = {
	{ "sha256", "DIGEST", "fail unless the file has this digest", parse_sha256, &expected },
	{ 0 },
};

const struct cli_command download_command = {
	"download", "URL", "Write a file from the web to standard output.", options, 1, 1, run,
};
