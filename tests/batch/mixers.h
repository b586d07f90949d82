/* Kernels whose results depend on their order, their arguments and their grids. */
#ifndef MIXERS_H
#define MIXERS_H

#include <cuda_launch_batch.h>

enum { CELLS = 1024 };

struct salt {
    char small; /* padding follows */
    uint64_t large;
};

CUDA_KERNEL(stir, uint64_t *cells, uint64_t by);
CUDA_KERNEL(fold, uint64_t *cells, const uint64_t *other, struct salt salt);

CUDA_KERNEL(count_down, int *left);
CUDA_KERNEL(library_stir, uint64_t *cells, uint64_t by); /* a library's kernel, to the stand-in */

static inline __host__ __device__ uint64_t mixed(uint64_t cell, uint64_t with) {
    return (cell ^ cell >> 29) * 0x9E3779B97F4A7C15u + with;
}

#ifdef __cplusplus
extern "C" {
#endif
/* Gives the stand-in, if that is what runs, bodies for the kernels. */
void prepare_mixers(void);
uint64_t *new_cells(void);
cuda_launch_batch *new_batch(void);

void stir_by_chevrons(cudaStream_t stream, uint64_t *cells, uint64_t by);

/* Launches one of two undeclared kernels, which mix the first cell once or twice, and returns its handle. */
const void *stir_undeclared(cudaStream_t stream, int times, uint64_t *cells, uint64_t by);
#ifdef __cplusplus
}
#endif

#endif
