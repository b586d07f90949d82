/* What is remembered of a kernel, since asking cudart at each launch would be slow.
 *
 * Only a launch that leaves its grid or its block to the library, or that has a cluster, needs these facts.
 * They stand in one table, under one mutex. A launch works on a copy, and puts it back if it has learnt
 * something. After a failure they are asked for anew, in case a stale one was to blame. */
#pragma once
#include "core/launching/plan.h"

enum culi_trait {
    CULI_MAY_CLUSTER = 1,  /* the device has clusters, and the kernel has none of its own */
    CULI_MUST_CLUSTER = 2, /* the kernel has __cluster_dims__, perhaps with no size */
    CULI_FIXED_BLOCK = 4   /* it has a __block_size__, and so its grid counts clusters */
};

/* A multiprocessor holds at most this many blocks. */
enum { CULI_MOST_RESIDENT = 32 };

/* These are the facts about one kernel on one device. */
struct culi_facts {
    const void *handle;
    int device;
    unsigned bind_count; /* as it was when they were learnt */

    unsigned traits;       /* flags of enum culi_trait */
    dim3 cluster;          /* the kernel's own; 1 x 1 x 1 for none */
    dim3 block;            /* its __block_size__; 1 x 1 x 1 for none, and zeros if it has not been sought */
    unsigned most_threads; /* in a block, given its launch bounds and its registers */

    /* These serve CUDA_BLOCK_AUTO, and are filled as it needs them. */
    size_t last_shared; /* the dynamic shared bytes of the last such launch that had any */
    int last_resident;  /* the blocks with that many bytes that a multiprocessor holds */
    unsigned short best_block[CULI_MOST_RESIDENT + 1]; /* by that number of blocks, or at 0 for no bytes */
};

/* ---- The table ---- */

enum { CULI_FACTS_PLACES = 256, CULI_FACTS_PROBES = 16 };

/* The facts are kept as bytes, since in C++ a dim3 has a constructor that would have to run for each place.
 */
struct culi_place {
    const void *handle; /* NULL while the place is free */
    int device;
    unsigned bind_count;   /* as it was when the facts were learnt */
    int is_ordinary;       /* the kernel has no cluster and no block of its own */
    unsigned best_threads; /* a copy of its best_block[0] */
    unsigned char facts[sizeof(struct culi_facts)];
};

struct culi_facts_table {
    culi_mutex mutex;
    struct culi_place places[CULI_FACTS_PLACES];
};

CULI_FUNCTION struct culi_facts_table *culi_the_facts(void) {
    static struct culi_facts_table table;
    return &table;
}

/* Locks the table, and returns a kernel's place, or else a free one. In a crowded table, it returns another
 * kernel's, which may be replaced. */
CULI_NOT_COPIED struct culi_place *culi_lock_place(const void *handle, int device) {
    struct culi_facts_table *table = culi_the_facts();
    const uint64_t first = culi_mix((uintptr_t)handle, (unsigned)device) >> 40;
    struct culi_place *place = NULL;
    culi_lock(&table->mutex);
    for (unsigned probe = 0; probe < CULI_FACTS_PROBES; probe++) {
        place = &table->places[(first + probe) % CULI_FACTS_PLACES];
        if (!place->handle || (place->handle == handle && place->device == device))
            break;
    }
    return place;
}

CULI_FUNCTION void culi_unlock_place(void) { culi_unlock(&culi_the_facts()->mutex); }

CULI_FUNCTION int culi_is_about(const struct culi_place *place, const void *handle, int device) {
    return place->handle == handle && place->device == device && place->bind_count == culi_bind_count();
}

CULI_COLD void culi_store_facts(const struct culi_facts *facts) {
    struct culi_place *place = culi_lock_place(facts->handle, facts->device);
    place->handle = facts->handle;
    place->device = facts->device;
    place->bind_count = facts->bind_count;
    place->is_ordinary = culi_volume(facts->cluster) == 1 && !(facts->traits & CULI_FIXED_BLOCK);
    place->best_threads = facts->best_block[0];
    memcpy(place->facts, (const void *)facts, sizeof *facts);
    culi_unlock_place();
}

/* Copies a kernel's facts out of the table, and returns whether they were there. */
CULI_COLD int culi_load_facts(const void *handle, int device, struct culi_facts *facts) {
    const struct culi_place *place = culi_lock_place(handle, device);
    const int is_there = culi_is_about(place, handle, device);
    memcpy((void *)facts, place->facts, sizeof *facts);
    culi_unlock_place();
    return is_there;
}

