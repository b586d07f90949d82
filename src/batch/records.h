/* What a batch and a thread remember.
 *
 * A batch has one step and one hold, whose records it uses again and again. The hold has a list of tasks. The
 * batch also keeps what it has learnt: its graphs, its kernels' precedents and its blocks' recordings. A
 * thread knows which batches have a step open on it, and which one of them is holding. That is how a wrapper
 * finds them. Only one thread uses any of these at a time; what threads share is in threads.h. */
#pragma once
#include "batch/driver.h"
#include "batch/libraries.h"
#include "batch/map.h"
#include "batch/payoff.h"
#include "batch/reasons.h"
#include "batch/threads.h"

/* ---- Tasks ---- */

enum culi_task_kind { CULI_LAUNCH_TASK, CULI_MEMSET_TASK, CULI_COPY_TASK, CULI_CAPTURE_TASK };

/* The attributes that a launch may have and still become a task. A task keeps no other trace of them, so a
 * new one needs all of these:
 *
 * - It has a member here. That must leave no padding, since the options are compared as bytes.
 * - culi_read_options, in kernels.h, reads it from the program's launch.
 * - culi_send_launch, in tasks.h, gives it to the driver, and CULI_MOST_TASK_ATTRIBUTES counts it.
 * - If it makes CUDA's limits depend on the grid, culi_add_precedent marks the launch as rigid.
 * - The sentence for CULI_UNUSUAL_ATTRIBUTE, in reasons.h, names it.
 *
 * The options are part of a task's shape, so each new value needs a new precedent and a new graph. */
struct culi_options {
    dim3 cluster; /* zeros for none */
    int cooperative;
    int overlap_previous; /* CUDA calls this programmatic stream serialization */
    int has_priority;     /* without one, the launch has its stream's */
    int priority;
};

/* What a patch cannot change in a task's node. It has no padding, since it is compared as bytes. */
struct culi_shape {
    enum culi_task_kind kind;
    int starts_section; /* lanes.h explains sections and their branches */
    unsigned branch;
    struct culi_options options;
    int waits_for_inputs; /* the kernel is right even if it starts before the one before it has ended */
    int is_rigid;         /* the task's values count as shape too, so only its arguments may differ */
    enum culi_memory_kind to_kind, from_kind; /* of a memset or a copy */
    int to_is_virtual, from_is_virtual;       /* see culi_allocation_info */
};

/* What a patch can change, beside a launch's arguments. It is zeroed first, since it is compared as bytes. */
struct culi_values {
    void *function; /* the driver's handle of the kernel */
    struct culi_sizes sizes;
    int value; /* that a memset writes */
    void *to;
    const void *from;
    size_t size;

    /* These identify the two allocations. CUDA may tie a node to an allocation, so the node is patched when
     * memory has been allocated again at the same address. They must come last; see culi_describe_task. */
    unsigned long long to_id, from_id;
};

/* Work that CUDA has recorded during a hold. The lists that have it as a task share it. */
struct culi_capture {
    unsigned references;
    cudaGraph_t graph;
    struct culi_context context;
    size_t node_count;
    size_t kernel_count;
    struct culi_buffer shape; /* all that an update of a graph cannot change, as bytes to compare */
    uint64_t kernels_hash;    /* the hold's kernels_in_capture when the capture ended */
    int has_unseen_work;      /* some of its nodes come from calls that passed no wrapper */
    int is_unusual;           /* it cannot be a child graph, as when it has an allocation */
    int keeps_memory;         /* it allocates memory that it does not free */
    cudaGraphExec_t exec;     /* only if it has had to be launched by itself */
};

struct culi_task {
    struct culi_shape shape;
    struct culi_values values;
    size_t arguments_at; /* a launch's arguments lie in the list's buffer, as the kernel receives them */
    size_t arguments_size;
    struct culi_capture *capture; /* NULL unless the task is a capture */
    struct culi_site site;        /* of its CUDA_LAUNCH, or else of the step's begin */
};

/* Zeros are an empty list. */
struct culi_list {
    struct culi_buffer tasks;
    struct culi_buffer arguments;
};

/* ---- Graphs ---- */

/* All that decides how CUDA treats a launch, beside the launch itself. What a batch has learnt or built under
 * one setting is not used under another. It is zeroed first, since it is compared as bytes. */
struct culi_setting {
    unsigned long long context_id;

    /* The launches of one graph run one after another, so two streams must not share a graph. */
    unsigned long long stream_id;

    unsigned long long changes; /* grows whenever a kernel may have been changed or unloaded */

    /* These are the stream's priority, its access policy window, and its memory synchronization domain. */
    int priority;
    cudaLaunchAttributeValue window, domain, domain_map;
};

/* A setting is zeroed before it is filled, so its padding compares equal too. */
CULI_FUNCTION int culi_is_same_setting(const struct culi_setting *a, const struct culi_setting *b) {
    return memcmp((const char *)a, (const char *)b, sizeof *a) == 0;
}

