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

/* A mutex that cannot be taken again and again while another thread waits for it. */
struct fcvm_fair_mutex {
	pthread_mutex_t queue, mutex;
};

#define FCVM_FAIR_MUTEX_INIT                                                                       \
	{                                                                                          \
		PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER                               \
	}

/* Returns what to unlock. */
static inline pthread_mutex_t *fcvm_lock_fairly(struct fcvm_fair_mutex *fair)
{
	FCVM_LOCK(&fair->queue);

	return fcvm_lock(&fair->mutex);
}

#define FCVM_LOCK_FAIRLY(fair)                                                                     \
	FCVM_CLEANUP(fcvm_unlock_at)                                                               \
	__attribute__((unused)) pthread_mutex_t *held_ = fcvm_lock_fairly(fair)

static inline void fcvm_unlock_rwlock_at(pthread_rwlock_t **lock)
{
	pthread_rwlock_unlock(*lock);
}

#define FCVM_HOLD_RWLOCK_(take, lock)                                                              \
	FCVM_CLEANUP(fcvm_unlock_rwlock_at)                                                        \
	__attribute__((unused)) pthread_rwlock_t *held_rwlock_ = (take(lock), lock)

/* To the end of the present scope. */
#define FCVM_READ_LOCK(lock) FCVM_HOLD_RWLOCK_(pthread_rwlock_rdlock, lock)
#define FCVM_WRITE_LOCK(lock) FCVM_HOLD_RWLOCK_(pthread_rwlock_wrlock, lock)
