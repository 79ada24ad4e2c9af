/* Fetching one file whose digest is known, for set-up. */
#include <curl/curl.h>
#include <fcntl.h>
#include <stdio.h>

#include "commands.h"
#include "config.h"
#include "core/io.h"
#include "digest.h"
#include "text/parse.h"

#define MAX_DOWNLOAD_SIZE (4 * FCVM_GIB)

static struct digest expected;

struct download {
	struct sha256_ctx hash;
	uint64_t size;
	int failure;
};

static size_t on_data(char *bytes, size_t one, size_t size, void *object)
{
	struct download *download = object;

	(void)one;
	download->size += size;
	sha256_update(&download->hash, size, (const uint8_t *)bytes);
	download->failure = download->size > MAX_DOWNLOAD_SIZE
				    ? -EFBIG
				    : fcvm_write_all(STDOUT_FILENO, bytes, size);
	return download->failure < 0 ? 0 : size;
}

static int run(char **operands, struct fcvm_error *err)
{
	struct download download = { 0 };
	char complaint[CURL_ERROR_SIZE] = "";
	CURL *curl = curl_easy_init();

	if (!curl)
		return fcvm_fail_memory(err);
	sha256_init(&download.hash);
	curl_easy_setopt(curl, CURLOPT_URL, operands[0]);
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "https,http");
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
	curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 30L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 60L);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "fcvm/" FCVM_VERSION);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, complaint);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &download);
	CURLcode code = curl_easy_perform(curl);

	curl_easy_cleanup(curl);
	if (download.failure < 0)
		return fcvm_fail_code(err, download.failure, "save %s", operands[0]);
	int r = code == CURLE_OK ? digest_check(&expected, digest_finish(&download.hash), err)
				 : fcvm_fail(err, -EIO, "%s",
					     complaint[0] ? complaint : curl_easy_strerror(code));

	return r < 0 ? fcvm_fail_within(err, r, "%s", operands[0]) : 0;
}

static int parse_sha256(const struct cli_option *option, const char *value, struct fcvm_error *err)
{
	char text[128];

	snprintf(text, sizeof(text), FCVM_DIGEST_PREFIX "%s",
		 fcvm_after_prefix(value, FCVM_DIGEST_PREFIX) ?: value);
	return digest_parse(text, option->target, err);
}

static const struct cli_option options[] = {
	{ "sha256", "DIGEST", "fail unless the file has this digest", parse_sha256, &expected },
	{ 0 },
};

const struct cli_command download_command = {
	"download", "URL", "Write a file from the web to standard output.", options, 1, 1, run,
};
