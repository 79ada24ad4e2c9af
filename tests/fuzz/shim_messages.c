/* What containerd and its stock shim send: frames of ttrpc, and the input and output of `start`. */
#include "fcvm-shim/bootstrap.h"
#include "fcvm-shim/stats.h"
#include "fuzz.h"

static void answer(const struct ttrpc_frame *request)
{
	FCVM_AUTO_FREE char *id = stats_container_of(request);
	AUTO_FRAME struct ttrpc_frame response = { 0 };

	if (!id)
		return;
	require(*id && !strchr(id, '/') && strcmp(id, "..") != 0);
	stats_answer(request, &(struct fcvm_usage){ 1, 2, 3, 4 }, &response);
	/* The stream's number follows the length. */
	require(memcmp(response.bytes.data + 4, request->bytes.data + 4, 4) == 0);
}

/* Every whole frame is passed on as it came. */
static void relay(const uint8_t *data, size_t size)
{
	FCVM_AUTO_CLOSE int from = file_of(data, size), to = file_of(data, 0);
	FCVM_AUTO_BUFFER struct fcvm_buffer passed = { 0 };

	for (;;) {
		AUTO_FRAME struct ttrpc_frame frame = { 0 };

		if (ttrpc_read(from, &frame) < 0 || ttrpc_write(to, &frame, from) < 0)
			break;
		answer(&frame);
	}
	require(lseek(to, 0, SEEK_SET) == 0 && fcvm_read_to_end(to, size, &passed) == 0);
	require(passed.length == 0 || memcmp(passed.data, data, passed.length) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { 0 };

	fcvm_buffer_append(&bytes, data, size);
	FCVM_AUTO_FREE char *root = bootstrap_runtime_root(&bytes, "default");
	FCVM_AUTO_FREE char *path = bootstrap_socket_path(&bytes);

	require(!root || strcmp(basename(root), "default") == 0);
	require(!path || *path == '/');
	relay(data, size);
	return 0;
}
