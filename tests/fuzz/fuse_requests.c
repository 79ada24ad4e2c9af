/* Each input is a stream of requests, and those that pass the check are served. */
#include "volume.h"

/* Two bytes give a request's opcode and its body's length, and a third its node. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fcvm_error ignored;

	open_volume();
	while (size >= 3) {
		size_t length = MIN(data[1], size - 3);
		FCVM_AUTO_FREE struct fcvm_fuse_request *request =
			malloc(sizeof(*request) + length);

		*request =
			(struct fcvm_fuse_request){ (uint32_t)(sizeof(*request) + length),
						    data[0] % 64, 4, data[2] % 16, data[2] / 16 };
		memcpy(request + 1, data + 3, length);
		if (session_check(request, &ignored) == 0)
			session_serve(request);
		data += 3 + length;
		size -= 3 + length;
	}
	close_files();
	return 0;
}
