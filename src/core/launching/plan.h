/* A plan: a command on its way to cudart.
 *
 * It starts as a copy of the config. Each later step may fill in more of it, or refuse the launch with a
 * cause. A failure that leaves no cause is explained afterwards. */
#pragma once
#include "core/base/driver.h"
#include "core/declaring/config.h"
#include "core/reporting/message.h"

/* A config has up to 16 raw attributes, and each of its four options may become one more. */
enum { CULI_MAX_RAW_ATTRIBUTES = 16, CULI_MAX_ATTRIBUTES = CULI_MAX_RAW_ATTRIBUTES + 4 };

struct culi_plan {
    const struct culi_command *command;

    /* This is the thread's state in the owner's binary. It differs from command->thread if the caller is in
     * another binary. */
    struct culi_thread *owner_thread;

    const void *handle;                                  /* NULL for a launch by chevrons */
    cudaLaunchConfig_t launch;                           /* the config, as far as it has been resolved */
    cudaLaunchAttribute attributes[CULI_MAX_ATTRIBUTES]; /* what launch.attrs points to */
    int is_empty;  /* a count of CUDA_GRID_FOR is 0, so there is nothing to launch */
    char *message; /* the caller's, once the launch has been refused with a cause; otherwise NULL */
};

CULI_FUNCTION void culi_start_plan(struct culi_plan *plan, const struct culi_command *command) {
    const struct culi_kernel *kernel = &command->kernel;
    CULI_INVARIANT(command->stream && command->thread);
    plan->command = command;
    plan->owner_thread = culi_this_thread();
    plan->handle = kernel->handle ? kernel->handle : kernel->exported->handle;
    plan->launch.gridDim = command->config->grid;
    plan->launch.blockDim = command->config->block;
    plan->launch.dynamicSmemBytes = command->config->shared;
    plan->launch.stream = command->stream;
    plan->launch.attrs = NULL;
    plan->launch.numAttrs = 0;
    plan->is_empty = 0;
    plan->message = NULL;
}

/* Starts the caller's message, with a cause, and returns `status`. */
CULI_COLD CULI_PRINTF(3, 4) cudaError_t
    culi_refuse(struct culi_plan *plan, cudaError_t status, const char *cause, ...) {
    va_list values;
    va_start(values, cause);
    plan->message = culi_heading(plan->command->thread, status, plan->command->site, "launch of ");
    culi_say(plan->message, "\n  cause: ");
    culi_vsay(plan->message, cause, values);
    va_end(values);
    return status;
}

/* Gives the driver's handle of the plan's kernel, in the current context. */
CULI_COLD cudaError_t culi_driver_function(const struct culi_plan *plan,
                                           const struct culi_driver_calls *driver, void **function) {
    if (plan->command->kernel.exported->flags & CULI_IS_OF_MODULE)
        return driver->KernelGetFunction(function, plan->handle);
    cudaFunction_t found = NULL;
    const cudaError_t status = cudaGetFuncBySymbol(&found, plan->handle);
    *function = found;
    return status;
}

/* Returns the plan's last attribute of that kind, whether it came from an option or was raw; or NULL. */
CULI_COLD const cudaLaunchAttributeValue *culi_find_attribute(const struct culi_plan *plan,
                                                              cudaLaunchAttributeID id) {
    for (unsigned i = plan->launch.numAttrs; i > 0; i--)
        if (plan->attributes[i - 1].id == id)
            return &plan->attributes[i - 1].val;
    return NULL;
}

/* Returns a cluster's dimensions, in which an axis of 0 means 1. */
CULI_COLD dim3 culi_cluster_dims(unsigned x, unsigned y, unsigned z) {
    return culi_dim3(x ? x : 1, y ? y : 1, z ? z : 1);
}

/* Returns the cluster that the plan gives, or else `otherwise`. */
CULI_COLD dim3 culi_cluster_or(const struct culi_plan *plan, dim3 otherwise) {
    const cudaLaunchAttributeValue *value = culi_find_attribute(plan, cudaLaunchAttributeClusterDimension);
    return value ? culi_cluster_dims(value->clusterDim.x, value->clusterDim.y, value->clusterDim.z)
                 : otherwise;
}

CULI_COLD double culi_volume(dim3 axes) { return (double)axes.x * axes.y * axes.z; }
