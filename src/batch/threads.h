/* Keeps the calls of other threads away from a hold.
 *
 * Only the thread that began a hold can end it, since that thread may be in the middle of an unseen call. If
 * another thread used the held stream or waited for the device meanwhile, its call would overtake the tasks,
 * or break the stream capture. Holds and such calls therefore exclude each other:
 *
 * - A thread that wants to hold first enters a claim in the process's list, and then looks for calls that are
 *   under way. If there is one that conflicts, it withdraws the claim.
 * - A thread that wants to call first counts its call as under way, and then looks for claims. If there
 *   is one that conflicts, it takes its count back, asks for a hand-over, and waits for that.
 *
 * Each side writes before it reads, so at least one of them notices the other. While there is no claim, a
 * call pays for two atomic additions and takes no lock. */
#pragma once
#include "batch/clock.h"

#include <sched.h>

/* What a call of cudart must come after. */
enum culi_scope {
    CULI_NO_STREAM,   /* no stream's work; but CUDA forbids the call to a thread that is capturing */
    CULI_ONE_STREAM,  /* the work of the stream that it names */
    CULI_ALL_STREAMS, /* all work */
    CULI_ALL_KERNELS  /* all work, and it may change which launches CUDA accepts or how it runs them */
};

struct culi_claim {
    struct culi_claim *next;
    cudaStream_t stream;   /* the one that is captured; cudaStreamPerThread stands for both default streams */
    int is_blocking;       /* it is in order with the legacy default stream */
    struct culi_site site; /* of the step's begin */
    int is_wanted;         /* atomic: another thread has had to wait for it */
};

enum { CULI_STREAM_COUNTERS = 1021 };

/* What the threads of a process share. The numbers are atomic. */
struct culi_batch_process {
    culi_mutex mutex; /* guards the list of claims */
    struct culi_claim *claims;
    unsigned claim_count;
    unsigned thread_count;     /* threads that have ever made a wrapped call */
    unsigned threads_in_steps; /* threads that have a step open now */
    unsigned kernel_changes;   /* calls of the scope CULI_ALL_KERNELS so far */
    int has_blocking_stream;   /* the program has created one */

    /* These count the calls that are under way. Two streams seldom share a counter. If they do, a call on one
     * delays a hold on the other. */
    unsigned calls_on_all_streams;
    unsigned calls_on_stream[CULI_STREAM_COUNTERS];
};

#define CULI_BATCH_PROCESS CULI_VERSIONED(batch_process)
CULI_SHARED_COPY(struct culi_batch_process CULI_BATCH_PROCESS);

#define CULI_LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define CULI_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)
#define CULI_COUNT_UP(place) (void)__atomic_add_fetch(&(place), 1, __ATOMIC_SEQ_CST)
#define CULI_COUNT_DOWN(place) (void)__atomic_sub_fetch(&(place), 1, __ATOMIC_SEQ_CST)

/* A thread waits this long for another. The other may be waiting for it in turn, as in pthread_join. */
enum { CULI_PATIENCE_SECONDS = 5 };

CULI_FUNCTION int culi_is_out_of_patience(culi_time since) {
    return culi_now() - since > (culi_time)CULI_PATIENCE_SECONDS * 1000000000;
}

CULI_FUNCTION unsigned *culi_calls_on(cudaStream_t stream) {
    return &CULI_BATCH_PROCESS.calls_on_stream[(uintptr_t)stream % CULI_STREAM_COUNTERS];
}

