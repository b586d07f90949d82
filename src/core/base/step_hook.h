/* All that the core knows of batches.
 *
 * A batch may be holding work that the program has sent. It sees each call of cudart in a binary that was
 * linked with the batch's linker flags. Any other binary has to tell it of each launch and each CUDA_REQUIRE,
 * so that the held work can be started first. */
#pragma once
#include "core/base/workarounds.h"

/* A thread points to one of these while it has a step open. */
struct culi_step_hook {
    /* Starts the held work, unless CUDA will capture what is about to be sent to `stream`. The stream is NULL
     * if the call is not a launch. */
    void (*before_unseen_call)(cudaStream_t stream);
    int holds_work; /* whether launches are being held now, so that there is nothing to wait for */
};

#if CULI_HAS_GLIBC

#define CULI_OPEN_STEP CULI_VERSIONED(open_step)
CULI_SHARED_COPY(__thread struct culi_step_hook *CULI_OPEN_STEP);

/* Nothing defines this function. The batch's flags turn it into its wrapper, and without them its address is
 * NULL. */
CULI_EXTERN __attribute__((__weak__)) void cuda_launch_v1_has_batch_flags(void);

/* Returns the thread's open step if that sees this binary's calls by itself, and otherwise NULL. */
CULI_FUNCTION const struct culi_step_hook *culi_watching_step(void) {
    return cuda_launch_v1_has_batch_flags ? CULI_OPEN_STEP : NULL;
}

/* Tells any open step of a coming call, if this binary lacks the flags. */
CULI_FUNCTION void culi_announce_call(cudaStream_t stream) {
    if (!cuda_launch_v1_has_batch_flags && CULI_OPEN_STEP)
        CULI_OPEN_STEP->before_unseen_call(stream);
}

#else

CULI_FUNCTION const struct culi_step_hook *culi_watching_step(void) { return NULL; }
CULI_FUNCTION void culi_announce_call(cudaStream_t stream) { (void)stream; }

#endif
