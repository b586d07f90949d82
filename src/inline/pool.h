/* The pool of device memory in which the blocks of reductions exchange their totals.
 *
 * All loops of a binary share one pool on each device, and each launch claims a slot of it as reduce.cuh
 * describes. The pool is a variable of a module of its own, so CUDA gives it zeroed memory on each device,
 * and again after a reset. The module is loaded when a reduction first has more than one block. */
#pragma once
#include "inline/records.h"

/* grid.h keeps each launch within these limits of a slot. */
enum {
    CULI_WHOLE_BYTES = 32 << 10, /* for the totals of CUDA_REDUCE and CUDA_REDUCE_AT */
    CULI_EACH_BYTES = 96 << 10,  /* for the totals of CUDA_REDUCE_EACH */
    CULI_MAX_TILES = 1024        /* that several blocks share, since each needs a counter */
};

/* This is the pool's module, compiled for one compute capability. */
struct culi_pool_module {
    const struct culi_pool_module *next;
    int capability;
    cuda_launch_module *module;
};

/* Launches read the list without the lock. */
struct culi_pool_modules {
    culi_mutex lock;
    const struct culi_pool_module *first; /* atomic */
};

#define CULI_POOL_MODULES CULI_VERSIONED(pool_modules)
CULI_ONE_COPY(struct culi_pool_modules CULI_POOL_MODULES);

CULI_COLD void culi_write_pool_types(struct culi_buffer *source) {
    const char *const types = __extension__ "" /* quote inline/pool.cuh */;
    culi_write(source,
               "constexpr unsigned culi_whole_bytes = %d, culi_each_bytes = %d, culi_most_tiles = %d;\n%s",
               CULI_WHOLE_BYTES, CULI_EACH_BYTES, CULI_MAX_TILES, types);
}

/* A module must have a kernel, so this one has an empty one. */
CULI_COLD cudaError_t culi_compile_pool(struct culi_site site, cuda_launch_module **module) {
    static const char *const flags[] = {"--minimal", NULL};
    const cuda_launch_module_options options = {"culi_pool", flags, NULL, NULL};
    struct culi_buffer source = {NULL, 0, 0, 0};
    culi_write_pool_types(&source);
    culi_write(&source, "__device__ culi_pool culi_the_pool;\nextern \"C\" __global__ void culi_idle() {}\n");
    const cudaError_t status =
        source.failed ? culi_no_memory(site) : culi_compile(site, module, source.bytes, &options);
    free(source.bytes);
    return status;
}

CULI_FUNCTION const struct culi_pool_module *culi_find_pool_module(int capability) {
    const struct culi_pool_module *pool = CULI_ACQUIRE(CULI_POOL_MODULES.first);
    while (pool && pool->capability != capability)
        pool = pool->next;
    return pool;
}

/* Call this with the lock. */
CULI_COLD cudaError_t culi_add_pool_module(struct culi_site site, int capability) {
    if (culi_find_pool_module(capability))
        return cudaSuccess;
    struct culi_pool_module *pool = (struct culi_pool_module *)calloc(1, sizeof *pool);
    if (!pool)
        return culi_no_memory(site);
    const cudaError_t status = culi_compile_pool(site, &pool->module);
    if (status != cudaSuccess) {
        free(pool);
        return status;
    }
    pool->capability = capability;
    pool->next = CULI_POOL_MODULES.first;
    CULI_RELEASE(CULI_POOL_MODULES.first, pool);
    return cudaSuccess;
}

/* Finds the pool of the current device, which has that capability. A reset of the device moves the pool, so
 * CUDA is asked each time. */
CULI_FUNCTION cudaError_t culi_get_pool(struct culi_site site, int capability, void **address) {
    cudaError_t status = cudaSuccess;
    if (!culi_find_pool_module(capability)) {
        culi_lock(&CULI_POOL_MODULES.lock);
        status = culi_add_pool_module(site, capability);
        culi_unlock(&CULI_POOL_MODULES.lock);
        CULI_PASS(status);
    }
    cudaLibrary_t library = culi_find_pool_module(capability)->module->library;
    CULI_RELAXED(status = cudaLibraryGetGlobal(address, NULL, library, "culi_the_pool"));
    return culi_report(site, status);
}
