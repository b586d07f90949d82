/* The stand-in's kernels: what is known of each, and the rules that a launch must keep.
 *
 * A kernel is registered as the program starts, or as a library is loaded. Its attributes and occupancy are
 * worked out from its record and the current device's limits. */
#include "standin_internal.h"

enum { KERNELS = 2048 };
static struct standin_kernel kernels[KERNELS];
static size_t kernel_count;
static int given_cluster_widths[KERNELS]; /* what cudaFuncSetAttribute gave each of `kernels`, or 0 */

struct standin_kernel *standin_register(const void *handle, const char *name) {
    if (kernel_count == KERNELS)
        abort();
    kernels[kernel_count] = (struct standin_kernel){.handle = handle, .name = name, .registers = 32};
    return &kernels[kernel_count++];
}

struct standin_kernel *standin_kernel(const void *handle) {
    for (size_t i = 0; i < kernel_count; i++)
        if (kernels[i].handle == handle)
            return &kernels[i];
    return NULL;
}

struct standin_kernel *standin_describe(const void *handle, size_t count, const size_t *sizes) {
    struct standin_kernel *kernel = standin_kernel(handle);
    if (!kernel || count > STANDIN_PARAMETERS)
        abort();
    kernel->parameter_count = count;
    for (size_t i = 0; i < count; i++)
        kernel->sizes[i] = sizes[i];
    return kernel;
}

void standin_forget_opt_ins(void) {
    for (size_t i = 0; i < kernel_count; i++)
        kernels[i].opted_in[standin_device()] = 0;
}

static cudaError_t check_kernel(const void *handle) {
    const struct standin_kernel *kernel = standin_kernel(handle);
    if (kernel)
        return kernel->unloadable;
    return handle && standin.generation >= 13 ? cudaErrorInvalidResourceHandle
                                              : cudaErrorInvalidDeviceFunction;
}

static int smaller(int a, int b) { return a < b ? a : b; }
static int round_up(int value, int unit) { return (value + unit - 1) / unit * unit; }

/* Returns how many threads fit into a multiprocessor's registers. A thread gets registers in groups of 8, and
 * each of the multiprocessor's four quarters holds whole warps. */
static int threads_by_registers(int registers) { return 65536 / round_up(registers, 8) / 128 * 128; }

cudaError_t standin_kernel_attributes(struct cudaFuncAttributes *attributes, const void *handle) {
    const struct standin_kernel *kernel = standin_kernel(handle);
    if (check_kernel(handle) != cudaSuccess)
        return check_kernel(handle);
    const size_t fixed = kernel->static_shared[standin_device()];
    const int opted = kernel->opted_in[standin_device()];
    const int width =
        kernel->cluster_width ? (int)kernel->cluster_width : given_cluster_widths[kernel - kernels];
    *attributes = (struct cudaFuncAttributes){
        .sharedSizeBytes = fixed,
        .maxThreadsPerBlock = smaller(kernel->launch_bounds ? kernel->launch_bounds : 1024,
                                      threads_by_registers(kernel->registers)),
        .numRegs = kernel->registers,
        .maxDynamicSharedSizeBytes = opted ? opted : 49152 - (int)fixed,
        .clusterDimMustBeSet = kernel->cluster_width > 0,
        .requiredClusterWidth = width,
        .requiredClusterHeight = width > 0,
        .requiredClusterDepth = width > 0,
    };
    return cudaSuccess;
}

cudaError_t standin_set_attribute(const void *handle, enum cudaFuncAttribute attribute, int value) {
    struct standin_kernel *kernel = standin_kernel(handle);
    if (check_kernel(handle) != cudaSuccess)
        return check_kernel(handle);
    if (attribute == cudaFuncAttributeRequiredClusterWidth)
        given_cluster_widths[kernel - kernels] = value;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
        return cudaSuccess;
    if (value >
        standin_limit(cudaDevAttrMaxSharedMemoryPerBlockOptin) - (int)kernel->static_shared[standin_device()])
        return cudaErrorInvalidValue;
    kernel->opted_in[standin_device()] = value;
    return cudaSuccess;
}

/* Gives the blocks that fit on one multiprocessor. It takes at most 32, and CUDA keeps 1024 bytes of shared
 * memory for itself in each. */
static cudaError_t occupancy(int *blocks, const void *handle, int threads, size_t shared) {
    struct cudaFuncAttributes kernel = {.numRegs = 1};
    const cudaError_t status = standin_kernel_attributes(&kernel, handle);
    if (status != cudaSuccess)
        return status;
    const int resident =
        smaller(standin_limit(cudaDevAttrMaxThreadsPerMultiProcessor), threads_by_registers(kernel.numRegs));
    const int by_shared = (standin_limit(cudaDevAttrMaxSharedMemoryPerBlockOptin) + 1024) /
                          (int)(shared + kernel.sharedSizeBytes + 1024);
    const int by_threads = resident / (threads > 32 ? round_up(threads, 32) : 32);
    const int is_allowed = shared <= (size_t)kernel.maxDynamicSharedSizeBytes;
    *blocks = is_allowed ? smaller(32, smaller(by_shared, by_threads)) : 0;
    return cudaSuccess;
}

