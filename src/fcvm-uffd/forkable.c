#include "forkable.h"

#include <poll.h>
#include <sys/socket.h>

#include "control/socket.h"
#include "core/clock.h"
#include "core/io.h"
#include "faults.h"
#include "thread.h"

static int accept_vmm(struct forkable *vm)
{
	fcvm_wait_fd(vm->listener, POLLIN, FCVM_NEVER);
	FCVM_LOCK_FAIRLY(&vm->protection.live.lock);

	/* It may have been ended meanwhile, with a VMM in the backlog. */
	if (fcvm_wait_fd(vm->listener, POLLRDHUP, 0) == 0)
		return -ESHUTDOWN;
	vm->socket = fcvm_socket_accept(vm->listener, FCVM_PEER_VMM, 0);
	return MIN(vm->socket, 0);
}

static void *serve_vmm(void *object)
{
	struct forkable *vm = object;
	bool is_stuck;

	int r = accept_vmm(vm);

	r = r < 0 ? fcvm_fail_code(&vm->why, r, "accept its VMM")
		  : faults_serve(&vm->source, &vm->protection, vm->socket, &is_stuck, &vm->why);
	if (r < 0) {
		vm->is_stuck = true;
		vm->source.announce_failure();
	}
	return NULL;
}

static void free_forkable(struct forkable *vm)
{
	protection_close(&vm->protection);
	fcvm_close(&vm->listener);
	fcvm_close(&vm->socket);
	free(vm);
}

int forkable_start(struct point *origin, int *listener, struct forkable **ret_vm,
		   struct fcvm_error *err)
{
	struct forkable *vm = malloc(sizeof(*vm));

	if (!vm)
		return fcvm_fail_memory(err);
	*vm = (struct forkable){
		.source = { .working_set = origin->working_set,
			    .bell = origin->source.bell,
			    .announce_failure = origin->source.announce_failure },
		.listener = fcvm_take_fd(listener),
		.socket = -1,
	};
	int r = protection_open(&vm->protection, &vm->source.memory, &origin->source.memory, err);

	if (r == 0 && (r = thread_start(&vm->thread, "faults", serve_vmm, vm)) < 0)
		fcvm_error_set_code(err, r, "start a thread");
	if (r < 0)
		free_forkable(vm);
	else
		*ret_vm = vm;
	return r;
}

int forkable_failure(const struct forkable *vm, struct fcvm_error *err)
{
	if (vm->source.failure < 0)
		return source_explain(vm->source.failure, err);
	return vm->is_stuck ? fcvm_fail(err, -EIO, "%s", vm->why.message) : 0;
}

static void hang_up(struct forkable *vm)
{
	FCVM_LOCK_FAIRLY(&vm->protection.live.lock);

	shutdown(vm->listener, SHUT_RDWR);
	shutdown(vm->socket, SHUT_RDWR);
}

void forkable_end(struct forkable *vm)
{
	hang_up(vm);
	pthread_join(vm->thread, NULL);
	free_forkable(vm);
}