/* ---- Learning them ---- */

/* This tries blocks on a graph that never runs. */
struct culi_block_trial {
    const struct culi_driver_calls *driver;
    cudaGraph_t graph;
    struct culi_node_parameters node;
};

/* The driver is asked, since each refusal by cudart would replace an error that the program has yet to read.
 */
CULI_COLD int culi_takes_block(struct culi_block_trial *trial, dim3 block) {
    cudaGraphNode_t node = NULL;
    trial->node.sizes.block = block;
    return trial->driver->GraphAddKernelNode(&node, trial->graph, NULL, 0, &trial->node) == cudaSuccess;
}

/* Returns the first block of more than one thread that the kernel takes, or else 1 x 1 x 1. */
CULI_COLD dim3 culi_first_block_taken(struct culi_block_trial *trial) {
    for (unsigned z = 1; z <= 64; z++)
        for (unsigned y = 1; y * z <= 1024; y++)
            for (unsigned x = 1; x * y * z <= 1024; x++)
                if (x * y * z > 1 && culi_takes_block(trial, culi_dim3(x, y, z)))
                    return culi_dim3(x, y, z);
    return culi_dim3(1, 1, 1);
}

/* No call tells a kernel's __block_size__. But a graph takes no node of that kernel with any other block,
 * save 1 x 1 x 1. A kernel that takes both 2 and 3 threads has no __block_size__, and only had its cluster
 * set at run time. */
CULI_COLD cudaError_t culi_seek_own_block(const struct culi_plan *plan, struct culi_facts *facts) {
    struct culi_block_trial trial;
    memset((void *)&trial, 0, sizeof trial);
    CULI_PASS(culi_get_driver(&trial.driver));
    CULI_PASS(culi_driver_function(plan, trial.driver, &trial.node.function));
    trial.node.sizes.grid = facts->cluster;
    trial.node.addresses = (void **)culi_writable((const void *)plan->command->values);
    CULI_PASS(cudaGraphCreate(&trial.graph, 0));
    const int takes_any =
        culi_takes_block(&trial, culi_dim3(2, 1, 1)) && culi_takes_block(&trial, culi_dim3(3, 1, 1));
    facts->block = takes_any ? culi_dim3(1, 1, 1) : culi_first_block_taken(&trial);
    CULI_RELAXED((void)cudaGraphDestroy(trial.graph));
    return cudaSuccess;
}

/* Asks cudart about the plan's kernel on a device, and stores the facts. A __block_size__ is slow to find and
 * never changes, so one that is known is kept. */
CULI_COLD cudaError_t culi_learn_facts(const struct culi_plan *plan, int device, struct culi_facts *facts) {
    struct cudaFuncAttributes kernel;
    const dim3 known_block = culi_load_facts(plan->handle, device, facts) ? facts->block : culi_dim3(0, 0, 0);
    memset((void *)facts, 0, sizeof *facts);
    facts->handle = plan->handle;
    facts->device = device;
    facts->bind_count = culi_bind_count();
    facts->block = known_block;
    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    facts->most_threads = (unsigned)kernel.maxThreadsPerBlock;
    facts->cluster =
        culi_at_least_1((unsigned)kernel.requiredClusterWidth, (unsigned)kernel.requiredClusterHeight,
                        (unsigned)kernel.requiredClusterDepth);
    const int may_have_own_block = kernel.requiredClusterWidth && !kernel.clusterDimMustBeSet;
    if (may_have_own_block && !culi_is_set(facts->block))
        CULI_PASS(culi_seek_own_block(plan, facts));
    if (kernel.clusterDimMustBeSet)
        facts->traits |= CULI_MUST_CLUSTER;
    if (!kernel.requiredClusterWidth && culi_device_attribute(cudaDevAttrClusterLaunch, device))
        facts->traits |= CULI_MAY_CLUSTER;
    if (culi_volume(facts->block) > 1)
        facts->traits |= CULI_FIXED_BLOCK;
    culi_store_facts(facts);
    return cudaSuccess;
}

/* Gives the facts about the plan's kernel on the current device. */
CULI_COLD cudaError_t culi_get_facts(const struct culi_plan *plan, struct culi_facts *facts) {
    int device = 0;
    CULI_INVARIANT(plan->handle);
    CULI_PASS(cudaGetDevice(&device));
    return culi_load_facts(plan->handle, device, facts) ? cudaSuccess : culi_learn_facts(plan, device, facts);
}
