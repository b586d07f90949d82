/* A launch from another file, and another language. Returns its place. */
#include "check.h"
#include "kernels.h"

extern "C" const char *poke_null_elsewhere(void) {
    CUDA_LAUNCH(poke, (1, 1), nullptr, 1);
    return CHECK_PLACE(__LINE__ - 1);
}
