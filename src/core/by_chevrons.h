/* Executes a launch whose kernel's address is not known, by the compiler's own chevrons. */
#pragma once
#include "core/execute.h"

/* Captures the chevrons on a stream of their own, and returns whether that left a node to read. */
CULI_COLD int culi_capture_chevrons(const struct culi_chevrons *chevrons, cudaLaunchConfig_t trial,
                                    cudaGraph_t *graph, struct cudaKernelNodeParams *kernel) {
    cudaGraphNode_t node = NULL;
    size_t count = 1;
    if (cudaStreamCreateWithFlags(&trial.stream, cudaStreamNonBlocking) != cudaSuccess)
        return 0;
    if (cudaStreamBeginCapture(trial.stream, cudaStreamCaptureModeRelaxed) == cudaSuccess) {
        chevrons->launch(chevrons->addresses, &trial);
        (void)cudaStreamEndCapture(trial.stream, graph);
    }
    (void)cudaStreamDestroy(trial.stream);
    return *graph && cudaGraphGetNodes(*graph, &node, &count) == cudaSuccess && count == 1 &&
           cudaGraphKernelNodeGetParams(node, kernel) == cudaSuccess;
}

/* Chevrons report only through the last error, which nothing can put back. So while an older one waits there,
 * they are captured, and their node is launched by a call that has a result. If they leave no node, they are
 * about to replace the older error anyway. */
CULI_COLD cudaError_t culi_issue_chevrons(struct culi_plan *plan) {
    const struct culi_chevrons *chevrons = (const struct culi_chevrons *)plan->command->values[0];
    struct cudaKernelNodeParams kernel;
    cudaGraph_t graph = NULL;
    cudaError_t status = cudaPeekAtLastError();
    if (status != cudaSuccess && culi_capture_chevrons(chevrons, plan->launch, &graph, &kernel)) {
        status = cudaLaunchKernelExC(&plan->launch, kernel.func, kernel.kernelParams);
    } else {
        (void)cudaGetLastError();
        chevrons->launch(chevrons->addresses, &plan->launch);
        status = cudaPeekAtLastError();
    }
    if (graph)
        CULI_RELAXED((void)cudaGraphDestroy(graph));
    return status;
}

CULI_COLD cudaError_t culi_resolve_chevrons(struct culi_plan *plan, const struct culi_command *command) {
    const cuda_launch_config *config = command->config;
    const unsigned form = culi_form_of(config);
    culi_start_plan(plan, command);
    CULI_PASS(culi_check_numbers(plan, form));
    if (((const struct culi_chevrons *)command->values[0])->loses_integer)
        return culi_refuse(plan, cudaErrorInvalidValue, "an integer other than 0 is passed for a pointer");
    if (form & CULI_AUTO_BLOCK || culi_has_options(config))
        return culi_refuse(
            plan, cudaErrorInvalidValue,
            "this config needs the kernel's address, which cannot be taken here"
            "\n  fix: give all its template arguments and all its arguments; cast an overload to its type");
    if (config->shared > UINT_MAX) /* chevrons would cut it to 32 bits */
        return cudaErrorInvalidValue;
    return form & CULI_COUNTED_GRID ? culi_resolve_grid(plan, config->block, culi_dim3(1, 1, 1))
                                    : cudaSuccess;
}

CULI_COLD cudaError_t culi_execute_chevrons(const struct culi_command *command) {
    struct culi_plan plan;
    return culi_run(&plan, culi_resolve_chevrons(&plan, command), culi_issue_chevrons);
}
