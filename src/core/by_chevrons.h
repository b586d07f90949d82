/* The verb "launch by chevrons", for a kernel whose address is not known. */
#pragma once
#include "core/launch.h"

#ifdef __CUDACC__

/* The one value of such a command: a function that holds the chevrons, and what to give it. */
struct culi_chevrons_call {
    void (*run)(void *arguments, const cudaLaunchConfig_t &);
    void *arguments;
    bool loses_integer; /* one was taken for a null pointer, and is not 0 */
};

CULI_FUNCTION const culi_chevrons_call *culi_call_of(const struct culi_plan *plan) {
    return static_cast<const culi_chevrons_call *>(plan->command->values[0]);
}

CULI_FUNCTION cudaError_t culi_resolve_chevrons(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const unsigned form = culi_form_of(config);
    CULI_PASS(culi_check_numbers(plan, form));
    if (culi_call_of(plan)->loses_integer)
        return culi_refuse(plan, cudaErrorInvalidValue, "an integer other than 0 is passed for a pointer");
    if (form & CULI_AUTO_BLOCK || culi_has_options(config))
        return culi_refuse(
            plan, cudaErrorInvalidValue,
            "this config needs the kernel's address, which cannot be taken here"
            "\n  fix: give all its template arguments and all its arguments; cast an overload to its type");
    return form & CULI_COUNTED_GRID ? culi_resolve_grid(plan, config->block, culi_dim3(1, 1, 1))
                                    : cudaSuccess;
}

CULI_COLD int culi_breaks_device_limit(struct culi_plan *plan) {
    const struct cudaFuncAttributes unknown = {};
    int device = 0;
    return cudaGetDevice(&device) == cudaSuccess && culi_explain_sizes(plan->cause, plan, &unknown, device);
}

/* Chevrons report only through the last error, where an older one would hide the same code. The usual code is
 * taken out and provoked again afterwards. No other can be, so then what can be checked is checked first, as
 * is a shared size that chevrons would cut to 32 bits. */
CULI_FUNCTION cudaError_t culi_run_chevrons(struct culi_plan *plan) {
    const int taken_out = cudaPeekAtLastError() == cudaErrorInvalidValue;
    const cudaError_t before = taken_out ? cudaSuccess : cudaPeekAtLastError();
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    if (before != cudaSuccess)
        CULI_PASS(cudaStreamIsCapturing(plan->launch.stream, &capture));
    if (capture == cudaStreamCaptureStatusInvalidated)
        return cudaErrorStreamCaptureInvalidated;
    if ((before != cudaSuccess || plan->launch.dynamicSmemBytes > UINT_MAX) && culi_breaks_device_limit(plan))
        return cudaErrorInvalidValue;
    if (taken_out)
        (void)cudaGetLastError();
    culi_call_of(plan)->run(culi_call_of(plan)->arguments, plan->launch);
    const cudaError_t after = cudaPeekAtLastError();
    if (taken_out && after == cudaSuccess)
        (void)cudaGetDeviceCount(NULL);
    return after == before ? cudaSuccess : after;
}

CULI_COLD void culi_find_chevrons_cause(struct culi_plan *plan, cudaError_t status) {
    if ((status == cudaErrorInvalidValue || status == cudaErrorInvalidConfiguration ||
         status == cudaErrorLaunchOutOfResources) &&
        !culi_breaks_device_limit(plan))
        culi_say(plan->cause, "\n  check: the kernel's launch bounds, registers and opt-in for shared "
                              "memory; give all its template arguments and arguments to be told which");
}

CULI_COLD void culi_trace_chevrons(char *text, const struct culi_plan *plan) {
    culi_say(text, "(...), ");
    culi_say_config(text, plan);
}

CULI_FUNCTION cudaError_t culi_launch_by_chevrons(struct culi_command command, void *call) {
    static const struct culi_export unknown = {};
    static const struct culi_verb verb = {
        "launch of ", culi_run_chevrons,   culi_describe_launch,    culi_resolve_chevrons,
        NULL,         culi_trace_chevrons, culi_find_chevrons_cause};
    command.kernel.exported = &unknown;
    command.values = &call;
    return culi_is_empty(&command) ? cudaSuccess : culi_execute(&verb, &command);
}

#endif
