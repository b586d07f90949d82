/* Arguments of every form reach the kernel from C, converted as in a call. */
#include "echo.h"
#include "kernels.h"

/* For other_types.c. */
void launch_untyped(cudaStream_t stream) { CUDA_LAUNCH(untyped, (1, 1, 0, stream), NULL); }

TEST(no_parameters) {
    echo_prepare();
    CUDA_LAUNCH(nothing, (1, 1));
    CHECK(echo_read()->kernel == 1 && echo_read()->size == 0);
    CUDA_LAUNCH(nothing_void, (1, 1));
    CHECK_EQUAL(echo_read()->kernel, 2);
}

TEST(conversions) {
    echo_prepare();
    float array[4];
    const short n = -3;
    size_t at = 0;
    CUDA_LAUNCH(saxpy, (1, 1), n, 2.0, array, NULL);
    const struct echo *echo = echo_read();
    CHECK_ARGUMENT(echo, at, int, -3);
    CHECK_ARGUMENT(echo, at, float, 2.0f);
    CHECK_ARGUMENT(echo, at, float *, array);
    CHECK_ARGUMENT(echo, at, float *, NULL);

    at = 0;
    CUDA_LAUNCH(scalars, (1, 1), 256, 'q', 12, red, 1.5f);
    echo = echo_read();
    CHECK_ARGUMENT(echo, at, unsigned char, 1);
    CHECK_ARGUMENT(echo, at, char, 'q');
    CHECK_ARGUMENT(echo, at, size_t, 12);
    CHECK_ARGUMENT(echo, at, enum colour, red);
    CHECK_ARGUMENT(echo, at, double, 1.5);

    at = 0;
    CUDA_LAUNCH(untyped, (1, 1), 0);
    CHECK_ARGUMENT(echo_read(), at, void *, NULL);
}

TEST(structs_unions_and_vectors_as_compound_literals) {
    echo_prepare();
    CUDA_LAUNCH(records, (1, 1), 'a', (struct padded){'b', 0.25, -9}, (struct wide){{1, 2, 3}},
                (union either){.large = 1LL << 40}, (float4){.w = 4, .x = 1});
    const struct echo *echo = echo_read();
    struct padded padded;
    struct wide wide;
    memcpy(&padded, echo->bytes + 1, sizeof padded);
    memcpy(&wide, echo->bytes + 1 + sizeof padded, sizeof wide);
    CHECK(echo->bytes[0] == 'a' && padded.tag == 'b' && padded.weight == 0.25 && padded.count == -9);
    CHECK(wide.lanes[0] == 1 && wide.lanes[2] == 3);
    size_t at = 1 + sizeof padded + sizeof wide;
    CHECK_ARGUMENT(echo, at, long long, 1LL << 40);
    for (int i = 0; i < 4; i++)
        CHECK_ARGUMENT(echo, at, float, i == 0 ? 1 : i == 3 ? 4 : 0);
    CHECK_EQUAL(echo->size, at);
}

static void some_function(int a, int b) { CHECK(a == b); }

TEST(function_pointers_and_pointers_to_arrays) {
    echo_prepare();
    float rows[2][4];
    size_t at = 0;
    CUDA_LAUNCH(callback, (1, 1), some_function, &at, rows);
    const struct echo *echo = echo_read();
    CHECK_ARGUMENT(echo, at, void (*)(int, int), some_function);
    CHECK_ARGUMENT(echo, at, void *, &at);
    CHECK_ARGUMENT(echo, at, void *, rows);

    CHECK(CUDA_LAUNCH_TRY(callback, (0, 1), 0, 0, 0) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(),
              "arguments: function = {00 00 00 00 00 00 00 00}, context = 0, rows = 0");
}

#define VALUE(i) (100 + i)

TEST(sixty_four_parameters) {
    echo_prepare();
    size_t at = 0;
    CUDA_LAUNCH(many, (1, 1), SIXTY_FOUR(VALUE));
    const struct echo *echo = echo_read();
    for (int i = 0; i < 64; i++)
        CHECK_ARGUMENT(echo, at, short, 100 + i);
}

TEST(as_many_bytes_as_the_toolkit_allows) {
    echo_prepare();
    struct at_the_limit value;
    for (size_t i = 0; i < sizeof value; i++)
        value.bytes[i] = (unsigned char)(i % 251);
    CUDA_LAUNCH(largest, (1, 1), value);
    CHECK(memcmp(echo_read()->bytes, value.bytes, sizeof value) == 0);
}

TEST(overloads_templates_and_namespaces) {
    echo_prepare();
    CUDA_LAUNCH(overloaded_int, (1, 1), 1);
    CHECK_EQUAL(echo_read()->kernel, 10);
    CUDA_LAUNCH(overloaded, (1, 1), 1);
    CHECK_EQUAL(echo_read()->kernel, 11);
    CUDA_LAUNCH(sum_f32, (1, 1), NULL);
    CHECK_EQUAL(echo_read()->kernel, 256);
    CUDA_LAUNCH(wrapped, (1, 1), 1);
    CHECK_EQUAL(echo_read()->kernel, 13);
}

TEST(the_handle_serves_the_runtime) {
    struct cudaFuncAttributes attributes;
    CUDA_REQUIRE(cudaFuncGetAttributes(&attributes, CUDA_KERNEL_HANDLE(nothing)));
    CHECK_EQUAL(attributes.maxThreadsPerBlock, 1024);
    if (check_on_gpu) {
        CUDA_REQUIRE(cudaFuncGetAttributes(&attributes, CUDA_KERNEL_HANDLE(scalars)));
        CHECK_EQUAL(attributes.maxThreadsPerBlock, 512);
    }
}
