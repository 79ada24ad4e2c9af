/* A bundle's config.json, as far as the frame that the guest gets, and its comparison with a
 * snapshot. */
#include "fcvm-oci/comparison.h"
#include "fcvm-oci/config/config.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FCVM_AUTO_FREE char *text = text_of(data, size);
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	FCVM_AUTO_PROCESS struct fcvm_process heard = { 0 };
	AUTO_CONFIG struct config config = { 0 };
	struct fcvm_error err = { "" };
	cJSON *json;

	if (reader_parse(text, "config.json", &json, &err) < 0 ||
	    config_read(json, &config, &err) < 0 || config_compile_seccomp(&config, &err) < 0 ||
	    config_encode(&config, "id", &fields, &err) < 0) {
		require(err.message[0]);
		return 0;
	}
	struct fcvm_bytes rest = fcvm_bytes_of(&fields);
	size_t count = 0;

	require(fcvm_process_decode(rest, &heard) == 0);
	require(heard.argv.count == config.process.order.argv.count && heard.directory[0] == '/');
	for (struct fcvm_pod_mount mount; fcvm_pod_next_mount(&rest, &mount); count++)
		require(mount.target[0] == '/');
	require(count == config.mount_count);

	FCVM_AUTO_BUFFER struct fcvm_buffer workload = { 0 };

	fcvm_put_text(&workload, FCVM_FIELD_ARGUMENT, "sh");
	fcvm_put_text(&workload, FCVM_FIELD_VARIABLE, "PATH=/bin");
	fcvm_put_text(&workload, FCVM_FIELD_USER, "0:0");
	require(comparison_check(&config, "image", fcvm_bytes_of(&workload), &err) == 0 ||
		err.message[0]);
	return 0;
}
