/* A command on its way to the runtime, and refusing one. */
#pragma once
#include "core/config.h"
#include "core/runtime.h"
#include "core/text.h"

enum { CULI_MAX_ATTRIBUTES = 16 };

struct culi_plan {
    const struct culi_command *command;
    const void *handle;        /* NULL for a launch by chevrons */
    cudaLaunchConfig_t launch; /* the config, resolved as far as it has got */
    cudaLaunchAttribute attributes[CULI_MAX_ATTRIBUTES + CULI_OPTIONS_SIZE / sizeof(int)];
    char *message; /* the caller's, once the launch has been refused with a cause; otherwise NULL */
};

CULI_FUNCTION void culi_start_plan(struct culi_plan *plan, const struct culi_command *command) {
    const struct culi_kernel *kernel = &command->kernel;
    plan->command = command;
    plan->handle = kernel->handle ? kernel->handle : kernel->exported->handle;
    plan->launch.gridDim = command->config->grid;
    plan->launch.blockDim = command->config->block;
    plan->launch.dynamicSmemBytes = command->config->shared;
    plan->launch.stream = command->stream;
    plan->launch.attrs = NULL;
    plan->launch.numAttrs = 0;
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

/* The last attribute of that kind, whether it came from a field or raw; or NULL. */
CULI_COLD const cudaLaunchAttributeValue *culi_attribute(const struct culi_plan *plan,
                                                         cudaLaunchAttributeID id) {
    for (unsigned i = plan->launch.numAttrs; i-- > 0;)
        if (plan->attributes[i].id == id)
            return &plan->attributes[i].val;
    return NULL;
}

CULI_COLD dim3 culi_at_least_1(unsigned x, unsigned y, unsigned z) {
    const dim3 axes = {x + !x, y + !y, z + !z};
    return axes;
}

/* The cluster that the config gives; failing that, `own`. */
CULI_COLD dim3 culi_cluster(const struct culi_plan *plan, dim3 own) {
    const cudaLaunchAttributeValue *value = culi_attribute(plan, cudaLaunchAttributeClusterDimension);
    return value ? culi_at_least_1(value->clusterDim.x, value->clusterDim.y, value->clusterDim.z) : own;
}

CULI_COLD double culi_volume(dim3 axes) { return (double)axes.x * axes.y * axes.z; }
