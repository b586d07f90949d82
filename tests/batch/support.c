#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include "standin.h"

#include <stdio.h>
#include <stdlib.h>

__thread long allocations, failing_allocation;
__thread size_t bytes_allocated;

static int may_allocate(size_t bytes) {
    bytes_allocated += bytes;
    return ++allocations != failing_allocation;
}

#define malloc(size) (may_allocate(size) ? malloc(size) : NULL)
#define calloc(count, size) (may_allocate((count) * (size)) ? calloc(count, size) : NULL)
#define realloc(old, size) (may_allocate(size) ? realloc(old, size) : NULL)
#define CUDA_LAUNCH_IMPLEMENTATION
#define CULI_TEST_CLOCK
#include "mixers.h"

enum test_clock test_clock;
int64_t test_time;

culi_time culi_now(void) {
    struct timespec now;
    if (test_clock == CLOCK_STANDS_STILL)
        return test_time;
    if (test_clock == CLOCK_OF_STANDIN)
        return standin_time();
    CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    return ((culi_time)now.tv_sec % 1000000 * 1000000000 + now.tv_nsec) *
           (test_clock == CLOCK_RUNS_FAST ? 50 : 1);
}

/* Only the first cell, which is enough to tell orders and values apart. */
static uint64_t how(const struct standin_launch *launch) {
    const cudaLaunchAttributeValue *cluster = standin_attribute(launch, cudaLaunchAttributeClusterDimension);
    const cudaLaunchAttributeValue *priority = standin_attribute(launch, cudaLaunchAttributePriority);
    const uint64_t sizes = mixed(mixed(launch->grid.x, launch->block.x), launch->shared);
    return mixed(mixed(sizes, cluster ? cluster->clusterDim.x : 1),
                 priority ? (uint64_t)priority->priority : 0) +
           (standin_attribute(launch, cudaLaunchAttributeCooperative) != NULL);
}

static void stir_on_host(const struct standin_launch *launch) {
    uint64_t *cells = *(uint64_t **)launch->arguments[0];
    *cells = mixed(*cells, *(uint64_t *)launch->arguments[1] + how(launch));
}

static void fold_on_host(const struct standin_launch *launch) {
    uint64_t *cells = *(uint64_t **)launch->arguments[0], *other = *(uint64_t **)launch->arguments[1];
    const struct salt *salt = launch->arguments[2];
    *cells = mixed(*cells, *other + salt->large * (uint64_t)salt->small + how(launch));
}

static void stir_first_on_host(const struct standin_launch *launch) {
    uint64_t *cells = *(uint64_t **)launch->arguments[0];
    *cells = mixed(*cells, *(uint64_t *)launch->arguments[1]);
}

static void count_down_on_host(const struct standin_launch *launch) { --**(int **)launch->arguments[0]; }

void prepare_mixers(void) {
    if (check_on_gpu)
        return;
    standin.order_seed = 1;
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(stir), 8, 8)->body = stir_on_host;
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(fold), 8, 8, 16)->body = fold_on_host;
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(stir_first), 8, 8)->body = stir_first_on_host;
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(count_down), 8)->body = count_down_on_host;
}

uint64_t *new_cells(void) {
    uint64_t *cells;
    CUDA_REQUIRE(cudaMalloc((void **)&cells, CELLS * sizeof *cells));
    CUDA_REQUIRE(cudaMemset(cells, 1, CELLS * sizeof *cells));
    CUDA_REQUIRE(cudaDeviceSynchronize());
    return cells;
}

cuda_launch_batch *new_batch(void) {
    cuda_launch_batch *batch;
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    batch->rhythm.launches = CULI_WARM_UP_LAUNCHES;
    batch->payoff.gpu_keeps_up = 1;
    return batch;
}

cudaError_t stir_unseen(cudaStream_t stream, uint64_t *cells, uint64_t by) {
    void *arguments[] = {(void *)&cells, &by};
    const cudaError_t status = __real_cudaLaunchKernel(CUDA_KERNEL_HANDLE(stir_first), CUDA_DIM3(1),
                                                       CUDA_DIM3(1), arguments, 0, stream);
    if (status != cudaSuccess)
        (void)__real_cudaGetLastError();
    return status;
}
