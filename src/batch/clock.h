/* The clock by which a batch judges what pays, and bounds its waits. */
#pragma once
#include "batch/api.h"

#include <pthread.h>
#include <time.h>

/* Times and durations are in nanoseconds. */
typedef int64_t culi_time;
enum { CULI_MICROSECOND = 1000 };

/* The project's tests set the time themselves, so that they always take the same path. */
#ifdef CULI_TEST_CLOCK

CULI_EXTERN culi_time culi_now(void);

#else

#ifndef CLOCK_MONOTONIC /* under -std=c99, <time.h> hides what POSIX adds to it */
int clock_gettime(int clock, struct timespec *time);
#endif

CULI_FUNCTION culi_time culi_now(void) {
    const int monotonic_clock = 1;
    struct timespec now = {0, 0};
    (void)clock_gettime(monotonic_clock, &now);
    return (culi_time)now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
