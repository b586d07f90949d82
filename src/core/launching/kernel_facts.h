/* What is remembered of a kernel, since asking cudart at each launch would be slow.
 *
 * Only a launch that has shared memory or a cluster, or that leaves its grid or its block to the library,
 * needs these facts. Each thread has its own table of them, so it takes no lock. After a failure they are
 * learnt anew, in case a stale one was to blame. */
#pragma once
#include "core/launching/plan.h"

enum culi_trait {
    CULI_MAY_CLUSTER = 1,  /* the device has clusters, and the kernel has none of its own */
    CULI_MUST_CLUSTER = 2, /* the kernel has __cluster_dims__, perhaps with no size */
    CULI_FIXED_BLOCK = 4,  /* it has a __block_size__, and so its grid counts clusters */
    CULI_NO_OWN_SIZES = 8  /* it has no cluster and no block of its own */
};

/* A multiprocessor holds at most this many blocks. */
enum { CULI_MOST_RESIDENT = 32 };

/* These are the facts about one kernel on one device. */
struct culi_facts {
    const void *handle; /* NULL in a free place of the table */
    int device;
    unsigned bind_count; /* as it was when they were learnt */

    unsigned traits;       /* flags of enum culi_trait */
    dim3 cluster;          /* the kernel's own; 1 x 1 x 1 for none */
    dim3 block;            /* its __block_size__; 1 x 1 x 1 for none, and zeros if it has not been sought */
    unsigned most_threads; /* in a block, given its launch bounds and its registers */
    size_t shared_without_opt_in; /* the dynamic shared bytes that need no opt-in */

    /* These serve a launch that needs the opt-in. */
    void *function;                /* the driver's handle, or NULL */
    unsigned long long context_id; /* of the context that it belongs to */

    /* These serve CUDA_BLOCK_AUTO, and are filled as it needs them. */
    size_t last_shared; /* the dynamic shared bytes of the last such launch that had any */
    int last_resident;  /* how many blocks with that many bytes a multiprocessor holds */

    /* This has the best number of threads in a block, or 0 where it has not been sought. A launch with
     * dynamic shared memory uses the element at `last_resident`, and any other uses the first. */
    unsigned short best_threads[CULI_MOST_RESIDENT + 1];
};

/* ---- The table ---- */

/* The table is a hash table of a fixed size, with linear probing. Its key is the handle and the device. */
enum { CULI_FACTS_PLACES = 256, CULI_FACTS_PROBES = 16 };

/* Returns the place of a kernel's facts, or else a free one. In a crowded table, it returns another kernel's,
 * which may be replaced. */
CULI_NOT_COPIED struct culi_facts *culi_place_of(struct culi_facts *table, const void *handle, int device) {
    const uint64_t first = culi_mix((uintptr_t)handle, (unsigned)device) >> 40;
    struct culi_facts *place = NULL;
    for (unsigned probe = 0; probe < CULI_FACTS_PROBES; probe++) {
        place = &table[(first + probe) % CULI_FACTS_PLACES];
        if (!place->handle || (place->handle == handle && place->device == device))
            break;
    }
    return place;
}

/* Returns whether facts are about this kernel and device, and no bind has made them stale. */
CULI_FUNCTION int culi_facts_apply(const struct culi_facts *facts, const void *handle, int device) {
    return facts->handle == handle && facts->device == device && facts->bind_count == culi_bind_count();
}

/* Makes a thread's table if it has none. Returns 0 if there is no memory. */
CULI_COLD int culi_ensure_facts_table(struct culi_thread *thread) {
#ifdef _MSC_VER /* there nothing could free the table at the thread's end */
    static
        __declspec(thread) uint64_t table[CULI_FACTS_PLACES * sizeof(struct culi_facts) / sizeof(uint64_t)];
    thread->facts = (struct culi_facts *)(void *)table;
#else
    if (!thread->facts)
        thread->facts = (struct culi_facts *)calloc(CULI_FACTS_PLACES, sizeof *thread->facts);
#endif
    return thread->facts != NULL;
}

