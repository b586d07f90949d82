/* Checks a launch, and turns its config into the runtime's. */
#pragma once
#include "core/arguments.h"
#include "core/execute.h"

/* Starts a cause that is about one argument; the caller ends the sentence. */
CULI_COLD char *culi_blame(struct culi_plan *plan, const char *noun, size_t index) {
    culi_refuse(plan, cudaErrorInvalidValue, "%s ", noun);
    culi_say_label(plan->cause, &plan->command->kernel, index);
    return plan->cause;
}

CULI_COLD cudaError_t culi_refuse_number(struct culi_plan *plan, const char *what, double number) {
    return culi_refuse(plan, cudaErrorInvalidValue,
                       "%s is %.17g, which %s"
                       "\n  fix: check the arithmetic that gave it",
                       what, number,
                       culi_is_count(number)    ? "does not fit in 32 bits"
                       : culi_is_count(-number) ? "is negative"
                                                : "is not a finite number");
}

/* An integer that holds an address, against a pointer, is no clash. */
CULI_FUNCTION int culi_numbers_clash(unsigned a, unsigned b) {
    return a != b && a && b && !((a ^ b) & CULI_POINTED_TO);
}

CULI_COLD void culi_say_number(char *text, unsigned number) {
    const unsigned size = number % CULI_FLOATING;
    culi_say(text, "%s", number & CULI_POINTED_TO ? "a pointer to " : "");
    if (number & CULI_FLOATING)
        culi_say(text, "%s", size == 4 ? "float" : size == 8 ? "double" : "long double");
    else
        culi_say(text, "an integer of %u bytes", size);
}

/* Whether the caller and the kernel's owner agree on the parameters. */
CULI_FUNCTION int culi_agrees(const struct culi_kernel *kernel) {
    const struct culi_signature here = kernel->signature, there = kernel->exported->signature;
    size_t same = 0;
    if (kernel->exported->absent || here.count != there.count)
        return 0;
    while (same < here.count && here.parameters[same].size == there.parameters[same].size &&
           !culi_numbers_clash(here.parameters[same].number, there.parameters[same].number))
        same++;
    return same == here.count;
}

CULI_COLD cudaError_t culi_refuse_kernel(struct culi_plan *plan) {
    const struct culi_kernel *kernel = &plan->command->kernel;
    const struct culi_signature here = kernel->signature, there = kernel->exported->signature;
    if (kernel->exported->absent)
        return culi_refuse(plan, cudaErrorInvalidDeviceFunction, "%s", kernel->exported->absent);
    if (here.count != there.count)
        culi_refuse(plan, cudaErrorInvalidValue,
                    "the kernel has %zu parameters in this file, but %zu where it is exported", here.count,
                    there.count);
    for (size_t i = 0; !*plan->cause && i < here.count; i++)
        if (here.parameters[i].size != there.parameters[i].size) {
            culi_say(culi_blame(plan, "parameter", i),
                     " is %zu bytes in this file, but %zu where the kernel is exported",
                     here.parameters[i].size, there.parameters[i].size);
        } else if (culi_numbers_clash(here.parameters[i].number, there.parameters[i].number)) {
            culi_say(culi_blame(plan, "parameter", i), " is ");
            culi_say_number(plan->cause, here.parameters[i].number);
            culi_say(plan->cause, " in this file, but ");
            culi_say_number(plan->cause, there.parameters[i].number);
            culi_say(plan->cause, " where the kernel is exported");
        }
    culi_say(plan->cause, "\n  fix: build both files from the same headers, with the same -D options");
    return cudaErrorInvalidValue;
}

enum culi_question {
    CULI_SHARED_ANYWAY, /* dynamic bytes that need no opt-in, on any device */
    CULI_SHARED_OPTED,  /* dynamic bytes opted in to, on one device */
    CULI_BEST_BLOCK,    /* on one device, for one shared size */
    CULI_QUESTIONS
};

/* Finds or makes this kernel's memo. A crowded table forgets, which costs only asking again. */
CULI_FUNCTION unsigned *culi_recall(const struct culi_plan *plan, enum culi_question topic, int device,
                                    size_t shared) {
    const struct culi_memo blank = {plan->handle, plan->command->kernel.exported->serial,
                                    (unsigned)device * CULI_QUESTIONS + topic, (unsigned)shared, 0};
    const uint64_t key = (uintptr_t)blank.handle + blank.question + ((uint64_t)blank.shared << 32);
    const uint64_t home = culi_mix(key) >> 40;
    struct culi_memo *memo = NULL;
    for (unsigned probe = 0; probe < 16; probe++) {
        memo = &plan->command->thread->memos[(home + probe) % CULI_MEMOS];
        if (memo->handle == blank.handle && memo->serial == blank.serial &&
            memo->question == blank.question && memo->shared == blank.shared)
            return &memo->answer;
        if (!memo->handle)
            break;
    }
    *memo = blank;
    return &memo->answer;
}

/* Static and dynamic shared memory above 48 KiB need an opt-in, per kernel and device. It is always to the
 * device's maximum, so threads cannot lower each other's. `raised` says whether one was needed. */
