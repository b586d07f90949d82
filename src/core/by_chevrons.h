/* Executes a launch whose kernel's address is not known, by the compiler's own chevrons. */
#pragma once
#include "core/execute.h"

#ifdef __CUDACC__

/* The one value of such a command: a function that holds the chevrons, and what to give it. */
struct culi_chevrons {
    void (*launch)(void *arguments, const cudaLaunchConfig_t &);
    void *arguments;
    bool loses_integer; /* one was taken for a null pointer, and is not 0 */
};

CULI_COLD cudaError_t culi_resolve_chevrons(struct culi_plan *plan, const struct culi_command *command) {
    const cuda_launch_config *config = command->config;
    const unsigned form = culi_form_of(config);
    culi_start_plan(plan, command);
    CULI_PASS(culi_check_numbers(plan, form));
    if (static_cast<const culi_chevrons *>(command->values[0])->loses_integer)
        return culi_refuse(plan, cudaErrorInvalidValue, "an integer other than 0 is passed for a pointer");
    if (form & CULI_AUTO_BLOCK || culi_has_options(config))
        return culi_refuse(
            plan, cudaErrorInvalidValue,
            "this config needs the kernel's address, which cannot be taken here"
            "\n  fix: give all its template arguments and all its arguments; cast an overload to its type");
    if (config->shared > UINT_MAX) /* chevrons would cut it to 32 bits */
        return cudaErrorInvalidValue;
    return form & CULI_COUNTED_GRID ? culi_resolve_grid(plan, config->block, dim3()) : cudaSuccess;
}

/* Whether the runtime would take a launch: in a capture of its own, it then leaves a node. */
CULI_COLD bool culi_would_launch(const culi_chevrons *chevrons, cudaLaunchConfig_t trial) {
    cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    cudaGraph_t graph = nullptr;
    size_t nodes = 0;
    if (cudaStreamIsCapturing(trial.stream, &state) != cudaSuccess ||
        state == cudaStreamCaptureStatusInvalidated ||
        cudaStreamCreateWithFlags(&trial.stream, cudaStreamNonBlocking) != cudaSuccess)
        return false;
    if (cudaStreamBeginCapture(trial.stream, cudaStreamCaptureModeRelaxed) == cudaSuccess) {
        chevrons->launch(chevrons->arguments, trial);
        if (cudaStreamEndCapture(trial.stream, &graph) == cudaSuccess) {
            (void)cudaGraphGetNodes(graph, nullptr, &nodes);
            (void)cudaGraphDestroy(graph);
        }
    }
    (void)cudaStreamDestroy(trial.stream);
    return nodes > 0;
}

/* Chevrons report only through the last error, which nothing can put back. So while an older one waits there,
 * a trial tells whether the launch will fail; only then is the older one taken out. */
CULI_COLD cudaError_t culi_issue_chevrons(struct culi_plan *plan) {
    const culi_chevrons *chevrons = static_cast<const culi_chevrons *>(plan->command->values[0]);
    cudaError_t older = cudaPeekAtLastError();
    if (older != cudaSuccess && !culi_would_launch(chevrons, plan->launch)) {
        (void)cudaGetLastError();
        older = cudaSuccess;
    }
    chevrons->launch(chevrons->arguments, plan->launch);
    const cudaError_t status = cudaPeekAtLastError();
    return status == older ? cudaSuccess : status;
}

CULI_COLD cudaError_t culi_execute_chevrons(const struct culi_command *command) {
    struct culi_plan plan;
    return culi_run(&plan, culi_resolve_chevrons(&plan, command), culi_issue_chevrons);
}

static CULI_NOT_INLINED cudaError_t culi_launch_by_chevrons(const culi_site &site,
                                                            const cuda_launch_config *config,
                                                            void *chevrons) {
    static const culi_export unknown = {nullptr, nullptr, 0, {0, nullptr}, nullptr, culi_execute_chevrons};
    const culi_command command =
        culi_make_command(site, {&unknown, nullptr, {0, nullptr}, ""}, config, &chevrons);
    return culi_launch(&command);
}

#endif
