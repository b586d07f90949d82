/* languages: c c++
 * error: only_a_cudaError_t|cannot convert|could not convert|no matching function */
#include "../prelude.h"

enum codec_status { codec_failure = -1, codec_success };
enum codec_status codec_call(void);

void use(void) {
#ifdef WRONG
    CUDA_REQUIRE(codec_call());
#else
    CUDA_REQUIRE(cudaSuccess);
#endif
}
