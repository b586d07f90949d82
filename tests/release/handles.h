/* One version's functions, from a shared library that was built with its headers. */
#include <cuda_launch_batch.h>
#if CUDART_VERSION >= 12080
#include <cuda_launch_module.h>
#endif

struct version {
    const char *(*message)(void);
    cudaError_t (*create)(cuda_launch_batch **);
    cudaError_t (*fill)(cuda_launch_batch *, void *, int, size_t);
    cudaError_t (*submit)(cuda_launch_batch *, cudaStream_t);
#if CUDART_VERSION >= 12080
    cudaError_t (*load)(cuda_launch_module **, const void *, size_t);
    cudaError_t (*call)(const cuda_launch_module *, const char *, cuda_launch_config, size_t, void *const *,
                        const size_t *);
#endif
};
extern const struct version old_version, new_version;
