/* Prints each launch as it reaches the stand-in, so that two programs can be compared. */
#ifndef OBSERVE_H
#define OBSERVE_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

void observe_kernel(const void *handle, size_t count, const size_t *sizes);

/* The program under test. It must observe each kernel before it launches it. */
void launch_everything(cudaStream_t stream);

#ifdef __cplusplus
}

inline void observe() {}

template <class... Parameters, class... Others>
void observe(void (*kernel)(Parameters...), Others... others) {
    const size_t sizes[] = {sizeof(Parameters)..., 0};
    observe_kernel(reinterpret_cast<const void *>(kernel), sizeof...(Parameters), sizes);
    observe(others...);
}
#endif

#endif