CULI_FUNCTION int culi_is_default_stream(cudaStream_t stream) {
    return stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

/* Whether another thread's call, of that scope and on that stream, must wait for a claim's hold.
 *
 * A hold on a default stream may have work for the legacy one, which each blocking stream must follow. The
 * flags of the call's stream are not known here, so once the program has a blocking stream, any stream may be
 * one. */
CULI_FUNCTION int culi_conflicts(const struct culi_claim *claim, enum culi_scope scope, cudaStream_t stream) {
    if (scope != CULI_ONE_STREAM)
        return scope != CULI_NO_STREAM;
    if (claim->stream == cudaStreamPerThread)
        return culi_is_default_stream(stream) || CULI_LOAD(CULI_BATCH_PROCESS.has_blocking_stream);
    return stream == claim->stream || (stream == cudaStreamLegacy && claim->is_blocking);
}

/* Asks each hold that conflicts with a call to end. Returns whether there is one, and sets `site` to its
 * step's. */
CULI_FUNCTION int culi_ask_for_hand_over(enum culi_scope scope, cudaStream_t stream, struct culi_site *site) {
    int found = 0;
    if (CULI_LOAD(CULI_BATCH_PROCESS.claim_count) == 0)
        return 0;
    culi_lock(&CULI_BATCH_PROCESS.mutex);
    for (struct culi_claim *claim = CULI_BATCH_PROCESS.claims; claim; claim = claim->next)
        if (culi_conflicts(claim, scope, stream)) {
            CULI_STORE(claim->is_wanted, 1);
            *site = claim->site;
            found = 1;
        }
    culi_unlock(&CULI_BATCH_PROCESS.mutex);
    return found;
}

/* Counts a call as under way, once no other thread's hold conflicts with it. Returns the counter, which the
 * caller counts down after the call. If a hold did not end in time, returns NULL and sets `site` to its
 * step's. */
CULI_FUNCTION unsigned *culi_wait_for_holds(enum culi_scope scope, cudaStream_t stream,
                                            struct culi_site *site) {
    unsigned *counter =
        scope == CULI_ONE_STREAM ? culi_calls_on(stream) : &CULI_BATCH_PROCESS.calls_on_all_streams;
    CULI_INVARIANT(scope != CULI_NO_STREAM);
    for (;;) {
        CULI_COUNT_UP(*counter);
        if (!culi_ask_for_hand_over(scope, stream, site))
            return counter;
        CULI_COUNT_DOWN(*counter);
        const culi_time since = culi_now();
        while (culi_ask_for_hand_over(scope, stream, site)) {
            if (culi_is_out_of_patience(since))
                return NULL;
            (void)sched_yield();
        }
    }
}

/* Enters a claim in the list, and returns whether it did. It does not if another claim is on the same stream,
 * or if both are on blocking streams, which are in order with the legacy stream. */
CULI_FUNCTION int culi_enter_claim(struct culi_claim *claim) {
    int is_free = 1;
    culi_lock(&CULI_BATCH_PROCESS.mutex);
    for (const struct culi_claim *other = CULI_BATCH_PROCESS.claims; other; other = other->next)
        if (other->stream == claim->stream || (other->is_blocking && claim->is_blocking))
            is_free = 0;
    if (is_free) {
        CULI_STORE(claim->is_wanted, 0);
        claim->next = CULI_BATCH_PROCESS.claims;
        CULI_BATCH_PROCESS.claims = claim;
        CULI_COUNT_UP(CULI_BATCH_PROCESS.claim_count);
    }
    culi_unlock(&CULI_BATCH_PROCESS.mutex);
    return is_free;
}

CULI_FUNCTION void culi_withdraw_claim(struct culi_claim *claim) {
    culi_lock(&CULI_BATCH_PROCESS.mutex);
    struct culi_claim **link = &CULI_BATCH_PROCESS.claims;
    while (*link != claim)
        link = &(*link)->next;
    *link = claim->next;
    CULI_COUNT_DOWN(CULI_BATCH_PROCESS.claim_count);
    culi_unlock(&CULI_BATCH_PROCESS.mutex);
}

CULI_FUNCTION int culi_has_calls_under_way(const struct culi_claim *claim) {
    return CULI_LOAD(CULI_BATCH_PROCESS.calls_on_all_streams) || CULI_LOAD(*culi_calls_on(claim->stream)) ||
           (claim->is_blocking && CULI_LOAD(*culi_calls_on(cudaStreamLegacy)));
}

/* Returns whether the stream could be claimed now. A blocking stream never can once a second thread uses
 * CUDA, since that thread's unseen calls on the legacy stream would fail. */
CULI_FUNCTION int culi_try_claim(struct culi_claim *claim) {
    if (!culi_enter_claim(claim))
        return 0;
    if (!culi_has_calls_under_way(claim) &&
        !(claim->is_blocking && CULI_LOAD(CULI_BATCH_PROCESS.thread_count) > 1))
        return 1;
    culi_withdraw_claim(claim);
    return 0;
}

/* A turn cannot be plain, so it waits for the other threads. Returns whether they made way in time. */
CULI_FUNCTION int culi_wait_for_claim(struct culi_claim *claim) {
    const culi_time since = culi_now();
    while (!culi_enter_claim(claim)) {
        if (culi_is_out_of_patience(since))
            return 0;
        (void)sched_yield();
    }
    while (culi_has_calls_under_way(claim)) {
        if (culi_is_out_of_patience(since)) {
            culi_withdraw_claim(claim);
            return 0;
        }
        (void)sched_yield();
    }
    return 1;
}
