#include "shared.h"

#include "thread.h"

/* Beyond this many reads ahead, the kernel would make one clone wait for another's. */
#define MAX_BACKGROUND_READS 1024

/*
 * The pages of a running VM are copied for each fork, and those in a registry are fetched. Of
 * those, few are read that nobody asked for.
 */
#define SHORT_READAHEAD (16 * FCVM_KIB)

static void on_init(void *object, struct fuse_conn_info *connection)
{
	const struct shared *shared = object;

	if (shared->source->memory.pool || shared->source->memory.supply)
		connection->max_readahead = SHORT_READAHEAD;
	connection->max_background = connection->congestion_threshold = MAX_BACKGROUND_READS;
	/* Else the kernel would drop the pages that were stored when it learns the size. */
	connection->want |= connection->capable & FUSE_CAP_EXPLICIT_INVAL_DATA;
	/* The contents never change, and requests have no data to splice. */
	connection->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ);
}

static uint64_t size_of(const struct source *source)
{
	return source->memory.page_count * FCVM_PAGE_SIZE;
}

static void on_getattr(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	const struct shared *shared = fuse_req_userdata(request);

	(void)inode, (void)file;
	served_file_reply_size(request, size_of(shared->source));
}

/* A QEMU with no jail opens it for writing, though it never writes. */
static void on_open(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	(void)inode;
	/* Otherwise each clone would throw its siblings' pages out. */
	file->keep_cache = true;
	file->noflush = true;
	fuse_reply_open(request, file);
}

static void on_read(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
		    struct fuse_file_info *file)
{
	struct fcvm_batch batch = { &source_rings };
	const struct shared *shared = fuse_req_userdata(request);
	struct source *source = shared->source;
	uint64_t start = MIN((uint64_t)offset, size_of(source));
	uint64_t end = MIN(start + size, size_of(source)), page = start / FCVM_PAGE_SIZE;
	size_t count = howmany(end, FCVM_PAGE_SIZE) - page;
	uint8_t *pages = served_file_buffer(count * FCVM_PAGE_SIZE);

	(void)inode, (void)file;
	if (pages)
		fcvm_table_read(&source->memory, &batch, page, count, pages);
	if (source_check(source, pages ? fcvm_batch_flush(&batch) : -ENOMEM) < 0) {
		/* The clone is to hear why, and not to crash first. */
		if (source->announce_failure)
			fuse_reply_err(request, EIO);
		else
			fuse_reply_none(request);
		return;
	}
	fuse_reply_buf(request, (const char *)pages + start % FCVM_PAGE_SIZE, end - start);
	if (shared->note_read)
		shared->note_read(page, count);
	else if (count > 0)
		working_set_note(source->working_set, page, count);
}

/*
 * Only as far as this process. Storing pages in the kernel's cache could wait for a read that is
 * in progress, and a server that was killed then would never end.
 */
static void *prefetch(void *object)
{
	struct source *source = object;
	size_t count;
	const struct page_run *runs = working_set_runs(source->working_set, &count);

	for (size_t i = 0; i < count; i++)
		fcvm_table_prefetch(&source->memory, runs[i].first, runs[i].count);
	return NULL;
}

int shared_open(struct shared *shared, struct source *source, struct fcvm_error *err)
{
	static const struct fuse_lowlevel_ops operations = {
		.init = on_init,
		.getattr = on_getattr,
		.open = on_open,
		.read = on_read,
	};

	shared->source = source;
	int r = served_file_open(&shared->file, &operations, shared, err);

	shared->file.may_stall = source->memory.supply;
	return r;
}

int shared_store(const struct shared *shared, uint64_t page, size_t count)
{
	struct fcvm_batch batch = { 0 };
	FCVM_AUTO_FREE uint8_t *pages = malloc(count * FCVM_PAGE_SIZE);
	struct fuse_bufvec bytes = FUSE_BUFVEC_INIT(count * FCVM_PAGE_SIZE);

	if (!pages)
		return -ENOMEM;
	bytes.buf[0].mem = pages;
	fcvm_table_peek(&shared->source->memory, &batch, page, count, pages);
	return fcvm_batch_flush(&batch)
		       ?: fuse_lowlevel_notify_store(shared->file.session, FUSE_ROOT_ID,
						     (off_t)(page * FCVM_PAGE_SIZE), &bytes,
						     FUSE_BUF_NO_SPLICE);
}

int shared_start(struct shared *shared, struct fcvm_error *err)
{
	pthread_t prefetcher;

	if (thread_start(&shared->thread, "reads", served_file_serve, &shared->file) < 0) {
		served_file_close(&shared->file);
		return fcvm_fail(err, -EIO, "cannot serve the FUSE file system");
	}
	if (shared->source->working_set &&
	    thread_start(&prefetcher, "prefetch", prefetch, shared->source) == 0)
		pthread_detach(prefetcher);
	return 0;
}

/* The kernel ends the session with the last use of the mount. */
void shared_stop(struct shared *shared)
{
	if (!shared->file.session)
		return;
	fcvm_close(&shared->file.mount);
	pthread_join(shared->thread, NULL);
	served_file_close(&shared->file);
}
