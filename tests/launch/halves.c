/* The 16-bit floats in C. */
#include "halves.h"

#include "echo.h"

CUDA_KERNEL(honest, const uint16_t *in, float _Complex *complex);
CUDA_KERNEL(mistaken, const float *in, float2 *complex);

union number {
    float value;
    uint32_t bits;
};

static void check_rounding(uint32_t bits) {
    const float value = (union number){.bits = bits}.value;
    CHECK_EQUAL(cuda_launch_to_half(value).bits, toolkit_to(0, value));
    CHECK_EQUAL(cuda_launch_to_bfloat16(value).bits, toolkit_to(1, value));
}

TEST(conversions_are_the_toolkits) {
    for (uint32_t i = 0; i < 1u << 16; i++) {
        const uint16_t bits = (uint16_t)i;
        CHECK_EQUAL((union number){cuda_launch_from_half((__half){.bits = bits})}.bits,
                    (union number){toolkit_from(0, bits)}.bits);
        CHECK_EQUAL((union number){cuda_launch_from_bfloat16((__nv_bfloat16){.bits = bits})}.bits,
                    (union number){toolkit_from(1, bits)}.bits);
    }
    for (uint32_t i = 0; i < 1u << 20; i++) /* every tie, and its neighbours */
        for (uint32_t near = 0; near < 3; near++)
            check_rounding((i << 12) + near - 1);
}

TEST(halves_reach_a_kernel) {
    size_t at = 0;
    echo_prepare();
    CUDA_LAUNCH(take_halves, (1, 1), cuda_launch_to_half(1.5f), NULL, cuda_launch_to_bfloat16(2), NULL);
    CHECK_ARGUMENT(echo_read(), at, uint16_t, 0x3E00);
    at += sizeof(void *);
    CHECK_ARGUMENT(echo_read(), at, uint16_t, 0x4000);
    CUDA_LAUNCH(honest, (1, 1), NULL, NULL);
    CHECK_EQUAL(echo_read()->kernel, 2);
}

TEST(floats_do_not_pass_for_halves) {
    CHECK_EQUAL(CUDA_LAUNCH_TRY(mistaken, (1, 1), NULL, NULL), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(),
              "is a pointer to float in this file, but a pointer to a 16-bit float");
}

#if __GNUC__ >= 13 || __clang_major__ >= 17 /* older compilers refuse these, as tests/compile_fail checks */
#pragma GCC diagnostic ignored "-Wmissing-braces"

TEST(a_number_in_braces_is_converted) {
    CHECK_EQUAL((__half){1.5f}.bits, 0x3E00);
    CHECK_EQUAL((__nv_bfloat16){1.5f}.bits, 0x3FC0);
    CHECK_EQUAL(((__half2){1, -2}).bits, 0xC0003C00);
}
#endif