/* An entry of the batch's table of graphs. It counts how often lists with one hash have been handed over, and
 * has a graph for them once they repeat. */
struct culi_graph {
    uint64_t hash;
    uint64_t last_use;  /* the batch's graph_uses at that time */
    unsigned sightings; /* the hand-overs with that hash, up to CULI_SIGHTINGS_FOR_A_GRAPH */
    int was_refused;    /* by CUDA, so that it is not tried again */

    cudaGraphExec_t exec;        /* NULL until it is built; the members below describe it */
    cudaGraph_t source;          /* from which it was instantiated; a patch names a node of this */
    cudaGraphNode_t *nodes;      /* one for each task */
    struct culi_list list;       /* the tasks that it would run now */
    struct culi_setting setting; /* under which it was built */
    struct culi_context context;
    culi_time build_time;
    unsigned long long condition; /* the handle of its while node, if it is a loop; otherwise 0 */
};

/* A batch's table has this many entries. */
enum { CULI_GRAPHS = 64 };

/* An event that tells how far the GPU has come with a batch's graphs. */
struct culi_marker {
    cudaEvent_t event;
    struct culi_context context;
};

/* ---- Steps ---- */

/* Lanes are dealt out among this many branches of a graph. On an H100, 11 and 17 were slower, and a prime
 * spreads the lanes evenly whatever their stride. */
enum { CULI_BRANCHES = 13 };

/* Where the step's next task goes. */
struct culi_lanes {
    unsigned count;                  /* of the branches in use; 0 outside the lanes */
    unsigned lane_of[CULI_BRANCHES]; /* the first lane that each of them was given */
    unsigned branch;                 /* that of the current lane */
    int starts_section;              /* the next task is the first of a section */
};

/* How far a step has come with a block. In the last three states, the block's code is still running, but its
 * recording has failed. After an interruption the next pass tries again, and otherwise none does. */
enum culi_block_state {
    CULI_OUTSIDE_BLOCK,
    CULI_BLOCK_ASKS,            /* a block is about to be recorded or skipped, and asks for a hold */
    CULI_RECORDING,             /* all of the block's work so far is in the hold */
    CULI_RECORDING_INTERRUPTED, /* the hold was cut, or ended for a kernel's first launch */
    CULI_RECORDING_TOO_LONG,    /* the block has too much work */
    CULI_RECORDING_SPOILT       /* the block made a call that a recording cannot have */
};

enum culi_step_state { CULI_STEP_CLOSED, CULI_STEP_OPEN, CULI_STEP_ABANDONED /* its thread has ended */ };

/* All that a begin clears. */
struct culi_step {
    enum culi_step_state state;
    struct culi_batch_thread *thread;
    cuda_launch_batch *outer; /* the next of that thread's open steps */
    struct culi_site site;
    cudaStream_t stream; /* never 0 */
    int is_on_stream_0;  /* the begin was given 0 or cudaStreamLegacy, and not cudaStreamPerThread */
    const int *go_on;    /* NULL unless the step is a turn */
    uint64_t most_turns;

    struct culi_lanes lanes;
    enum culi_block_state block_state;
    size_t nodes_before_block; /* in the hold, when the recording of a block began */

    int has_launched_graph;
    enum culi_reason last_reason;     /* why the last launch outside a graph was not in one */
    enum culi_reason why_host_looped; /* if it is a turn that the device could not repeat by itself */
    const char *why_no_skip;          /* or NULL */
    cudaError_t failure;              /* the first; the batch has its message */
    int failure_was_told;             /* a call has returned it to the program */
};

/* The state of a batch's hold. After the hand-over, it still describes the last one. */
struct culi_hold {
    struct culi_claim claim;    /* its stream is the one that is captured */
    int uses_legacy_stream;     /* so its tasks must be started there */
    int uses_per_thread_stream; /* so that stream must follow them */
    struct culi_context context;
    struct culi_setting setting;
    unsigned long long capture_id;         /* of the stream capture that we began */
    struct culi_capture_info capture_info; /* as of the last culi_refresh_capture_info */
    size_t seen_in_capture;                /* the calls that we have let into that capture */
    uint64_t kernels_in_capture;           /* a hash of the kernels that culi_keep_task sent there */
    struct culi_list list;
    size_t node_count; /* of the list, with those inside its captures */

    /* This is the culi_hand_over of the binary that began the hold. The wrappers of dlopen and dlclose call
     * it, because their own binary may have another copy of cudart, which is still starting. */
    void (*hand_over)(const char *call);

    culi_time began, last_call;
    culi_time saved;   /* the host's time that plain launches of the tasks would have taken */
    culi_time cost;    /* the host's time that holding and starting them has taken */
    culi_time excused; /* the time of building graphs and of waiting for the marker, which `cost` omits */
};

/* How the program's launches are grouped, from which policy.h guesses how many more will come. A run is the
 * launches between two plain calls or submits. A streak is those between two plain calls, whatever submits
 * lie among them. The batch expects each to be as long as the one before it. Held memsets and copies count
 * too. */
