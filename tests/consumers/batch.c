/* Links only with the batch's flags, and needs no GPU. */
#include <cuda_launch_batch.h>

int main(void) {
    cuda_launch_batch *batch = NULL;
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, 0));
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, 0));
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    return 0;
}
