/* A shared library with its own cudart, which knows nothing of batches. */
#include <cuda_launch.h>

static __global__ void triple(uint64_t *cells, uint64_t by) {
    cells[threadIdx.x] = cells[threadIdx.x] * 3 + by;
}

extern "C" cudaError_t elsewhere_stir(cudaStream_t stream, uint64_t *cells, uint64_t by) {
    return CUDA_LAUNCH_TRY(triple, (1, 256, 0, stream), cells, by);
}
