/* The layers of a stranger's disk, and what its guest says is free. */
#include <fcntl.h>
#include <sys/socket.h>

#include "core/frame.h"
#include "fcvm-disk/trimmer.h"
#include "fuzz.h"
#include "layer/merge.h"

#define NAME "disk"
#define LAYERS 3
#define READ_PAGES 8

/* The input is the disk's length in pages (2 bytes), then records, and last the guest's words. */
struct piece {
	uint8_t layer;
	uint8_t page[2], offset[2];
	uint8_t bytes[11];
};

static void make_layers(int dirfd, const uint8_t *data, size_t size)
{
	const struct fcvm_stack_files files = { dirfd, NAME };
	const struct fcvm_table shape = { fcvm_load_le(data, 2) };
	int fds[LAYERS];

	fcvm_stack_remove(dirfd, NAME);
	for (unsigned i = 0; i < LAYERS; i++) {
		fds[i] = fcvm_create_file(dirfd, fcvm_stack_path(&files, i).text);
		require(ftruncate(fds[i], (off_t)(i ? fcvm_mapped_length(&shape)
						    : shape.page_count * FCVM_PAGE_SIZE)) == 0);
	}
	for (size_t at = 2; at + sizeof(struct piece) <= MIN(size, 2048);
	     at += sizeof(struct piece)) {
		const struct piece *piece = (const void *)(data + at);

		fcvm_pwrite_all(fds[piece->layer % LAYERS], piece->bytes, sizeof(piece->bytes),
				fcvm_load_le(piece->page, 2) * FCVM_PAGE_SIZE +
					fcvm_load_le(piece->offset, 2) % FCVM_PAGE_SIZE);
	}
	for (unsigned i = 0; i < LAYERS; i++)
		close(fds[i]);
}

static void trim(struct fcvm_stack *stack, const uint8_t *words, size_t size)
{
	struct trimmer trimmer;
	struct fcvm_error err;
	int ends[2];

	require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
		trimmer_open(&trimmer, stack, -1, &err) == 0);
	trimmer_begin(&trimmer, ends[0]);
	send(ends[1], words, size, MSG_NOSIGNAL);
	shutdown(ends[1], SHUT_WR);
	trimmer_drain(&trimmer);
	require(trimmer.stream < 0);
	close(ends[1]);
	close(trimmer.timer);
}

static void read_ends(struct fcvm_stack *stack, uint8_t out[2][READ_PAGES * FCVM_PAGE_SIZE])
{
	size_t size = MIN(stack->size, sizeof(out[0]));

	require(fcvm_stack_read(stack, out[0], size, 0) == 0 &&
		fcvm_stack_read(stack, out[1], size, stack->size - size) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static uint8_t before[2][READ_PAGES * FCVM_PAGE_SIZE],
		after[2][READ_PAGES * FCVM_PAGE_SIZE];
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, fuzz_place());
	FCVM_AUTO_STACK struct fcvm_stack stack = { 0 };
	size_t words = MIN(size, 64);
	struct fcvm_stack_files files;
	struct fcvm_error err;

	if (size < 2)
		return 0;
	make_layers(dirfd, data, size);
	require(fcvm_stack_find(dirfd, NAME, &files, &err) == 0);
	if (fcvm_stack_open(&stack, &files, FCVM_STACK_TEMPORARY, &err) < 0)
		return 0;
	trim(&stack, data + size - words, words);
	read_ends(&stack, before);
	require(fcvm_stack_merge(&stack, &err) == 0);
	read_ends(&stack, after);
	require(memcmp(before, after, sizeof(before)) == 0);
	return 0;
}
