/* Which copy of execute.h runs this file's kernels: its own, or that of CUDA_LAUNCH_IMPLEMENTATION's file. */
#pragma once
#include "core/records.h"

/* The linker quotes these names if there is no such file. */
#define CULI_ELSEWHERE(name) CULI_VERSIONED(name##_in_a_file_with_CUDA_LAUNCH_IMPLEMENTATION)
CULI_EXTERN CULI_HIDDEN cudaError_t CULI_ELSEWHERE(execute)(const struct culi_command *);
CULI_EXTERN CULI_HIDDEN cudaError_t CULI_ELSEWHERE(execute_chevrons)(const struct culi_command *);

#if defined(CUDA_LAUNCH_NO_IMPLEMENTATION) || defined(__CUDA_ARCH__) /* that pass needs only a name */
#define CULI_EXECUTOR CULI_ELSEWHERE
#else
#define CULI_EXECUTOR(name) culi_##name
#ifdef __CUDACC__
#define CULI_EXECUTES_HERE
CULI_FUNCTION cudaError_t culi_execute(const culi_command *);
CULI_COLD cudaError_t culi_execute_chevrons(const culi_command *);
#endif
#endif

/* Initialises the export of a kernel that this file's cudart knows. */
#define CULI_OWN_EXPORT(handle, count, parameters) \
    {handle, NULL, 0, {count, parameters}, CULI_EXECUTOR(execute)}
