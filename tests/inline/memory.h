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

/* Waits for the loops. The stand-in runs no device code, so there a test ends here, and has shown only that
 * NVRTC compiles its bodies and that they launch. */
static inline void finish(void) {
#ifndef CUDA_LAUNCH_ON_HOST
    CUDA_REQUIRE(cudaDeviceSynchronize());
    if (!check_on_gpu)
        exit(EXIT_SUCCESS);
#endif
}

#endif
