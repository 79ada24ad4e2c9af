#include "family.h"

#include <poll.h>

#include "confinement.h"
#include "core/io.h"
#include "member.h"
#include "thread.h"

/* A point's first fork waits for these. */
#define MAX_HOT_PAGES 4096

struct family family = { .reads_lock = PTHREAD_MUTEX_INITIALIZER };

int family_start_thread(const char *name, void *(*run)(void *object), void *object)
{
	pthread_t thread;

	family.threads++;
	int r = thread_start(&thread, name, run, object);

	if (r < 0)
		family_end_thread();
	else
		pthread_detach(thread);
	return r;
}

void family_end_thread(void)
{
	if (--family.threads == 0)
		source_ring(family.root);
}

static void await_end(void)
{
	while (family.threads > 0) {
		eventfd_t rings;

		fcvm_wait_fd(family.root->bell, POLLIN,
			     MIN(working_set_expire(family.root->working_set),
				 working_set_expire(&family.working_set)));
		eventfd_read(family.root->bell, &rings);
	}
}

int family_run(struct source *root, int runner, struct fcvm_error *err)
{
	struct point *first = NULL;

	family.root = root;
	root->memory.pool = &family.pool;
	working_set_open(&family.working_set, -1, "forks", root->memory.page_count);
	hot_pages_open(&family.reads, root->memory.page_count, MAX_HOT_PAGES);
	served_file_prepare();
	int r = fcvm_pool_open(&family.pool, err) ?: confine_family(err);

	if (r == 0)
		r = point_of_root(&first, err);
	if (r == 0)
		member_start(first, fcvm_take_fd(&runner));
	else
		fcvm_memory_client_refuse(runner, err->message);
	fcvm_close(&runner);
	point_release(first);
	await_end();
	return r;
}
