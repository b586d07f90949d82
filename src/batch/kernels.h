/* Knows which launches CUDA will accept, and turns those into tasks.
 *
 * A launch that CUDA refuses must fail at its own call, so it must not be held. CUDA's rules are many, and
 * some cannot be asked for. The batch therefore goes by precedent. A kernel's first launch with a given
 * block, stream and options is plain. If that succeeds, later ones may differ in their arguments, in their
 * grid and in their shared memory, whose limits are simple. With a cluster or a cooperative grid the limits
 * are not simple, and such a launch is called rigid: its precedent must have had the same grid and shared
 * memory too. */
#pragma once
#include "batch/call.h"
#include "batch/tasks.h"

/* What a precedent is filed under. It is zeroed first, since it is compared as bytes. */
struct culi_precedent_key {
    unsigned long long context_id, stream_id, changes; /* from the setting */
    const void *kernel;                                /* as cudart knows it */
    struct culi_sizes sizes;                           /* only the block, unless the launch is rigid */
    struct culi_options options;
};

struct culi_parameter_place {
    size_t offset, size;
};

/* In the map, each of these is followed by the places of the kernel's parameters. */
struct culi_precedent {
    void *function;     /* as the driver knows it */
    size_t most_shared; /* the kernel's limit of dynamic shared memory */
    int is_rigid;
    size_t parameter_count;
    size_t arguments_size; /* up to the end of the last parameter */
};

CULI_FUNCTION struct culi_parameter_place *culi_parameter_places(struct culi_precedent *precedent) {
    return (struct culi_parameter_place *)(void *)(precedent + 1);
}

/* Fills in `options`, which the caller has zeroed. Returns 0 if the launch has an attribute that a task
 * cannot carry, such as an event. The comment on culi_options says how to add one. */
CULI_FUNCTION int culi_read_options(const struct culi_call *call, struct culi_options *options) {
    options->cooperative = call->is_cooperative;
    if (call->config.numAttrs > 0 && !call->config.attrs)
        return 0;
    for (unsigned i = 0; i < call->config.numAttrs; i++) {
        const cudaLaunchAttributeValue *value = &call->config.attrs[i].val;
        const cudaLaunchAttributeID id = call->config.attrs[i].id;
        if (id == cudaLaunchAttributeClusterDimension && value->clusterDim.x > 0) {
            options->cluster = culi_dim3(value->clusterDim.x, value->clusterDim.y, value->clusterDim.z);
        } else if (id == cudaLaunchAttributeCooperative) {
            options->cooperative = value->cooperative;
        } else if (id == cudaLaunchAttributeProgrammaticStreamSerialization) {
            options->overlap_previous = value->programmaticStreamSerializationAllowed;
        } else if (id == cudaLaunchAttributePriority) {
            options->has_priority = 1;
            options->priority = value->priority;
        } else if (id != cudaLaunchAttributeIgnore) {
            return 0;
        }
    }
    return 1;
}

/* Makes the key for a launch that is not rigid. Returns 0 if the launch cannot become a task. */
CULI_FUNCTION int culi_make_precedent_key(const cuda_launch_batch *batch, const struct culi_call *call,
                                          struct culi_precedent_key *key) {
    memset((void *)key, 0, sizeof *key);
    key->context_id = batch->hold.setting.context_id;
    key->stream_id = batch->hold.setting.stream_id;
    key->changes = batch->hold.setting.changes;
    key->kernel = call->kernel;
    key->sizes.block = call->config.blockDim;
    return culi_read_options(call, &key->options);
}

CULI_FUNCTION struct culi_sizes culi_sizes_of(const struct culi_call *call) {
    const struct culi_sizes sizes = {call->config.gridDim, call->config.blockDim,
                                     (unsigned)call->config.dynamicSmemBytes};
    return sizes;
}

/* Every GPU that CUDA 12 supports has these limits. */
CULI_FUNCTION int culi_is_valid_grid(dim3 grid) {
    return grid.x >= 1 && grid.x <= INT_MAX && grid.y >= 1 && grid.y <= 65535 && grid.z >= 1 &&
           grid.z <= 65535;
}

/* Returns the precedent by which CUDA is sure to accept a launch, or NULL. It may change the key. */
CULI_FUNCTION struct culi_precedent *
culi_find_precedent(cuda_launch_batch *batch, const struct culi_call *call, struct culi_precedent_key *key) {
    void *found = culi_map_find(&batch->kernels, key, sizeof *key);
    if (!found) { /* a rigid launch is filed under all of its sizes */
        key->sizes = culi_sizes_of(call);
        found = culi_map_find(&batch->kernels, key, sizeof *key);
    }
    struct culi_precedent *precedent = (struct culi_precedent *)found;
    if (!precedent || !culi_is_valid_grid(call->config.gridDim) ||
        call->config.dynamicSmemBytes > precedent->most_shared)
        return NULL;
    return call->arguments || precedent->parameter_count == 0 ? precedent : NULL;
}