CULI_FUNCTION cudaError_t culi_opt_in(struct culi_plan *plan, int *raised) {
    struct cudaFuncAttributes kernel;
    int device = 0, devices = 0, alike = 1;
    CULI_PASS(cudaGetDevice(&device));
    CULI_PASS(cudaGetDeviceCount(&devices));
    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    const size_t wanted = plan->launch.dynamicSmemBytes, fixed = kernel.sharedSizeBytes;
    const size_t anyway = (size_t)culi_ask(cudaDevAttrMaxSharedMemoryPerBlock, device);
    const size_t most = (size_t)culi_ask(cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    if (fixed > most || wanted > most - fixed)
        return cudaErrorInvalidValue; /* not left to the runtime, which takes 2^32 + 16 for 16 */

    for (int other = 0; other < devices; other++) /* another architecture may have another static size */
        alike &= culi_capability(other) == culi_capability(device);
    if (alike && fixed < anyway)
        *culi_recall(plan, CULI_SHARED_ANYWAY, 0, 0) = (unsigned)(anyway - fixed);

    size_t allowed = (size_t)kernel.maxDynamicSharedSizeBytes;
    *raised = wanted > allowed;
    if (*raised) {
        allowed = most - fixed;
        CULI_PASS(
            cudaFuncSetAttribute(plan->handle, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)allowed));
    }
    *culi_recall(plan, CULI_SHARED_OPTED, device, 0) = (unsigned)allowed;
    return cudaSuccess;
}

/* A memo can be stale: cudaDeviceReset may undo an opt-in. Then the launch fails, is mended and tried again.
 * But a failed launch invalidates a capture, so there the memo is not trusted. */
CULI_FUNCTION cudaError_t culi_resolve_shared(struct culi_plan *plan) {
    const size_t wanted = plan->launch.dynamicSmemBytes;
    int device = 0, raised = 0;
    if (wanted <= *culi_recall(plan, CULI_SHARED_ANYWAY, 0, 0))
        return cudaSuccess;
    CULI_PASS(cudaGetDevice(&device));
    if (wanted <= *culi_recall(plan, CULI_SHARED_OPTED, device, 0) && !culi_is_capturing(plan->launch.stream))
        return cudaSuccess;
    return culi_opt_in(plan, &raised);
}

/* The block size that keeps most threads resident. Among equals it takes the nearest to 256, since smaller
 * blocks spread a small grid over more of the device. */
CULI_FUNCTION cudaError_t culi_search_block(struct culi_plan *plan, unsigned *best) {
    struct cudaFuncAttributes kernel;
    int most = -1, raised = 0;
    if (plan->launch.dynamicSmemBytes) /* without the opt-in, every occupancy is 0 */
        CULI_PASS(culi_opt_in(plan, &raised));
    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    const int limit = kernel.maxThreadsPerBlock; /* reflects launch bounds and registers */
    for (int size = limit < 32 ? limit : limit / 32 * 32; size > 0; size -= 32) {
        int blocks = 0;
        CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, plan->handle, size,
                                                                plan->launch.dynamicSmemBytes));
        if (blocks * size > most || (blocks * size == most && size >= 256)) {
            most = blocks * size;
            *best = (unsigned)size;
        }
    }
    return cudaSuccess;
}

/* For two or three counts, a row of the block is one warp. */
CULI_FUNCTION cudaError_t culi_resolve_block(struct culi_plan *plan) {
    const double *counts = plan->command->config->impl_numbers;
    const size_t shared = plan->launch.dynamicSmemBytes;
    int device = 0;
    CULI_PASS(cudaGetDevice(&device));
    unsigned threads = *culi_recall(plan, CULI_BEST_BLOCK, device, shared);
    if (!threads) {
        CULI_PASS(culi_search_block(plan, &threads));
        *culi_recall(plan, CULI_BEST_BLOCK, device, shared) = threads;
    }
    const unsigned warps = threads / 32, depth = counts[2] <= 1   ? 1
                                                 : warps % 4 == 0 ? 4
                                                 : warps % 2 == 0 ? 2
                                                                  : 1;
    plan->launch.blockDim = warps == 0 || (counts[1] <= 1 && counts[2] <= 1)
                                ? culi_dim3(threads, 1, 1)
                                : culi_dim3(32, warps / depth, depth);
    return cudaSuccess;
}

/* Blocks for `count` threads, in whole clusters. No step can overflow: each result is a double. */
CULI_FUNCTION double culi_cover(double count, unsigned block, unsigned cluster) {
    const uint64_t step = (uint64_t)(block ? block : 1) * cluster;
    if (count >= 1e18)
        return count * cluster / (double)step;
    const uint64_t whole = (uint64_t)count,
                   steps = whole / step + (whole % step != 0 || (double)whole < count);
    return (double)steps * cluster;
}

