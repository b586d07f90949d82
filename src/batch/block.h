/* The work that captured blocks have left, and the table that finds it by their keys. */
#pragma once
#include "batch/stream.h"

struct culi_key {
    const void *bytes; /* NULL ends a list */
    size_t size;
};

/* Which block, and on which stream. One that runs every time has its place in the step for a key. */
struct culi_block_name {
    const void *where;
    unsigned long long stream, place; /* 0 for a ONCE block */
};

/* The bytes of its keys follow it. */
struct culi_block {
    struct culi_block *next;
    struct culi_block_name name;
    struct culi_home home;
    uint64_t used;     /* in this step */
    cudaGraph_t graph; /* NULL until a capture has succeeded */
    uint64_t version;  /* tells that graph from all others of the batch */
    unsigned topology; /* a hash of what an update cannot change */
    int empty, warned;
    int alone; /* no other graph can hold it, as when it allocates */
    struct {
        cudaGraphExec_t exec;
        uint64_t version;
        unsigned long long stream;
        unsigned topology;
    } own; /* for running it outside a step's graph */
};

enum { CULI_BUCKETS = 512, CULI_MOST_BLOCKS = 4096 };

struct culi_blocks {
    struct culi_block *buckets[CULI_BUCKETS];
    size_t count;
    uint64_t steps, versions, places;
    cudaGraphNode_t *nodes; /* room for those of any one graph */
    size_t node_room;
};

CULI_FUNCTION int culi_has_keys(const struct culi_block *block, const struct culi_key *keys) {
    for (const char *at = (const char *)(block + 1); keys && keys->bytes; at += keys++->size)
        if (memcmp(at, keys->bytes, keys->size) != 0)
            return 0;
    return 1;
}

/* Finds or makes a block; NULL if there is no memory. `keys` may be NULL. */
CULI_FUNCTION struct culi_block *culi_find_block(struct culi_blocks *blocks, struct culi_block_name name,
                                                 const struct culi_key *keys) {
    uint64_t hash = culi_mix(culi_mix((uintptr_t)name.where + name.place) + name.stream);
    size_t size = 0;
    for (const struct culi_key *key = keys; key && key->bytes; size += key++->size)
        for (size_t i = 0; i < key->size; i++) /* NOLINTNEXTLINE(clang-analyzer-core.Undefined*) */
            hash = culi_mix(hash + ((const unsigned char *)key->bytes)[i]);
    struct culi_block **bucket = &blocks->buckets[(hash >> 32) % CULI_BUCKETS], *block = *bucket;
    while (block && (memcmp(&block->name, &name, sizeof name) != 0 || !culi_has_keys(block, keys)))
        block = block->next;
    if (!block) {
        block = (struct culi_block *)calloc(1, sizeof *block + size);
        if (!block)
            return NULL;
        for (char *at = (char *)(block + 1); keys && keys->bytes; at += keys++->size)
            memcpy(at, keys->bytes, keys->size);
        block->name = name;
        block->next = *bucket;
        *bucket = block;
        blocks->count++;
    }
    block->used = blocks->steps;
    return block;
}

/* Forgets the blocks last used before step `oldest`, and those whose context is gone. */
CULI_COLD void culi_forget_blocks(struct culi_blocks *blocks, const struct culi_context_calls *calls,
                                  uint64_t oldest) {
    for (int i = 0; i < CULI_BUCKETS; i++)
        for (struct culi_block **link = &blocks->buckets[i], *block; (block = *link) != NULL;) {
            const int gone = culi_is_gone(calls, block->home);

            if (!gone && block->used >= oldest) {
                link = &block->next;
                continue;
            }
            if (!gone)
                culi_destroy(block->own.exec, block->graph);
            *link = block->next;
            free(block);
            blocks->count--;
        }
}

/* Launches a block as a graph of its own. One that allocates keeps it on any stream, since a second
 * instance would use the same addresses at the same time. */
CULI_FUNCTION cudaError_t culi_launch_block(struct culi_block *block, cudaStream_t stream) {
    unsigned long long id = 0;
    CULI_PASS(cudaStreamGetId(stream, &id));
    int fits = block->own.exec && block->own.topology == block->topology &&
               (block->own.stream == id || block->alone);
    if (fits && block->own.version != block->version) {
        const cudaError_t pending = cudaPeekAtLastError();
        const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
        cudaGraphExecUpdateResultInfo result;
        fits = cudaGraphExecUpdate(block->own.exec, block->graph, &result) == cudaSuccess;
        culi_capture_mode(mode);
        culi_leave_no_error(pending);
    }
    if (!fits) {
        culi_destroy(block->own.exec, NULL);
        CULI_PASS(culi_instantiate(&block->own.exec, block->graph));
    }
    block->own.version = block->version;
    block->own.stream = id;
    block->own.topology = block->topology;
    return cudaGraphLaunch(block->own.exec, stream);
}
