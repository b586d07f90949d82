/* What a batch holds. */
#pragma once
#include "batch/api.h"

enum {
    CULI_STANDS_ALONE = 1, /* no other graph can hold it, as when it allocates */
    CULI_KEEPS_MEMORY = 2, /* it does not free what it allocates, so it can be launched only once */
    CULI_OF_LIBRARY = 4,   /* it has a library's kernel, which may use its handle's one workspace */
    CULI_BORROWED = 8      /* a recording owns its graph */
};

/* A stretch of a step that CUDA has captured. */
struct culi_piece {
    cudaGraph_t graph; /* NULL if nothing was captured */
    uint64_t version;  /* tells that graph from all others of the batch */
    uint64_t shape;    /* a hash of what an update cannot change */
    size_t node_count;
    unsigned traits;
};

/* An element of a step's list: a piece, or else a launch of ours. */
struct culi_task {
    struct culi_piece piece;
    struct culi_site site;
    struct culi_kernel kernel;
    cuda_launch_config config;
    uint64_t shape;     /* a hash of what a patch cannot change */
    size_t offset, end; /* of its values: a piece's version; or culi_sizes, and the arguments unpadded */
    int starts_section; /* a section follows the one before it, and its branches run side by side */
    unsigned branch;
};

/* Tasks that follow each other in the list. */
struct culi_span {
    struct culi_task *first, *end;
    int loops; /* they are a while node's body, and the last is its condition */
};

/* A shape of span that has been seen, and its graph once it has earned one. */
struct culi_graph {
    uint64_t shape, last_used;
    int sightings; /* negative after CUDA has refused the graph */
    struct culi_context context;
    cudaGraphExec_t exec;
    cudaGraph_t source;           /* its nodes name those of `exec`; NULL for a lone piece */
    cudaGraphNode_t *nodes;       /* one for each task */
    struct culi_buffer values;    /* those that `exec` holds */
    unsigned long long condition; /* its while node's handle; 0 if it has none */
};

/* What a CUDA_BATCH_CAPTURE_ONCE block has done under one set of keys. */
struct culi_recording {
    uint64_t name; /* a hash of the block, its keys and the setting */
    uint64_t work; /* a hash of all that the piece does */
    uint64_t passes, last_step;
    int was_skipped;
    const char *why_no_skip; /* once set, for good */
    struct culi_context context;
    struct culi_piece piece;
};

/* On an H100, 11 and 17 branches were slower. A prime spreads lanes evenly whatever their stride. */
enum { CULI_BRANCHES = 13 };

/* All that a begin clears. */
struct culi_step {
    struct culi_step_hooks hooks;           /* first, so that they lead to the batch */
    struct culi_step_hooks **chain, *outer; /* the thread's open steps; no chain while this one is closed */
    const void *thread;
    struct culi_site site;
    cudaStream_t stream;
    struct culi_context context;
    uint64_t setting;            /* a hash of what the stream gives its launches */
    int is_captured;             /* by us, now */
    unsigned long long capture;  /* the id of that capture */
    unsigned pauses;             /* calls under way that run as plain code */
    const char *why_split;       /* why some of its work was started before the submit */
    cudaGraphNode_t before_copy; /* the last node, as a copy inside CUDA_REQUIRE was called */
    cudaGraphNode_t awaited;     /* a copy for which the host is about to wait */
    int has_replayed;

    const int *go_on; /* NULL unless it is submitted as a loop */
    uint64_t most_turns;

    int starts_section; /* these four are about the next task */
    unsigned branch, lane_count, lanes[CULI_BRANCHES];

    struct culi_recording *recording; /* of the block that is being recorded */
    struct culi_site block;
    const char *why_no_skip; /* what that block has done that a recording would miss */

    cudaError_t failure; /* the first; the work after it is dropped */
};

enum { CULI_GRAPHS = 64 };

struct cuda_launch_batch {
    struct culi_step step;
    struct culi_buffer tasks, values; /* of the step, as far as they have not been started */
    struct culi_buffer nodes, edges;  /* of the piece that was examined last */
    char message[CULI_TEXT_SIZE];     /* about the step's failure */
    struct culi_driver_calls driver;
    struct culi_graph graphs[CULI_GRAPHS];
    struct culi_recording *recordings;
    size_t recording_count, last_found;
    uint64_t steps, clock; /* the second numbers pieces and the uses of graphs */
    cuda_launch_batch_counters counters;
};

/* Makes a failure, which the thread's message is about, the step's. */
CULI_COLD void culi_defer(cuda_launch_batch *batch, cudaError_t status) {
    if (status == cudaSuccess || batch->step.failure != cudaSuccess)
        return;
    batch->step.failure = status;
    memcpy(batch->message, culi_message(), sizeof batch->message);
}

CULI_COLD void culi_fail_step(cuda_launch_batch *batch, struct culi_site site, cudaError_t status,
                              const char *cause) {
    culi_defer(batch, culi_fail(site, status, "%s", cause));
}

/* Takes the status of a call to the runtime. */
CULI_FUNCTION void culi_check_call(cuda_launch_batch *batch, cudaError_t status) {
    if (status != cudaSuccess)
        culi_defer(batch, culi_report(batch->step.site, status));
}

CULI_FUNCTION cudaError_t culi_failure_of(const cuda_launch_batch *batch, struct culi_thread *thread) {
    const cudaError_t status = batch->step.failure;
    return status == cudaSuccess ? status : culi_fail_again(thread, status, batch->message);
}
