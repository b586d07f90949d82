/* CUDA_LAUNCH from C delivers the same kernel, config and arguments as the compiler's own chevrons. */
#include "echo.h"
#include "oracle.h"
#include "standin.h"

struct values values[8];
float floats[16];
dim3 shapes[4] = {{1, 1, 1}, {2, 3, 1}, {1, 2, 5}, {4, 4, 4}};
cudaStream_t stream;
int some_function(int a, char b) { return a + b; }

static cudaStream_t last_stream(void) { return check_on_gpu ? NULL : standin_last()->stream; }

TEST(the_macro_agrees_with_chevrons) {
    uint64_t seed = 1;
    for (unsigned char *byte = (unsigned char *)values; byte < (unsigned char *)(values + 8); byte++)
        *byte = (unsigned char)check_random(&seed, 64); /* never a NaN */
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    echo_prepare();

    unsigned i = 0;
    for (; cases[i].mask; i++) {
        cases[i].chevrons();
        CUDA_REQUIRE(cudaGetLastError());
        const struct echo expected = *echo_read();
        cudaStream_t expected_stream = last_stream();
        CHECK(expected.kernel == i && expected.size == strlen(cases[i].mask));

        cases[i].macro();
        const struct echo *echo = echo_read();
        CHECK(echo->runs == expected.runs + 1 && echo->kernel == i && last_stream() == expected_stream);
        CHECK(memcmp(echo->grid, expected.grid, sizeof echo->grid) == 0);
        CHECK(memcmp(echo->block, expected.block, sizeof echo->block) == 0);
        CHECK(echo->shared == expected.shared && echo->size == expected.size);
        for (unsigned at = 0; at < echo->size; at++)
            if (cases[i].mask[at] == 'x' && echo->bytes[at] != expected.bytes[at])
                check_fail(__FILE__, __LINE__, "k%u differs at byte %u of its arguments", i, at);
    }
    CHECK_EQUAL(i, ORACLE_CASES);
}
