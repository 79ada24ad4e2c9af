#include "worker.h"

#include <sys/socket.h>

static void *run(void *object)
{
	struct worker *worker = object;

	worker->result = worker->task(worker->object, worker->threads_end, &worker->error);
	shutdown(worker->threads_end, SHUT_WR);
	return NULL;
}

static void close_ends(struct worker *worker)
{
	fcvm_close(&worker->own_end);
	fcvm_close(&worker->threads_end);
}

int worker_start(struct worker *worker, worker_task *task, void *object, struct fcvm_error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fcvm_fail_errno(err, "make a socket pair");
	*worker = (struct worker){
		.own_end = ends[0], .threads_end = ends[1], .task = task, .object = object
	};

	int r = -pthread_create(&worker->thread, NULL, run, worker);
	if (r < 0) {
		close_ends(worker);
		return fcvm_fail_code(err, r, "start a thread");
	}
	worker->is_busy = true;
	return 0;
}

void worker_watch(struct worker *worker, struct fcvm_loop *loop)
{
	if (worker->is_busy)
		fcvm_loop_watch(loop, &worker->own_end, POLLIN, fcvm_loop_set_flag,
				&worker->is_done);
}

int worker_join(struct worker *worker, struct fcvm_error *err)
{
	shutdown(worker->own_end, SHUT_WR);
	pthread_join(worker->thread, NULL);
	close_ends(worker);
	worker->is_busy = worker->is_done = false;
	*err = worker->error;
	return worker->result;
}
