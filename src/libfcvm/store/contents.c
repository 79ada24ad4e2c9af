#include "store/contents.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/io.h"
#include "layer/pack.h"
#include "memory/layers.h"
#include "store/seal.h"
#include "store/sharing.h"

#define DRAFT "draft"

/* The time of a flattened file that is whole. Writing to it gives it another. */
#define UNTOUCHED_S 1000000000

int fcvm_snapshot_open_memory(const struct fcvm_snapshot *snapshot, struct fcvm_table *memory,
			      struct fcvm_error *err)
{
	return fcvm_table_init(memory, fcvm_snapshot_memory_size(snapshot), err)
		       ?: fcvm_layers_add(memory, snapshot->fd, &snapshot->layers, 0, err);
}

/* The layers beneath are shared with its parent, and stay as they are. */
static int compress_top_layer(struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(snapshot->fd, DRAFT);
	size_t height = snapshot->layers.count - 1;
	char **name = &snapshot->layers.items[height];

	int r = fcvm_table_init(&memory, fcvm_snapshot_memory_size(snapshot), err)
			?: fcvm_layers_add(&memory, snapshot->fd, &snapshot->layers, height, err);
	if (r < 0)
		return r;
	r = fd < 0 ? fd : fcvm_table_write_pack(&memory, fd, true);
	if (r == 0 &&
	    (unlinkat(snapshot->fd, *name, 0) < 0 ||
	     renameat(snapshot->fd, DRAFT, snapshot->fd, fcvm_layer_name(height).text) < 0))
		r = fcvm_errno();
	if (r < 0)
		return fcvm_fail_code(err, r, "compress the snapshot's memory");
	char *renamed = strdup(fcvm_layer_name(height).text);

	if (!renamed)
		return fcvm_fail_memory(err);
	free(*name);
	*name = renamed;
	return 0;
}

static int make_sparse(const struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = openat(snapshot->fd, FCVM_FLAT_LAYER, O_RDWR | O_CLOEXEC);
	int r = fd < 0 ? fcvm_errno() : fcvm_punch_zeros(fd);

	return r < 0 ? fcvm_fail_code(err, r, "make the snapshot's memory sparse") : 0;
}

int fcvm_snapshot_complete(const struct fcvm_stage *stage, bool compresses, struct fcvm_error *err)
{
	FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = { fcvm_open_dir(stage->fd, ".") };

	int r = fcvm_snapshot_read_record(&snapshot, err);
	if (r == 0 && compresses)
		r = compress_top_layer(&snapshot, err);
	else if (r == 0 && fcvm_layers_are_flat(&snapshot.layers))
		r = make_sparse(&snapshot, err);
	if (r < 0)
		return r;
	fcvm_json_set_strings(snapshot.record, "layers", &snapshot.layers);
	fcvm_json_set_flag(snapshot.record, "compressed", compresses);
	if (stage->store)
		fcvm_sharing_inherit_sums(stage->store, &snapshot);
	return fcvm_seal_add(&snapshot, err)
		       ?: fcvm_record_save(stage->fd, FCVM_SNAPSHOT_RECORD, snapshot.record, false,
					   err);
}

int fcvm_snapshot_verify(const struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };
	FCVM_AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	int r = fcvm_seal_check(snapshot, FCVM_CHECK_ALL, err)
			?: fcvm_snapshot_open_memory(snapshot, &memory, err);
	if (r < 0 || fcvm_layers_are_flat(&snapshot->layers))
		return r;
	r = nowhere < 0 ? fcvm_errno() : fcvm_table_write_flat(&memory, nowhere);
	if (r == -EBADMSG)
		return fcvm_fail(err, r, "a chunk of its memory is damaged");
	return r < 0 ? fcvm_fail_code(err, r, "read its memory") : 0;
}

static int open_if_whole(int dirfd)
{
	FCVM_AUTO_CLOSE int fd = openat(dirfd, FCVM_SNAPSHOT_FLATTENED, O_RDONLY | O_CLOEXEC);
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 && status.st_mtime == UNTOUCHED_S
		       ? fcvm_take_fd(&fd)
		       : -ENOENT;
}

static int flatten(const struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { UNTOUCHED_S } };
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };

	int r = fcvm_snapshot_open_memory(snapshot, &memory, err);
	if (r < 0)
		return r;
	/* Clones may have the old one mapped. */
	unlinkat(snapshot->fd, FCVM_SNAPSHOT_FLATTENED, 0);
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(snapshot->fd, FCVM_SNAPSHOT_FLATTENED);

	r = fd < 0 ? fd : fcvm_table_write_flat(&memory, fd);
	if (r == 0 && (ftruncate(fd, (off_t)fcvm_snapshot_memory_size(snapshot)) < 0 ||
		       fsync(fd) < 0 || futimens(fd, times) < 0))
		r = fcvm_errno();
	if (r == 0)
		return fcvm_take_fd(&fd);
	unlinkat(snapshot->fd, FCVM_SNAPSHOT_FLATTENED, 0);
	return fcvm_fail_code(err, r, "write out its memory");
}

/* Another runner may be writing a large memory out. */
#define FLATTEN_LIMIT_MS 1800000

int fcvm_snapshot_open_flattened(const struct fcvm_snapshot *snapshot, bool makes,
				 struct fcvm_error *err)
{
	int fd = open_if_whole(snapshot->fd);

	if (fd >= 0 || !makes)
		return fd;
	FCVM_AUTO_CLOSE int lock = fcvm_snapshot_lock(snapshot, FLATTEN_LIMIT_MS, err);

	if (lock < 0)
		return lock;
	fd = open_if_whole(snapshot->fd);
	return fd >= 0 ? fd : flatten(snapshot, err);
}
