/* Links only if cuda_launch::inline brings the companions and NVRTC. */
#include <cuda_launch_module.h>

int main(void) {
    cuda_launch_module *module = NULL;
    CUDA_REQUIRE(cuda_launch_module_compile(&module, "__global__ void idle() {}", NULL));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    return 0;
}
