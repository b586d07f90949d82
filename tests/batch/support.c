#include "check.h"
#include "mixers.h"
#include "standin.h"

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

static void library_stir_on_host(const struct standin_launch *launch) {
    uint64_t *cells = *(uint64_t **)launch->arguments[0];
    *cells = mixed(*cells, *(uint64_t *)launch->arguments[1]);
}

static void count_down_on_host(const struct standin_launch *launch) { --**(int **)launch->arguments[0]; }

void prepare_mixers(void) {
    if (check_on_gpu)
        return;
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(stir), 8, 8)->body = stir_on_host;
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(fold), 8, 8, 16)->body = fold_on_host;
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(library_stir), 8, 8)->body = library_stir_on_host;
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
    return batch;
}
