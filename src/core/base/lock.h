/* A mutex. One that is all zeros is unlocked, so a static one needs no initialiser. */
#pragma once
#include "core/base/workarounds.h"

#ifdef _MSC_VER

/* This is Windows' SRWLOCK. The functions are declared as <windows.h> declares them, which is not ours to
 * include. */
typedef void *culi_mutex;
struct _RTL_SRWLOCK;
CULI_EXTERN __declspec(dllimport) void __stdcall AcquireSRWLockExclusive(struct _RTL_SRWLOCK *);
CULI_EXTERN __declspec(dllimport) void __stdcall ReleaseSRWLockExclusive(struct _RTL_SRWLOCK *);
CULI_FUNCTION void culi_lock(culi_mutex *mutex) { AcquireSRWLockExclusive((struct _RTL_SRWLOCK *)mutex); }
CULI_FUNCTION void culi_unlock(culi_mutex *mutex) { ReleaseSRWLockExclusive((struct _RTL_SRWLOCK *)mutex); }

#else

#include <pthread.h>
typedef pthread_mutex_t culi_mutex;
CULI_FUNCTION void culi_lock(culi_mutex *mutex) { (void)pthread_mutex_lock(mutex); }
CULI_FUNCTION void culi_unlock(culi_mutex *mutex) { (void)pthread_mutex_unlock(mutex); }

#endif