struct culi_rhythm {
    uint64_t launches; /* since the batch was created */
    uint64_t run, last_run;
    uint64_t streak, last_streak;
    uint64_t cheap_holds; /* in this streak; see culi_cut_length */
    uint64_t plain_calls; /* the thread's count, as of the last launch */
};

struct cuda_launch_batch {
    struct culi_step step;
    struct culi_hold hold;
    struct culi_rhythm rhythm;
    struct culi_payoff payoff;
    enum culi_reason why_paused;      /* during a pause of the payoff's */
    enum culi_reason why_never_again; /* once this is set, only a turn is held */

    struct culi_batch_driver driver;
    struct culi_map kernels; /* of culi_precedent; see kernels.h */
    struct culi_map blocks;  /* of culi_block; see blocks.h */
    struct culi_graph graphs[CULI_GRAPHS];
    uint64_t graph_uses;                  /* the look-ups in that table so far */
    uint64_t graph_launches;              /* these say when the marker is due */
    struct culi_marker marker;            /* see culi_bound_graphs_in_flight */
    struct culi_marker per_thread_marker; /* see culi_keep_per_thread_stream_behind */
    int marker_is_late;                   /* the host has waited for the marker in vain */

    struct culi_buffer block_key;    /* of the block that is being looked up */
    struct culi_buffer block_work;   /* a description of what the block that is being recorded has sent */
    struct culi_buffer nodes, edges; /* of the capture that was examined last */

    cuda_launch_batch_counters counters; /* the numbers only */
    uint64_t direct_launches_by_reason[CULI_REASON_COUNT];
    char message[CULI_TEXT_SIZE]; /* about the step's failure */
};

/* ---- Threads ---- */

struct culi_batch_thread {
    struct culi_step_hook for_core; /* CULI_OPEN_STEP points to this while a step is open */
    cuda_launch_batch *steps;       /* the open ones, newest first */
    cuda_launch_batch *holder;      /* the one that has a hold, or NULL */
    int is_busy;    /* the thread is inside a wrapper or a batch, whose own calls pass straight on */
    int is_counted; /* in the process's thread_count */
    int has_exit_handler;
    cudaError_t last_error; /* a refusal of ours, for cudaGetLastError to return */

    uint64_t plain_calls;   /* so far, without the work that a step was offered and did not hold */
    unsigned calls_to_time; /* after a hand-over, a few calls are timed to see whether they wait */
    culi_time waited;       /* the time of the one that did, until a batch has settled it */

    struct culi_libraries libraries;
};

#define CULI_BATCH_THREAD CULI_VERSIONED(batch_thread)
CULI_SHARED_COPY(__thread struct culi_batch_thread CULI_BATCH_THREAD);

CULI_FUNCTION int culi_is_turn(const cuda_launch_batch *batch) { return batch->step.go_on != NULL; }

CULI_FUNCTION int culi_is_debugging(void) { return (culi_modes(culi_this_thread()) & CULI_DEBUG) != 0; }
CULI_FUNCTION int culi_is_profiling(void) { return (culi_modes(culi_this_thread()) & CULI_PROFILE) != 0; }

/* Starts a timer for the profile, or returns one that culi_stop_timer will ignore. */
CULI_FUNCTION struct culi_timer culi_timer_if_profiling(cudaStream_t stream) {
    struct culi_timer timer;
    timer.is_counted = 0;
    if (culi_is_profiling())
        culi_start_timer(&timer, stream);
    return timer;
}

/* Counts launches that were made in a step, but not in a graph. */
CULI_FUNCTION void culi_count_direct(cuda_launch_batch *batch, enum culi_reason reason, uint64_t launches) {
    batch->step.last_reason = reason;
    batch->counters.direct_launches += launches;
    batch->direct_launches_by_reason[reason] += launches;
}

/* Saves a failure and the thread's message about it, if that is the step's first failure. */
CULI_FUNCTION void culi_fail_step(cuda_launch_batch *batch, cudaError_t status) {
    if (status == cudaSuccess || batch->step.failure != cudaSuccess)
        return;
    batch->step.failure = status;
    memcpy(batch->message, culi_message(), sizeof batch->message);
}

/* Saves a failure to start held tasks. It replaces any failure that the step has, because those tasks came
 * before whatever else has failed. */
CULI_FUNCTION void culi_replace_failure(cuda_launch_batch *batch, cudaError_t status) {
    if (status != cudaSuccess)
        batch->step.failure = cudaSuccess;
    culi_fail_step(batch, status);
}

/* Makes the step's message the thread's again, and returns the step's status. */
CULI_FUNCTION cudaError_t culi_tell_failure(cuda_launch_batch *batch) {
    if (batch->step.failure == cudaSuccess)
        return cudaSuccess;
    batch->step.failure_was_told = 1;
    return culi_fail_again(culi_this_thread(), batch->step.failure, batch->message);
}
