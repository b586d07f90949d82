/* What else a random program may do on a GPU: libraries, inline and bound kernels, and a shared library's
 * launch. */
#ifndef FOREIGN_H
#define FOREIGN_H

#include "mixers.h"

enum {
    GEMV,
    DOT,
    FFT,
    RANDOM,
    INLINE,
    REDUCE_ON_DEVICE,
    REDUCE_INTO_NUMBER,
    BOUND_KERNEL,
    SHARED_LIBRARY,
    FOREIGN_KINDS
};

/* Gives each library the stream, and its first state. */
void foreign_restart(cudaStream_t stream);

/* Mixes something into one row's cells, and returns what the host saw. */
uint64_t foreign_act(unsigned kind, cudaStream_t stream, unsigned row, uint64_t *cells, uint64_t value);

/* Whether a loop on the device can have that kind. cuRAND moves on in its sequence on the host. */
static inline int foreign_can_repeat(unsigned kind) { return kind != REDUCE_INTO_NUMBER && kind != RANDOM; }

/* From the shared library, which has its own cudart. */
cudaError_t elsewhere_stir(cudaStream_t stream, uint64_t *cells, uint64_t by);

#endif
