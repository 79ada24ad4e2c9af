#include "thread.h"

#define STACK_SIZE (256 * FCVM_KIB)

struct task {
	const char *name;
	void *(*run)(void *object);
	void *object;
};

/* It names itself, or the threads that it starts could inherit its maker's name. */
static void *begin(void *given)
{
	struct task task = *(struct task *)given;

	free(given);
	pthread_setname_np(pthread_self(), task.name);
	return task.run(task.object);
}

int thread_start(pthread_t *ret_thread, const char *name, void *(*run)(void *object), void *object)
{
	struct task *task = malloc(sizeof(*task));
	pthread_attr_t attributes;

	if (!task)
		return -ENOMEM;
	*task = (struct task){ name, run, object };
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	int failure = pthread_create(ret_thread, &attributes, begin, task);

	pthread_attr_destroy(&attributes);
	if (failure != 0)
		free(task);
	return -failure;
}
