/* Each input is a server's saved state, from after its first frame: a process has one session. */
#include "fcvm-fusepipe/state.h"
#include "volume.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FCVM_AUTO_CLOSE int state = file_of(data, size), saved = file_of(NULL, 0);
	struct fcvm_error ignored;

	open_volume();
	if (state_restore(state, &ignored) == 0)
		state_save(saved, &ignored);
	close_files();
	for (uint64_t id = nodes_highest(); id > FUSE_ROOT_ID; id--)
		nodes_forget(id, UINT64_MAX);
	return 0;
}
