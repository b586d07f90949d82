/* A mutex, and a counter that threads share. */
#pragma once
#include "core/compiler.h"

#ifdef _MSC_VER
typedef long culi_mutex;
CULI_EXTERN long _InterlockedExchange(long volatile *, long);
#define culi_lock(mutex) while (_InterlockedExchange(mutex, 1))
#define culi_unlock(mutex) (void)_InterlockedExchange(mutex, 0)
#else
#include <pthread.h>
typedef pthread_mutex_t culi_mutex; /* on Linux, zeros are PTHREAD_MUTEX_INITIALIZER */
#define culi_lock pthread_mutex_lock
#define culi_unlock pthread_mutex_unlock
#endif

#if defined(__TINYC__) || defined(_MSC_VER)
#define CULI_ACQUIRE(place) (place)
#define CULI_RELEASE(place, value) ((place) = (value))
#define CULI_INCREMENT(place) (++(place))
#else
#define CULI_ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define CULI_RELEASE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define CULI_INCREMENT(place) __atomic_add_fetch(&(place), 1, __ATOMIC_ACQ_REL)
#endif

/* Each bind and each module's end raises this. After one, a handle or a name may mean another kernel. */
#define CULI_BINDS CULI_VERSIONED(binds)
CULI_SHARED_COPY(unsigned CULI_BINDS);
