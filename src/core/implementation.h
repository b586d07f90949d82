/* Executes the launches of the files that have CUDA_LAUNCH_NO_IMPLEMENTATION. */
#pragma once
#include "core/by_chevrons.h"

#if defined(CUDA_LAUNCH_IMPLEMENTATION) && !defined(__CUDA_ARCH__)

/* Weak, since each of a program's static libraries may bring such a file. */
CULI_EXTERN CULI_ATTRIBUTES(weak)
cudaError_t CULI_ELSEWHERE(execute)(const struct culi_command *command) { return culi_execute(command); }
CULI_EXTERN CULI_ATTRIBUTES(weak)
cudaError_t CULI_ELSEWHERE(execute_chevrons)(const struct culi_command *command) {
    return culi_execute_chevrons(command);
}

#endif