/* ---- Learning them ---- */

/* This tries blocks on a graph that never runs. */
struct culi_block_trial {
    const struct culi_driver_calls *driver;
    cudaGraph_t graph;
    struct culi_node_parameters node;
};

/* Returns whether the graph takes a node of the kernel with that block. The driver is asked, since each
 * refusal by cudart would replace an error that the program has yet to read. */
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

/* Finds a kernel's __block_size__, which no call tells. A graph takes a node of such a kernel only with that
 * block or with 1 x 1 x 1, so blocks are tried until one is taken. A kernel that takes both 2 and 3 threads
 * has no __block_size__, and needs no search. */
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

CULI_COLD unsigned culi_traits_of(const struct cudaFuncAttributes *kernel, const struct culi_facts *facts) {
    unsigned traits = 0;
    if (kernel->clusterDimMustBeSet)
        traits |= CULI_MUST_CLUSTER;
    if (!kernel->requiredClusterWidth)
        traits |= CULI_NO_OWN_SIZES;
    if (!kernel->requiredClusterWidth && culi_device_attribute(cudaDevAttrClusterLaunch, facts->device))
        traits |= CULI_MAY_CLUSTER;
    if (culi_volume(facts->block) > 1)
        traits |= CULI_FIXED_BLOCK;
    return traits;
}

/* Asks cudart about the plan's kernel on a device, and fills its place. A __block_size__ is slow to find and
 * never changes, so one that is known is kept. */
CULI_COLD cudaError_t culi_learn_facts(const struct culi_plan *plan, int device, struct culi_facts *place) {
    struct cudaFuncAttributes kernel;
    struct culi_facts facts;
    memset((void *)&facts, 0, sizeof facts);
    facts.handle = plan->handle;
    facts.device = device;
    facts.bind_count = culi_bind_count();
    if (culi_facts_apply(place, plan->handle, device))
        facts.block = place->block;
    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    const size_t per_block = (size_t)culi_device_attribute(cudaDevAttrMaxSharedMemoryPerBlock, device);
    facts.shared_without_opt_in = per_block > kernel.sharedSizeBytes ? per_block - kernel.sharedSizeBytes : 0;
    facts.most_threads = (unsigned)kernel.maxThreadsPerBlock;
    facts.cluster =
        culi_cluster_dims((unsigned)kernel.requiredClusterWidth, (unsigned)kernel.requiredClusterHeight,
                          (unsigned)kernel.requiredClusterDepth);
    /* A __block_size__ shows as a required cluster without __cluster_dims__. So does a cluster that the
     * program has set with cudaFuncSetAttribute, and only a trial tells the two apart. */
    const int may_have_own_block = kernel.requiredClusterWidth && !kernel.clusterDimMustBeSet;
    if (may_have_own_block && !culi_is_set(facts.block))
        CULI_PASS(culi_seek_own_block(plan, &facts));
    facts.traits = culi_traits_of(&kernel, &facts);
    *place = facts;
    return cudaSuccess;
}

enum culi_freshness { CULI_AS_REMEMBERED, CULI_LEARNT_ANEW };

/* Gives the facts about the plan's kernel on the current device. They last until the thread's next launch. */
CULI_COLD cudaError_t culi_get_facts(const struct culi_plan *plan, enum culi_freshness freshness,
                                     struct culi_facts **facts) {
    int device = 0;
    CULI_INVARIANT(plan->handle);
    CULI_PASS(cudaGetDevice(&device));
    if (!culi_ensure_facts_table(plan->owner_thread))
        return cudaErrorMemoryAllocation;
    *facts = culi_place_of(plan->owner_thread->facts, plan->handle, device);
    if (freshness == CULI_AS_REMEMBERED && culi_facts_apply(*facts, plan->handle, device))
        return cudaSuccess;
    return culi_learn_facts(plan, device, *facts);
}
