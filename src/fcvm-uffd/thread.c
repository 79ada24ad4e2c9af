#include "thread.h"

#define STACK_SIZE (256 * FCVM_KIB)

int thread_start(pthread_t *ret_thread, const char *name, void *(*run)(void *object), void *object)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	int failure = pthread_create(ret_thread, &attributes, run, object);

	pthread_attr_destroy(&attributes);
	if (failure == 0)
		pthread_setname_np(*ret_thread, name);
	return -failure;
}