/* Adds a launch to the hold's list, and sets `task`. Otherwise returns why it cannot be a task. */
CULI_FUNCTION enum culi_reason culi_add_launch(cuda_launch_batch *batch, const struct culi_call *call,
                                               struct culi_task **task) {
    struct culi_precedent_key key;
    struct culi_task model;
    if (!culi_make_precedent_key(batch, call, &key))
        return CULI_UNUSUAL_ATTRIBUTE;
    struct culi_precedent *precedent = culi_find_precedent(batch, call, &key);
    if (!precedent)
        return CULI_NEW_KERNEL;
    if (!batch->driver.FuncGetParamInfo)
        return CULI_OLD_DRIVER;

    memset((void *)&model, 0, sizeof model);
    model.shape.kind = CULI_LAUNCH_TASK;
    model.shape.options = key.options;
    model.shape.is_rigid = precedent->is_rigid;
    model.values.function = precedent->function;
    model.values.sizes = culi_sizes_of(call);
    model.arguments_size = precedent->arguments_size;
    model.site = batch->step.site;
    if (culi_this_thread()->launching) {
        const struct culi_command *command = culi_this_thread()->launching->command;
        model.site = command->site;
        model.shape.waits_for_inputs = (command->kernel.exported->flags & CULI_WAITS_FOR_INPUTS) != 0;
    }
    *task = culi_add_task(&batch->hold.list, &model);
    if (!*task)
        return CULI_REFUSED_BY_CUDA;

    const struct culi_parameter_place *places = culi_parameter_places(precedent);
    char *arguments = culi_arguments_of(&batch->hold.list, *task);
    memset(arguments, 0, precedent->arguments_size);
    for (size_t i = 0; i < precedent->parameter_count; i++)
        memcpy(arguments + places[i].offset, call->arguments[i], places[i].size);
    return CULI_NO_REASON;
}

/* Returns the driver's handle of a launch's kernel, or NULL. A launch names its kernel by a host function's
 * address, or else by a cudaKernel_t. */
CULI_FUNCTION void *culi_function_of(const struct culi_batch_driver *driver, const void *kernel) {
    cudaFunction_t by_symbol = NULL;
    void *by_kernel = NULL;
    if (cudaGetFuncBySymbol(&by_symbol, kernel) == cudaSuccess)
        return by_symbol;
    return driver->common.KernelGetFunction(&by_kernel, kernel) == cudaSuccess ? by_kernel : NULL;
}

/* Asks the driver about a kernel, and appends the places of its parameters. Returns whether it answered. */
CULI_FUNCTION int culi_ask_about_kernel(const struct culi_batch_driver *driver,
                                        struct culi_precedent *precedent, struct culi_buffer *places) {
    void *function = precedent->function;
    int most_shared = 0;
    int needs_cluster = 0;
    int cluster_width = 0;
    if (driver->common.FuncGetAttribute(&most_shared, CULI_MAX_DYNAMIC_SHARED_SIZE_BYTES, function) !=
            cudaSuccess ||
        driver->common.FuncGetAttribute(&needs_cluster, CULI_CLUSTER_SIZE_MUST_BE_SET, function) !=
            cudaSuccess ||
        driver->common.FuncGetAttribute(&cluster_width, CULI_REQUIRED_CLUSTER_WIDTH, function) != cudaSuccess)
        return 0;
    precedent->most_shared = (size_t)most_shared;
    precedent->is_rigid = needs_cluster || cluster_width;
    if (!driver->FuncGetParamInfo)
        return 1;
    for (;;) {
        struct culi_parameter_place place = {0, 0};
        const cudaError_t status =
            driver->FuncGetParamInfo(function, precedent->parameter_count, &place.offset, &place.size);
        if (status != cudaSuccess) /* an invalid index is the only sign that there are no more parameters */
            return status == cudaErrorInvalidValue && !places->failed;
        culi_append(places, &place, sizeof place);
        precedent->parameter_count++;
        precedent->arguments_size = place.offset + place.size;
    }
}

/* Files a plain launch that has just succeeded, under the setting of the hold that it ended. */
CULI_FUNCTION void culi_add_precedent(cuda_launch_batch *batch, const struct culi_call *call) {
    struct culi_precedent precedent = {culi_function_of(&batch->driver, call->kernel), 0, 0, 0, 0};
    struct culi_buffer places = {NULL, 0, 0, 0};
    struct culi_precedent_key key;
    if (precedent.function && culi_make_precedent_key(batch, call, &key) &&
        culi_ask_about_kernel(&batch->driver, &precedent, &places)) {
        if (key.options.cooperative || culi_is_set(key.options.cluster))
            precedent.is_rigid = 1;
        if (precedent.is_rigid)
            key.sizes = culi_sizes_of(call);
        if (batch->kernels.count >= CULI_MOST_MAP_ITEMS)
            culi_map_clear(&batch->kernels, NULL, NULL);
        char *filed =
            (char *)culi_map_add(&batch->kernels, &key, sizeof key, sizeof precedent + places.length);
        if (filed)
            memcpy(filed, &precedent, sizeof precedent);
        if (filed && places.length > 0)
            memcpy(filed + sizeof precedent, places.bytes, places.length);
    }
    free(places.bytes);
}

/* Describes a call of cudaFuncSetAttribute. In general it ends the hold, and puts all precedents and graphs
 * out of date. But many programs set a kernel's limit of shared memory again before each launch. Unless that
 * lowers the limit, each launch that CUDA accepted before is still sound, so such a call is passed on. */
CULI_FUNCTION void culi_sets_attribute(struct culi_call *call, const void *kernel,
                                       enum cudaFuncAttribute attribute, int value) {
    cuda_launch_batch *batch = CULI_BATCH_THREAD.steps;
    int limit = INT_MAX;
    culi_changes_kernels(call);
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
        return;
    const int has_driver = batch && culi_need_driver(batch) == cudaSuccess;
    const struct culi_own_calls before = culi_begin_own_calls();
    struct cudaFuncAttributes attributes;
    cudaFunction_t function = NULL;
    if (has_driver && cudaGetFuncBySymbol(&function, kernel) == cudaSuccess) /* faster than cudart */
        (void)batch->driver.common.FuncGetAttribute(&limit, CULI_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
    else if (cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess)
        limit = attributes.maxDynamicSharedSizeBytes;
    culi_end_own_calls(before);
    if (value >= limit)
        call->route = CULI_PASSED_ON;
}
