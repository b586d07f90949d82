#include "handles.h"

const struct version AGE = {
    .message = cuda_launch_last_message,
    .create = cuda_launch_batch_create,
    .fill = cuda_launch_batch_memset,
    .submit = cuda_launch_batch_submit,
#if CUDART_VERSION >= 12080
    .load = cuda_launch_module_load,
    .call = cuda_launch_module_call,
#endif
};
