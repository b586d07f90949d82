/* Executes a launch whose kernel's address is not known, by the compiler's own chevrons.
 *
 * The command comes from by_chevrons.h. Nothing can be asked about its kernel, so only those configs are
 * taken that chevrons have, and CUDA_GRID_FOR. Otherwise the path is that of execute.h. */
#pragma once
#include "core/launching/execute.h"

CULI_FUNCTION const struct culi_chevrons *culi_chevrons_of(const struct culi_plan *plan) {
    return (const struct culi_chevrons *)plan->command->values[0];
}

/* Captures the chevrons on a stream of their own, and returns the graph; or NULL. */
CULI_COLD cudaGraph_t culi_capture_chevrons(const struct culi_plan *plan) {
    const struct culi_chevrons *chevrons = culi_chevrons_of(plan);
    cudaLaunchConfig_t trial = plan->launch;
    cudaGraph_t graph = NULL;
    if (cudaStreamCreateWithFlags(&trial.stream, cudaStreamNonBlocking) != cudaSuccess)
        return NULL;
    if (cudaStreamBeginCapture(trial.stream, cudaStreamCaptureModeRelaxed) == cudaSuccess) {
        chevrons->launch(chevrons->addresses, &trial);
        (void)cudaStreamEndCapture(trial.stream, &graph);
    }
    (void)cudaStreamDestroy(trial.stream);
    return graph;
}

/* Gives the parameters of the one node that captured chevrons leave. Returns 0 if they have left none. */
CULI_COLD int culi_get_captured_node(cudaGraph_t graph, struct cudaKernelNodeParams *kernel) {
    cudaGraphNode_t node = NULL;
    size_t count = 1;
    return cudaGraphGetNodes(graph, &node, &count) == cudaSuccess && count == 1 &&
           cudaGraphKernelNodeGetParams(node, kernel) == cudaSuccess;
}

/* Launches by chevrons, and returns their status.
 *
 * Chevrons report only through the last error, so that must be clear before them. If it holds an error that
 * the program has yet to read, clearing it would lose that error. Then the chevrons are only captured, which
 * tells the kernel's address and arguments, and cudaLaunchKernelExC launches those. If the capture leaves no
 * node, the chevrons are going to fail and replace the older error anyway, so they are run as usual. */
CULI_COLD cudaError_t culi_issue_chevrons(struct culi_plan *plan) {
    const struct culi_chevrons *chevrons = culi_chevrons_of(plan);
    cudaGraph_t graph = cudaPeekAtLastError() == cudaSuccess ? NULL : culi_capture_chevrons(plan);
    struct cudaKernelNodeParams kernel;
    cudaError_t status;
    if (graph && culi_get_captured_node(graph, &kernel)) {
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
    if (plan->is_empty)
        return cudaSuccess;
    if (culi_chevrons_of(plan)->loses_integer)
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

CULI_DECLARED cudaError_t culi_execute_chevrons(const struct culi_command *command);

#if CULI_DEFINES_ENTRIES
CULI_DEFINED CULI_UNOPTIMISED cudaError_t culi_execute_chevrons(const struct culi_command *command) {
    struct culi_plan plan;
    const cudaError_t status = culi_resolve_chevrons(&plan, command);
    return culi_issue_or_explain(&plan, status, culi_issue_chevrons);
}
#endif
