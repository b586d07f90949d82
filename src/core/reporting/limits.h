/* Finds which of the device's or the kernel's limits a failed launch broke.
 *
 * CUDA 13 answers nearly all of these mistakes with cudaErrorInvalidValue. So after a failure, the limits are
 * asked for, and compared with the plan one by one. Each function here returns whether it has added to the
 * message, and the first that does ends the search. */
#pragma once
#include "core/launching/kernel_facts.h"
#include "core/reporting/config_text.h"
#include "core/reporting/status.h"

/* A rule is broken when its value is above its limit. The message then reads
 *
 *     cause: <what> is <value>; <limit_text> <limit>
 */
struct culi_rule {
    const char *what;
    double value;
    const char *limit_text;
    double limit; /* 0 if cudart would not tell it */
    const char *fix;
};

CULI_COLD int culi_say_broken(char *text, struct culi_rule rule) {
    const int broken = rule.limit > 0 && rule.value > rule.limit;
    if (broken)
        culi_say(text,
                 "\n  cause: %s is %.17g; %s %.17g"
                 "\n  fix: %s",
                 rule.what, rule.value, rule.limit_text, rule.limit,
                 rule.value == UINT_MAX ? "look for a negative or oversized number in a dim3 or CUDA_DIM3"
                                        : rule.fix);
    return broken;
}

CULI_COLD int culi_explain_zero_axis(char *text, dim3 grid, dim3 block) {
    const char *in_c = "in C, `dim3 d = {n}` leaves y and z at 0; write CUDA_DIM3(n)";
    const struct {
        const char *name;
        unsigned value;
        const char *fix;
    } axes[] = {
        {"grid.x", grid.x, "skip the launch when there is no work, as CUDA_GRID_FOR does"},
        {"grid.y", grid.y, in_c},
        {"grid.z", grid.z, in_c},
        {"block.x", block.x, "give the block at least one thread"},
        {"block.y", block.y, in_c},
        {"block.z", block.z, in_c},
    };
    for (size_t i = 0; i < sizeof axes / sizeof *axes; i++) {
        if (axes[i].value == 0) {
            culi_say(text, "\n  cause: %s is 0; every axis must be at least 1\n  fix: %s", axes[i].name,
                     axes[i].fix);
            return 1;
        }
    }
    return 0;
}