const cudaLaunchAttributeValue *standin_attribute(const struct standin_launch *launch,
                                                  cudaLaunchAttributeID id) {
    for (unsigned i = launch->attribute_count; i-- > 0;)
        if (launch->attributes[i].id == id)
            return &launch->attributes[i].val;
    return NULL;
}

/* Returns whether each axis is from 1 to its limit. An axis of 0 wraps round, and so is too large. */
static int within(dim3 size, enum cudaDeviceAttr x, enum cudaDeviceAttr y, enum cudaDeviceAttr z) {
    return size.x - 1 < (unsigned)standin_limit(x) && size.y - 1 < (unsigned)standin_limit(y) &&
           size.z - 1 < (unsigned)standin_limit(z);
}

static int cluster_is_valid(const struct standin_launch *launch, unsigned required) {
    const cudaLaunchAttributeValue *given = standin_attribute(launch, cudaLaunchAttributeClusterDimension);
    const dim3 grid = launch->grid;
    const dim3 cluster = given ? (dim3){given->clusterDim.x, given->clusterDim.y, given->clusterDim.z}
                               : (dim3){required, 1, 1};
    if (!given && !required)
        return 1;
    if (!standin_limit(cudaDevAttrClusterLaunch) || (required && cluster.x != required))
        return 0;
    const double blocks = (double)cluster.x * cluster.y * cluster.z;
    if (blocks < 1 || blocks > 8)
        return 0;
    return grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0;
}

cudaError_t standin_check(const struct standin_launch *launch) {
    const dim3 grid = launch->grid, block = launch->block;
    const int threads = (int)(block.x * block.y * block.z);
    const cudaLaunchAttributeValue *cooperative = standin_attribute(launch, cudaLaunchAttributeCooperative);
    struct cudaFuncAttributes kernel = {.numRegs = 1};
    int resident = 0;
    const cudaError_t status = standin_kernel_attributes(&kernel, launch->handle);
    if (status != cudaSuccess)
        return status;
    if (!within(grid, cudaDevAttrMaxGridDimX, cudaDevAttrMaxGridDimY, cudaDevAttrMaxGridDimZ) ||
        !within(block, cudaDevAttrMaxBlockDimX, cudaDevAttrMaxBlockDimY, cudaDevAttrMaxBlockDimZ) ||
        threads > 1024)
        return standin.generation < 13 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
    if (threads > threads_by_registers(kernel.numRegs))
        return cudaErrorLaunchOutOfResources;
    /* The real runtime, too, looks only at the low 32 bits of the shared memory's size. */
    if (threads > kernel.maxThreadsPerBlock ||
        (unsigned)launch->shared > (unsigned)kernel.maxDynamicSharedSizeBytes)
        return cudaErrorInvalidValue;
    if (!cluster_is_valid(launch, (unsigned)kernel.requiredClusterWidth))
        return cudaErrorInvalidClusterSize;
    if (cooperative && cooperative->cooperative &&
        occupancy(&resident, launch->handle, threads, launch->shared) == cudaSuccess &&
        (double)grid.x * grid.y * grid.z > resident * standin_limit(cudaDevAttrMultiProcessorCount))
        return cudaErrorCooperativeLaunchTooLarge;
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func) {
    return STANDIN_CALL(standin_kernel_attributes(attr, func));
}

/* The real one, too, clears the last error. */
cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value) {
    standin_clear_last_error();
    return STANDIN_CALL(standin_set_attribute(func, attr, value));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func, int blockSize,
                                                          size_t dynamicSMemSize) {
    return STANDIN_CALL(occupancy(numBlocks, func, blockSize, dynamicSMemSize));
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int *clusterSize, const void *func,
                                                 const cudaLaunchConfig_t *launchConfig) {
    (void)launchConfig;
    return STANDIN_CALL(*clusterSize = 8, check_kernel(func));
}

cudaError_t cudaOccupancyMaxActiveClusters(int *numClusters, const void *func,
                                           const cudaLaunchConfig_t *launchConfig) {
    (void)launchConfig;
    return STANDIN_CALL(*numClusters = 0, check_kernel(func)); /* only a GPU can say */
}

static cudaError_t parameter(const void *handle, size_t index, size_t *offset, size_t *size) {
    const struct standin_kernel *kernel = standin_kernel(handle);
    if (check_kernel(handle) != cudaSuccess)
        return check_kernel(handle);
    if (index >= kernel->parameter_count)
        return cudaErrorInvalidValue;
    *offset = 0; /* alignments are not known here */
    *size = kernel->sizes[index];
    return cudaSuccess;
}

cudaError_t cudaFuncGetParamInfo(const void *func, size_t paramIndex, size_t *paramOffset,
                                 size_t *paramSize) {
    return STANDIN_CALL(parameter(func, paramIndex, paramOffset, paramSize));
}

/* The driver's handles of kernels are the runtime's. */
cudaError_t cudaGetFuncBySymbol(cudaFunction_t *functionPtr, const void *symbolPtr) {
    return STANDIN_CALL(memcpy((void *)functionPtr, (const void *)&symbolPtr, sizeof symbolPtr),
                        check_kernel(symbolPtr));
}
