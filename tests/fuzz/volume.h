/*
 * A volume's server in the fuzzer's own process. The directory $FUZZ_PLACE gets what is served, and
 * beside it a file that must stay as it is.
 */
#pragma once

#include <fcntl.h>
#include <string.h>

#include "core/io.h"
#include "fcvm-fusepipe/export.h"
#include "fcvm-fusepipe/handles.h"
#include "fcvm-fusepipe/held_locks.h"
#include "fcvm-fusepipe/nodes.h"
#include "fcvm-fusepipe/operations.h"
#include "fcvm-fusepipe/session.h"
#include "fcvm-fusepipe/stream.h"
#include "fcvm-fusepipe/trace.h"
#include "fuzz.h"

static int place;
static struct stat outside[2];

static inline void look_outside(struct stat seen[2])
{
	require(fstat(place, &seen[0]) == 0 && fstatat(place, "secret", &seen[1], 0) == 0);
}

static inline void open_volume(void)
{
	const struct {
		struct fcvm_fuse_request header;
		struct fuse_init_in offer;
	} greeting = { { sizeof(greeting), FUSE_INIT, 2 }, { 7, 38, 0, UINT32_MAX } };
	struct fcvm_error err;
	AUTO_FILE(root);

	if (session_greeting()->length > 0)
		return;
	export.drops_privileges = export.has_acls = true;
	held_locks_prepare();
	place = fcvm_open_dir(AT_FDCWD, fuzz_place());
	require(mkdirat(place, "shared", 0755) == 0 && mknodat(place, "secret", 0600, 0) == 0);
	require(symlinkat("..", place, "shared/u") == 0 &&
		symlinkat("../secret", place, "shared/s") == 0);
	require(file_open_entry(place, "shared", &root) == 0 && nodes_init(&root) == 0);
	trace_fd = open("/dev/null", O_RDWR);
	stream_open(trace_fd, trace_fd);
	require(session_open(&err) == 0 &&
		session_resume((const void *)&greeting, sizeof(greeting)) == 0);
	look_outside(outside);
}

/* Also checks that nothing outside the volume has changed. */
static inline void close_files(void)
{
	struct stat seen[2];

	for (uint64_t id = 1; id <= handles_highest(); id++) {
		locks_drop_handle(id, true);
		handles_remove(id);
	}
	look_outside(seen);
	for (size_t i = 0; i < FCVM_COUNT(seen); i++)
		require(memcmp(&seen[i].st_ctim, &outside[i].st_ctim, sizeof(seen[i].st_ctim)) ==
			0);
}
