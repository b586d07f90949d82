#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#include "kernels.h"

cudaError_t bump_on_the_files_default_stream(u64 *counter, size_t shared) {
    return CUDA_LAUNCH_TRY(bump, (1, 1, shared), counter);
}
