/* A shared library that fails where nothing may unwind. */
#include <cuda_launch.h>

extern "C" void fail_in_a_library() noexcept { CUDA_REQUIRE(cudaErrorInvalidValue); }
