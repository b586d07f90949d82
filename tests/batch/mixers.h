/* Kernels whose results depend on their order, their arguments and their grids, and what else the batch's
 * tests share. support.c is the one file of a test program that compiles the batch's machinery. */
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
CUDA_KERNEL(stir_first, uint64_t *cells,
            uint64_t by); /* mixes only the first cell, and takes no heed of its grid */

static inline __host__ __device__ uint64_t mixed(uint64_t cell, uint64_t with) {
    return (cell ^ cell >> 29) * 0x9E3779B97F4A7C15u + with;
}

/* Whether this thread is holding work now. */
static inline int is_holding(void) { return CULI_OPEN_STEP && CULI_OPEN_STEP->holds_work; }

#ifdef __cplusplus
extern "C" {
#endif

/* What the batch's clock shows. While it stands still, holding always pays, and a test always takes one path.
 */
enum test_clock { CLOCK_STANDS_STILL, CLOCK_OF_STANDIN, CLOCK_RUNS, CLOCK_RUNS_FAST };
extern enum test_clock test_clock;
extern int64_t test_time; /* what a clock that stands still shows */

/* The batch's allocation on this thread at which `allocations` reaches `failing_allocation` fails. */
extern __thread long allocations, failing_allocation;
extern __thread size_t bytes_allocated;

/* Gives the stand-in, if that is what runs, bodies for the kernels, and has it queue their work. */
void prepare_mixers(void);
uint64_t *new_cells(void);

/* Returns a batch that is past its warm-up, and so holds from a run's ninth launch on. */
cuda_launch_batch *new_batch(void);

void stir_by_chevrons(cudaStream_t stream, unsigned threads, uint64_t *cells, uint64_t by);

/* Launches stir_first as a library would: past the wrappers, and with no regard for the last error. */
cudaError_t stir_unseen(cudaStream_t stream, uint64_t *cells, uint64_t by);

/* Launches one of two undeclared kernels, which mix the first cell once or twice, and returns its handle. */
const void *stir_undeclared(cudaStream_t stream, int times, uint64_t *cells, uint64_t by);

/* The linker's names for cudart's functions without their wrappers. A call of one is unseen. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
cudaError_t __real_cudaGetLastError(void);
cudaError_t __real_cudaStreamSynchronize(cudaStream_t stream);
cudaError_t __real_cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream);
cudaError_t __real_cudaFreeAsync(void *pointer, cudaStream_t stream);
cudaError_t __real_cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind,
                                   cudaStream_t);
cudaError_t __real_cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t __real_cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t __real_cudaSetDevice(int device);
cudaError_t __real_cudaLaunchKernel(const void *, dim3, dim3, void **, size_t, cudaStream_t);
/* NOLINTEND(bugprone-reserved-identifier) */

#ifdef __cplusplus
}
#endif

#endif