CULI_COLD int culi_explain_sizes(char *text, const struct culi_plan *plan,
                                 const struct cudaFuncAttributes *kernel, int device) {
    const dim3 grid = plan->launch.gridDim;
    const dim3 block = plan->launch.blockDim;
    const double threads = culi_volume(block);
    const int most = culi_device_attribute(cudaDevAttrMaxThreadsPerBlock, device);
    const char *allows = "this device allows";
    const char *other_axis = "put the long axis in x, or let each thread loop";
    const int grid_looks_like_block = culi_volume(grid) <= most && culi_volume(grid) >= 32;
    const char *fewer = grid_looks_like_block ? "use a smaller block; perhaps grid and block were swapped"
                                              : "use a smaller block";
    char kernel_allows[96];
    char shared[96];
    snprintf(kernel_allows, sizeof kernel_allows,
             "the kernel's __launch_bounds__ or its %d registers a thread allow", kernel->numRegs);
    snprintf(shared, sizeof shared, "shared memory (%zu bytes dynamic + %zu static)",
             plan->launch.dynamicSmemBytes, kernel->sharedSizeBytes);

    const struct culi_rule rules[] = {
        {shared, (double)plan->launch.dynamicSmemBytes + (double)kernel->sharedSizeBytes, allows,
         (double)culi_device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
         "ask for less, as with smaller tiles"},
        {"grid.x", (double)grid.x, allows, (double)culi_device_attribute(cudaDevAttrMaxGridDimX, device),
         "let each thread loop"},
        {"grid.y", (double)grid.y, allows, (double)culi_device_attribute(cudaDevAttrMaxGridDimY, device),
         other_axis},
        {"grid.z", (double)grid.z, allows, (double)culi_device_attribute(cudaDevAttrMaxGridDimZ, device),
         other_axis},
        {"block.x", (double)block.x, allows, (double)culi_device_attribute(cudaDevAttrMaxBlockDimX, device),
         fewer},
        {"block.y", (double)block.y, allows, (double)culi_device_attribute(cudaDevAttrMaxBlockDimY, device),
         fewer},
        {"block.z", (double)block.z, allows, (double)culi_device_attribute(cudaDevAttrMaxBlockDimZ, device),
         "put the long axis in x"},
        {"threads per block", threads, allows, (double)most, fewer},
        {"threads per block", threads, kernel_allows, (double)kernel->maxThreadsPerBlock,
         "use a smaller block or CUDA_BLOCK_AUTO, or give the kernel __launch_bounds__ of this block's size"},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (culi_say_broken(text, rules[i]))
            return 1;
    return culi_explain_zero_axis(text, grid, block);
}

/* A kernel with a __block_size__ takes only that block, or 1 x 1 x 1. */
CULI_COLD int culi_explain_own_block(char *text, dim3 block, const struct culi_facts *facts) {
    if (!(facts->traits & CULI_FIXED_BLOCK) || culi_volume(block) == 1 ||
        memcmp(&block, &facts->block, sizeof block) == 0)
        return 0;
    culi_say_axes(text, "\n  cause: the kernel's __block_size__ requires a block of", facts->block);
    culi_say(text, "\n  fix: give that block, or CUDA_BLOCK_AUTO");
    return 1;
}

/* Compares each axis of the cluster with the kernel's own, if it has one, and with the grid. */
CULI_COLD int culi_explain_cluster_axes(char *text, const struct culi_plan *plan,
                                        const struct culi_facts *facts, int has_own) {
    const dim3 used = culi_cluster_or(plan, facts->cluster);
    const unsigned grid[] = {plan->launch.gridDim.x, plan->launch.gridDim.y, plan->launch.gridDim.z};
    const unsigned cluster[] = {used.x, used.y, used.z};
    const unsigned own[] = {facts->cluster.x, facts->cluster.y, facts->cluster.z};
    for (int i = 0; i < 3; i++) {
        const char axis = "xyz"[i];
        if (has_own && cluster[i] != own[i]) {
            culi_say(text,
                     "\n  cause: cluster.%c is %u; the kernel's __cluster_dims__ require %u"
                     "\n  fix: leave cluster at 0",
                     axis, cluster[i], own[i]);
            return 1;
        }
        if (!(facts->traits & CULI_FIXED_BLOCK) && grid[i] % cluster[i] != 0) {
            culi_say(text,
                     "\n  cause: grid.%c is %u, which is not a multiple of cluster.%c, %u"
                     "\n  fix: round the grid up",
                     axis, grid[i], axis, cluster[i]);
            return 1;
        }
    }
    return 0;
}

CULI_COLD int culi_explain_cluster_size(char *text, const struct culi_plan *plan,
                                        const struct cudaFuncAttributes *kernel,
                                        const struct culi_facts *facts) {
    cudaLaunchConfig_t without_cluster = plan->launch;
    int most = 0;
    without_cluster.numAttrs = 0;
    if (cudaOccupancyMaxPotentialClusterSize(&most, plan->handle, &without_cluster) != cudaSuccess)
        return 0;
    const struct culi_rule rule = {
        "blocks per cluster", culi_volume(culi_cluster_or(plan, facts->cluster)),
        "for this kernel, this device allows", (double)most,
        kernel->nonPortableClusterSizeAllowed
            ? "use a smaller cluster"
            : "use a smaller cluster, or try cudaFuncAttributeNonPortableClusterSizeAllowed"};
    return culi_say_broken(text, rule);
}

CULI_COLD int culi_explain_cluster(char *text, const struct culi_plan *plan,
                                   const struct cudaFuncAttributes *kernel, const struct culi_facts *facts) {
    const int has_own = kernel->requiredClusterWidth != 0;
    const int has_any = has_own || culi_find_attribute(plan, cudaLaunchAttributeClusterDimension);
    if (!has_any && kernel->clusterDimMustBeSet) {
        culi_say(text,
                 "\n  cause: the kernel's __cluster_dims__ leave the cluster to the launch, which gives none"
                 "\n  fix: set cluster in a cuda_launch_config");
        return 1;
    }
    if (!has_any)
        return 0;
    if (!culi_device_attribute(cudaDevAttrClusterLaunch, facts->device)) {
        culi_say(text, "\n  cause: this device has no clusters"
                       "\n  fix: leave cluster at 0 below compute capability 9.0");
        return 1;
    }
    return culi_explain_cluster_axes(text, plan, facts, has_own) ||
           culi_explain_cluster_size(text, plan, kernel, facts);
}

/* All the blocks of a cooperative grid must be on the device at once. This compares their number with how
 * many fit there. */
CULI_COLD int culi_explain_cooperative(char *text, const struct culi_plan *plan,
                                       const struct culi_facts *facts) {
    const cudaLaunchConfig_t *launch = &plan->launch;
    const double cluster = culi_volume(culi_cluster_or(plan, facts->cluster));
    const int has_own_cluster =
        !(facts->traits & CULI_MAY_CLUSTER) && culi_device_attribute(cudaDevAttrClusterLaunch, facts->device);
    const int is_given_cluster =
        facts->traits & CULI_MAY_CLUSTER && culi_find_attribute(plan, cudaLaunchAttributeClusterDimension);
    struct culi_rule rule = {"blocks in the cooperative grid", culi_volume(launch->gridDim),
                             "at once, this device holds", 0, "use a smaller grid, and let each block loop"};
    int resident = 0;
    if (facts->traits & CULI_FIXED_BLOCK) /* then the grid counts clusters */
        rule.value *= cluster;
    if (has_own_cluster || is_given_cluster) {
        (void)cudaOccupancyMaxActiveClusters(&resident, plan->handle, launch);
        rule.limit_text = "at once, in such clusters, this device holds";
        rule.limit = resident * cluster;
    } else {
        (void)cudaOccupancyMaxActiveBlocksPerMultiprocessor(
            &resident, plan->handle, (int)culi_volume(launch->blockDim), launch->dynamicSmemBytes);
        rule.limit = (double)resident * culi_device_attribute(cudaDevAttrMultiProcessorCount, facts->device);
    }
    return culi_say_broken(text, rule);
}

/* Compares the plan with the device's limits and the kernel's. The facts are learnt anew, in case a stale one
 * was to blame. */
CULI_COLD int culi_explain_kernel_limits(const struct culi_plan *plan, cudaError_t status, int device) {
    char *text = plan->message;
    struct cudaFuncAttributes kernel;
    struct culi_facts *facts = NULL;
    if (culi_get_facts(plan, CULI_LEARNT_ANEW, &facts) != cudaSuccess ||
        cudaFuncGetAttributes(&kernel, plan->handle) != cudaSuccess)
        return 0;
    return culi_explain_sizes(text, plan, &kernel, device) ||
           culi_explain_own_block(text, plan->launch.blockDim, facts) ||
           culi_explain_cluster(text, plan, &kernel, facts) ||
           (status == cudaErrorCooperativeLaunchTooLarge && culi_explain_cooperative(text, plan, facts));
}

/* For a launch by chevrons, only the device's limits are known. */
CULI_COLD int culi_explain_device_limits(const struct culi_plan *plan, int device) {
    struct cudaFuncAttributes unknown;
    memset(&unknown, 0, sizeof unknown);
    if (!culi_explain_sizes(plan->message, plan, &unknown, device))
        culi_say(plan->message,
                 "\n  check: the kernel's launch bounds, registers and opt-in for shared memory; give "
                 "all its template arguments and arguments to be told which");
    return 1;
}

/* cudaErrorInvalidResourceHandle may be about the kernel or about the stream. It is about the kernel if a
 * query of that gets the same answer. */
CULI_COLD int culi_explain_handle(const struct culi_plan *plan) {
    struct cudaFuncAttributes kernel;
    if (!plan->handle || cudaFuncGetAttributes(&kernel, plan->handle) != cudaErrorInvalidResourceHandle)
        return 0;
    culi_say(plan->message, CULI_UNKNOWN_KERNEL);
    return 1;
}

CULI_COLD int culi_explain_limits(const struct culi_plan *plan, cudaError_t status) {
    const int is_limit = status == cudaErrorInvalidValue || status == cudaErrorInvalidConfiguration ||
                         status == cudaErrorLaunchOutOfResources || status == cudaErrorInvalidClusterSize ||
                         status == cudaErrorCooperativeLaunchTooLarge || status == cudaErrorNotSupported;
    int device = 0;
    CULI_INVARIANT(plan->message);
    if (status == cudaErrorInvalidResourceHandle)
        return culi_explain_handle(plan);
    if (!is_limit || cudaGetDevice(&device) != cudaSuccess)
        return 0;
    return plan->handle ? culi_explain_kernel_limits(plan, status, device)
                        : culi_explain_device_limits(plan, device);
}
