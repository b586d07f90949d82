/* Memory for the loops in the tests, wherever they run: on a GPU, on the host, or against the stand-in. */
#ifndef MEMORY_H
#define MEMORY_H

#include "check.h"

#include <cuda_launch_inline.h>
#include <string.h>

enum { MEMORY_SIZE = 8 << 20 };

/* Zeroed bytes, the same ones at each call. */
static inline void *memory(void) {
    static void *bytes;
#ifdef CUDA_LAUNCH_ON_HOST
    bytes = bytes ? bytes : malloc(MEMORY_SIZE);
    CHECK(bytes);
#else
    if (!bytes)
        CUDA_REQUIRE(cudaMallocHost(&bytes, MEMORY_SIZE));
#endif
    return memset(bytes, 0, MEMORY_SIZE);
}

/* Against the stand-in, emulate.c runs a loop's source one thread at a time. This starts a test whose loops
 * it cannot run: there they are only compiled and launched. */
static inline void needs_a_gpu(void) { check_needs_gpu = 1; }

/* Whether to reduce so many elements. Without a GPU, the largest loops would take seconds. */
static inline bool fits(int elements) {
#ifdef CUDA_LAUNCH_ON_HOST
    return elements < 2000000;
#else
    return check_on_gpu || elements < 10000;
#endif
}

/* Waits for the loops. If they did not run, the rest of the test is left to a GPU, and the harness says so.
 */
static inline void finish(void) {
#ifndef CUDA_LAUNCH_ON_HOST
    CUDA_REQUIRE(cudaDeviceSynchronize());
    if (!check_on_gpu && check_needs_gpu)
        check_leave_to_gpu();
#endif
}

#endif
