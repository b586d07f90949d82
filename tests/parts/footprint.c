/* What including the headers does to a program. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"

#include <cuda_launch_batch.h>
#if CUDART_VERSION >= 12080
#include <cuda_launch_module.h>
#endif
#include <pthread.h>

TEST(cmake_and_the_header_have_one_version) { CHECK_EQUAL(CUDA_LAUNCH_VERSION, PROJECT_VERSION); }

static void *echo(void *argument) { return argument; }

/* The C library takes thread-local storage out of each thread's stack. */
TEST(a_thread_with_the_smallest_stack_starts) {
    pthread_attr_t attributes;
    pthread_t thread;
    void *result = NULL;
    CHECK_EQUAL(pthread_attr_init(&attributes), 0);
    CHECK_EQUAL(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN), 0);
    CHECK_EQUAL(pthread_create(&thread, &attributes, echo, &result), 0);
    CHECK(pthread_join(thread, &result) == 0 && result == &result);
}
