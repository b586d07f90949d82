/* Finds which of the device's or the kernel's limits a failed launch broke. */
#pragma once
#include "core/describe.h"
#include "core/explain.h"
#include "core/memo.h"

/* A rule is broken when its value is above its limit. */
struct culi_rule {
    const char *what;
    double value;
    const char *whose;
    double limit;
    const char *fix;
};

CULI_COLD int culi_say_broken(char *text, struct culi_rule rule) {
    const int broken = rule.limit > 0 && rule.value > rule.limit; /* a limit of 0 was not to be had */
    if (broken)
        culi_say(text,
                 "\n  cause: %s is %.17g; %s %.17g"
                 "\n  fix: %s",
                 rule.what, rule.value, rule.whose, rule.limit,
                 rule.value == UINT_MAX ? "look for a negative or oversized number in a dim3 or CUDA_DIM3"
                                        : rule.fix);
    return broken;
}

CULI_COLD int culi_explain_sizes(char *text, const struct culi_plan *plan,
                                 const struct cudaFuncAttributes *kernel, int device) {
    const dim3 grid = plan->launch.gridDim, block = plan->launch.blockDim;
    const double threads = culi_volume(block);
    const int most = culi_ask(cudaDevAttrMaxThreadsPerBlock, device);
    const char *allows = "this device allows",
               *other_axis = "put the long axis in x, or let each thread loop";
    const char *fewer = culi_volume(grid) <= most && culi_volume(grid) >= 32
                            ? "use a smaller block; perhaps grid and block were swapped"
                            : "use a smaller block";
    char own[96], shared[96];
    snprintf(own, sizeof own, "the kernel's __launch_bounds__ or its %d registers a thread allow",
             kernel->numRegs);
    snprintf(shared, sizeof shared, "shared memory (%zu bytes dynamic + %zu static)",
             plan->launch.dynamicSmemBytes, kernel->sharedSizeBytes);

    const struct culi_rule rules[] = {
        {shared, (double)plan->launch.dynamicSmemBytes + (double)kernel->sharedSizeBytes, allows,
         (double)culi_ask(cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
         "ask for less, as with smaller tiles"},
        {"grid.x", (double)grid.x, allows, (double)culi_ask(cudaDevAttrMaxGridDimX, device),
         "let each thread loop"},
        {"grid.y", (double)grid.y, allows, (double)culi_ask(cudaDevAttrMaxGridDimY, device), other_axis},
        {"grid.z", (double)grid.z, allows, (double)culi_ask(cudaDevAttrMaxGridDimZ, device), other_axis},
        {"block.x", (double)block.x, allows, (double)culi_ask(cudaDevAttrMaxBlockDimX, device), fewer},
        {"block.y", (double)block.y, allows, (double)culi_ask(cudaDevAttrMaxBlockDimY, device), fewer},
        {"block.z", (double)block.z, allows, (double)culi_ask(cudaDevAttrMaxBlockDimZ, device),
         "put the long axis in x"},
        {"threads per block", threads, allows, (double)most, fewer},
        {"threads per block", threads, own, (double)kernel->maxThreadsPerBlock,
         "use a smaller block or CUDA_BLOCK_AUTO, or give the kernel __launch_bounds__ of this block's size"},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (culi_say_broken(text, rules[i]))
            return 1;

    const unsigned axes[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z};
    for (int i = 0; i < 6; i++)
        if (!axes[i]) {
            culi_say(text,
                     "\n  cause: %s.%c is 0; every axis must be at least 1"
                     "\n  fix: %s",
                     i < 3 ? "grid" : "block", "xyz"[i % 3],
                     i % 3 ? "in C, `dim3 d = {n}` leaves y and z at 0; write CUDA_DIM3(n)"
                     : i   ? "give the block at least one thread"
                           : "skip the launch when there is no work, as CUDA_GRID_FOR does");
            return 1;
        }
    return 0;
}

CULI_COLD int culi_explain_own_block(char *text, dim3 block, const struct culi_memo *own) {
    if (!(own->traits & CULI_FIXED_BLOCK) || culi_volume(block) == 1 ||
        memcmp(&block, &own->block, sizeof block) == 0)
        return 0;
    culi_say_axes(text, "\n  cause: the kernel's __block_size__ requires a block of", own->block);
    culi_say(text, "\n  fix: give that block, or CUDA_BLOCK_AUTO");
    return 1;
}

CULI_COLD int culi_explain_cluster(char *text, const struct culi_plan *plan,
                                   const struct cudaFuncAttributes *kernel, const struct culi_memo *own) {
    const int given = culi_attribute(plan, cudaLaunchAttributeClusterDimension) != NULL;
    const dim3 grid = plan->launch.gridDim, built = own->cluster, cluster = culi_cluster(plan, built);
    const unsigned axes[3][3] = {
        {grid.x, cluster.x, built.x}, {grid.y, cluster.y, built.y}, {grid.z, cluster.z, built.z}};
    if (!given && !kernel->requiredClusterWidth) {
        if (kernel->clusterDimMustBeSet)
            culi_say(
                text,
                "\n  cause: the kernel's __cluster_dims__ leave the cluster to the launch, which gives none"
                "\n  fix: set cluster in a cuda_launch_config");
        return kernel->clusterDimMustBeSet;
    }
    if (!culi_ask(cudaDevAttrClusterLaunch, own->device)) {
        culi_say(text, "\n  cause: this device has no clusters"
                       "\n  fix: leave cluster at 0 below compute capability 9.0");
        return 1;
    }
    for (int i = 0; i < 3; i++) {
        const char axis = "xyz"[i];
        if (kernel->requiredClusterWidth && axes[i][1] != axes[i][2])
            culi_say(text,
                     "\n  cause: cluster.%c is %u; the kernel's __cluster_dims__ require %u"
                     "\n  fix: leave cluster at 0",
                     axis, axes[i][1], axes[i][2]);
        else if (!(own->traits & CULI_FIXED_BLOCK) && axes[i][0] % axes[i][1])
            culi_say(text,
                     "\n  cause: grid.%c is %u, which is not a multiple of cluster.%c, %u"
                     "\n  fix: round the grid up",
                     axis, axes[i][0], axis, axes[i][1]);
        else
            continue;
        return 1;
    }
    cudaLaunchConfig_t bare = plan->launch;
    int most = 0;
    bare.numAttrs = 0;
    if (cudaOccupancyMaxPotentialClusterSize(&most, plan->handle, &bare) != cudaSuccess)
        return 0;
    const struct culi_rule rule = {
        "blocks per cluster", culi_volume(cluster), "for this kernel, this device allows", (double)most,
        kernel->nonPortableClusterSizeAllowed
            ? "use a smaller cluster"
            : "use a smaller cluster, or try cudaFuncAttributeNonPortableClusterSizeAllowed"};
    return culi_say_broken(text, rule);
}

CULI_COLD void culi_explain_cooperative(char *text, const struct culi_plan *plan,
                                        const struct culi_memo *own) {
    const int device = own->device;
    const cudaLaunchConfig_t *launch = &plan->launch;
    const int clustered = !(own->traits & CULI_MAY_CLUSTER)
                              ? culi_ask(cudaDevAttrClusterLaunch, device)
                              : culi_attribute(plan, cudaLaunchAttributeClusterDimension) != NULL;
    const double cluster = culi_volume(culi_cluster(plan, own->cluster));
    int resident = 0;
    if (clustered)
        (void)cudaOccupancyMaxActiveClusters(&resident, plan->handle, launch);
    else
        (void)cudaOccupancyMaxActiveBlocksPerMultiprocessor(
            &resident, plan->handle, (int)culi_volume(launch->blockDim), launch->dynamicSmemBytes);
    const struct culi_rule rule = {
        "blocks in the cooperative grid",
        culi_volume(launch->gridDim) * (own->traits & CULI_FIXED_BLOCK ? cluster : 1),
        clustered ? "at once, in such clusters, this device holds" : "at once, this device holds",
        resident * (clustered ? cluster : culi_ask(cudaDevAttrMultiProcessorCount, device)),
        "use a smaller grid, and let each block loop"};
    culi_say_broken(text, rule);
}

/* Returns whether it found something to say. CUDA 13 answers most of these mistakes with
 * cudaErrorInvalidValue; CUDA 12 has more codes for them. The kernel is asked afresh, in case a stale memo
 * was to blame. */
CULI_COLD int culi_explain_limits(const struct culi_plan *plan, cudaError_t status) {
    char *text = plan->message;
    const size_t heading = strlen(text);
    struct cudaFuncAttributes kernel;
    struct culi_memo own;
    const int is_limit = status == cudaErrorInvalidValue || status == cudaErrorInvalidConfiguration ||
                         status == cudaErrorLaunchOutOfResources || status == cudaErrorInvalidClusterSize ||
                         status == cudaErrorCooperativeLaunchTooLarge || status == cudaErrorNotSupported;
    memset(&kernel, 0, sizeof kernel);
    if (!plan->handle) {
        if (is_limit && cudaGetDevice(&own.device) == cudaSuccess &&
            !culi_explain_sizes(text, plan, &kernel, own.device))
            culi_say(text,
                     "\n  check: the kernel's launch bounds, registers and opt-in for shared memory; give "
                     "all its template arguments and arguments to be told which");
    } else if (status == cudaErrorInvalidResourceHandle) { /* the kernel or the stream */
        if (cudaFuncGetAttributes(&kernel, plan->handle) == status)
            culi_say(text, CULI_UNKNOWN_KERNEL);
    } else if (is_limit && culi_recall(plan, &own, 1) == cudaSuccess &&
               cudaFuncGetAttributes(&kernel, plan->handle) == cudaSuccess &&
               !culi_explain_sizes(text, plan, &kernel, own.device) &&
               !culi_explain_own_block(text, plan->launch.blockDim, &own) &&
               !culi_explain_cluster(text, plan, &kernel, &own) &&
               status == cudaErrorCooperativeLaunchTooLarge) {
        culi_explain_cooperative(text, plan, &own);
    }
    return strlen(text) > heading;
}
