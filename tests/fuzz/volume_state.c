/* Each input is a server's saved state, from after its first frame: a process has one session. */
#include "core/frame.h"
#include "fcvm-fusepipe/state.h"
#include "volume.h"

#define FEW_IDS 64

/* The tables never shrink, so one high id that is allowed would slow every later input. */
static int file_with_few_ids(struct fcvm_bytes input)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer state = { 0 };
	struct fcvm_frame frame;

	for (ssize_t size; (size = fcvm_frame_parse(input, &frame)) > 0;) {
		if (frame.channel <= MAX_NODES)
			frame.channel %= FEW_IDS;
		fcvm_frame_append(&state, &frame);
		input = (struct fcvm_bytes){ input.data + size, input.length - (size_t)size };
	}
	fcvm_buffer_append(&state, input.data, input.length);
	return file_of(state.data, state.length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FCVM_AUTO_CLOSE int state = file_with_few_ids((struct fcvm_bytes){ data, size }),
			    saved = file_of(NULL, 0);
	struct fcvm_error ignored;

	open_volume();
	if (state_restore(state, &ignored) == 0)
		state_save(saved, FCVM_SAVE_FOR_COPY, &ignored);
	close_files();
	for (uint64_t id = nodes_highest(); id > FUSE_ROOT_ID; id--)
		nodes_forget(id, UINT64_MAX);
	return 0;
}
