/* Holding a mutex for a scope. */
#pragma once

#include <pthread.h>

#include "core/base.h"

static inline pthread_mutex_t *fcvm_lock(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

static inline void fcvm_unlock_at(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* To the end of the present scope. */
#define FCVM_LOCK(mutex)                                                                           \
	FCVM_CLEANUP(fcvm_unlock_at)                                                               \
	__attribute__((unused)) pthread_mutex_t *held_ = fcvm_lock(mutex)

/* For the statement that follows. */
#define FCVM_LOCKED(mutex)                                                                         \
	for (pthread_mutex_t *held_ = fcvm_lock(mutex); held_;                                     \
	     pthread_mutex_unlock(held_), held_ = NULL)