CULI_FUNCTION cudaError_t culi_resolve_grid(struct culi_plan *plan, dim3 cluster) {
    static const char *const names[] = {"grid.x", "grid.y", "grid.z"};
    const double *counts = plan->command->config->impl_numbers;
    const dim3 block = plan->launch.blockDim;
    const double blocks[] = {culi_cover(counts[0], block.x, cluster.x),
                             culi_cover(counts[1], block.y, cluster.y),
                             culi_cover(counts[2], block.z, cluster.z)};
    for (int axis = 0; axis < 3; axis++)
        if (blocks[axis] > UINT_MAX)
            return culi_refuse_number(plan, names[axis], blocks[axis]);
    plan->launch.gridDim = culi_dim3((unsigned)blocks[0], (unsigned)blocks[1], (unsigned)blocks[2]);
    return cudaSuccess;
}

CULI_FUNCTION cudaLaunchAttributeValue *culi_add_attribute(struct culi_plan *plan, cudaLaunchAttributeID id) {
    cudaLaunchAttribute *attribute = &plan->attributes[plan->launch.numAttrs++];
    memset(attribute, 0, sizeof *attribute);
    attribute->id = id;
    plan->launch.attrs = plan->attributes;
    return &attribute->val;
}

/* The last attribute of that kind, whether it came from a field or raw; or NULL. */
CULI_FUNCTION const cudaLaunchAttributeValue *culi_attribute(const struct culi_plan *plan,
                                                             cudaLaunchAttributeID id) {
    for (unsigned i = plan->launch.numAttrs; i-- > 0;)
        if (plan->attributes[i].id == id)
            return &plan->attributes[i].val;
    return NULL;
}

CULI_FUNCTION dim3 culi_at_least_1(unsigned x, unsigned y, unsigned z) {
    return culi_dim3(x ? x : 1, y ? y : 1, z ? z : 1);
}

CULI_FUNCTION dim3 culi_cluster(const struct culi_plan *plan) {
    const cudaLaunchAttributeValue *value = culi_attribute(plan, cudaLaunchAttributeClusterDimension);
    return value ? culi_at_least_1(value->clusterDim.x, value->clusterDim.y, value->clusterDim.z)
                 : culi_dim3(1, 1, 1);
}

/* The raw attributes come first, so that they keep their indices. */
CULI_FUNCTION cudaError_t culi_resolve_attributes(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    if (config->attribute_count > CULI_MAX_ATTRIBUTES || (config->attribute_count && !config->attributes))
        return culi_refuse(plan, cudaErrorInvalidValue, "attribute_count is %u; %s", config->attribute_count,
                           config->attributes ? "a config allows 16" : "but attributes is NULL");
    for (unsigned i = 0; i < config->attribute_count; i++)
        *culi_add_attribute(plan, config->attributes[i].id) = config->attributes[i].val;
    for (const struct culi_option *option = culi_options(); option->name; option++) {
        unsigned value[3];
        if (culi_read_option(config, option, value))
            memcpy(culi_add_attribute(plan, option->attribute), value, sizeof value);
    }
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_check_numbers(struct culi_plan *plan, unsigned form) {
    static const char *const items[] = {"grid.x", "block.x", "shared"};
    const double *numbers = plan->command->config->impl_numbers;
    for (unsigned i = 0; i < 3; i++)
        if (form & (unsigned)CULI_UNFIT_GRID << i)
            return culi_refuse_number(plan, items[i], numbers[0]);
        else if (form & CULI_COUNTED_GRID && !culi_is_count(numbers[i]))
            return culi_refuse_number(plan, "a count in CUDA_GRID_FOR", numbers[i]);
    return cudaSuccess;
}

/* Whether a sound launch has no elements to cover, and so does nothing. */
CULI_FUNCTION int culi_is_empty(const struct culi_command *command) {
    const double *counts = command->config->impl_numbers;
    return culi_form_of(command->config) & CULI_COUNTED_GRID &&
           (counts[0] <= 0 || counts[1] <= 0 || counts[2] <= 0) && culi_is_count(counts[0]) &&
           culi_is_count(counts[1]) && culi_is_count(counts[2]) && culi_agrees(&command->kernel);
}

CULI_FUNCTION const void *culi_handle(const struct culi_kernel *kernel) {
    return kernel->handle ? kernel->handle : kernel->exported->handle;
}

CULI_OUT_OF_LINE cudaError_t culi_resolve_config(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const unsigned form = culi_form_of(config);
    CULI_PASS(culi_check_numbers(plan, form));
    if (culi_has_options(config))
        CULI_PASS(culi_resolve_attributes(plan));
    if (config->shared)
        CULI_PASS(culi_resolve_shared(plan));
    if (form & CULI_AUTO_BLOCK)
        CULI_PASS(culi_resolve_block(plan));
    return form & CULI_COUNTED_GRID ? culi_resolve_grid(plan, culi_cluster(plan)) : cudaSuccess;
}

/* For a launch that is not empty. */
CULI_FUNCTION cudaError_t culi_resolve(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    if (!culi_agrees(&plan->command->kernel))
        return culi_refuse_kernel(plan);
    plan->handle = culi_handle(&plan->command->kernel);
    if (!plan->handle)
        return culi_refuse(plan, cudaErrorInvalidDeviceFunction, "the kernel pointer is null");
    return config->impl_form || config->shared || culi_has_options(config) ? culi_resolve_config(plan)
                                                                           : cudaSuccess;
}
