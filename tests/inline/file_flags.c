/* A body has the `char`, the assert and the maths of the file that it stands in. This file is built with
 * -funsigned-char and -DNDEBUG. */
static int failures __attribute__((unused));
#define CUDA_LAUNCH_ON_ERROR(status, message) failures++

#include "memory.h"

#include <assert.h>
#include <tgmath.h>

TEST(a_plain_char_is_right_or_is_refused_with_advice) {
    const char c = (char)200;
    int *out = memory();
    CUDA_FOR_ALL((i), (1), (c, out), { out[i] = c; });
#if !defined(CUDA_LAUNCH_ON_HOST) && defined(__x86_64__) /* where the device's char is signed */
    CHECK_HAS(cuda_launch_last_message(), "fix: write signed char or unsigned char");
    CUDA_FOR_ALL((i), (1), (out), { out[i] = '\310'; });
    CUDA_FOR_ALL((i), (1), (out), { out[i] = "a\310"[1]; });
    CHECK_EQUAL(failures, 3);
    CUDA_FOR_ALL((i), (1), ((unsigned char, c, c), out), {
        assert(i > 0);
        out[i] = c + (char unsigned)'a' - 97;
    });
    CHECK_EQUAL(failures, 3);
#endif
    finish();
    CHECK_EQUAL(*out, 200);
}

TEST(tgmath_gives_floats_their_own_functions) {
    needs_a_gpu();
    size_t *sizes = memory();
    CUDA_FOR_ALL((i), (1), (sizes), {
        assert(i > 0);
        sizes[0] = sizeof exp(1.f), sizes[1] = sizeof pow(1.f, 2);
    });
    CHECK_EQUAL(failures, 0);
    finish();
    CHECK(sizes[0] == sizeof(float) && sizes[1] == sizeof(double));
}
