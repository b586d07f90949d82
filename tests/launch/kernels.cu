/* The kernels of kernels.h, with every kind of linkage, and the launches that only a .cu file can make. */
#include "kernels.h"

#include "echo.cuh"

#include <cuda_fp16.h>

#define NAME(i) p##i

__global__ void nothing() { echo_back(1); }
static __global__ void nothing_void(void) { echo_back(2); }
extern "C" __global__ void saxpy(const int n, float a, const float *__restrict__ x, float *__restrict__ y) {
    echo_back(3, n, a, static_cast<const float *>(x), static_cast<float *>(y));
}
__global__ void __launch_bounds__(512)
    scalars(bool flag, char letter, size_t size, colour colour, double real) {
    echo_back(4, flag, letter, size, colour, real);
}
namespace {
__global__ void records(char first, padded padded, wide wide, either either, float4 vector) {
    echo_back(5, first, padded, wide, either, vector);
}
} // namespace
__global__ void callback(void (*function)(int, int), void *context, float rows[][4]) {
    echo_back(6, function, context, rows);
}
template <class T> __global__ void untyped(T *pointer) { echo_back(7, pointer); }
__global__ void many(SIXTY_FOUR(PARAMETER)) { echo_back(8, SIXTY_FOUR(NAME)); }
__global__ void largest(const __grid_constant__ struct at_the_limit value) { echo_back(9, value); }
__global__ void overloaded(int value) { echo_back(10, value); }
__global__ void overloaded(double value) { echo_back(11, value); }
__global__ void scale(int n, float factor = 1) { echo_back(12, n, factor); }

namespace ops {
template <class T, unsigned Id> __global__ void sum(const T *in) { echo_back(Id, in); }
__global__ void wrapped(int value) { echo_back(13, value); }
} // namespace ops

CUDA_KERNEL_EXPORT(nothing);
CUDA_KERNEL_EXPORT(nothing_void);
CUDA_KERNEL_EXPORT(saxpy);
CUDA_KERNEL_EXPORT(scalars);
CUDA_KERNEL_EXPORT(records);
CUDA_KERNEL_EXPORT(callback);
CUDA_KERNEL_EXPORT(untyped);
CUDA_KERNEL_EXPORT(many);
CUDA_KERNEL_EXPORT(largest);
CUDA_KERNEL_EXPORT_AS(overloaded_int, overloaded);
CUDA_KERNEL_EXPORT(overloaded);
CUDA_KERNEL_EXPORT_AS(sum_f32, ops::sum<float, 256>);
CUDA_KERNEL_EXPORT(scale);
CUDA_KERNEL_EXPORT_AS(wrapped, ops::wrapped);

template <class A, class B> struct pair {
    A first;
    B second;
};
CUDA_KERNEL(paired, ::pair<int, int> both, char last);
__global__ void paired(pair<int, int> both, char last) { echo_back(14, both, last); }
CUDA_KERNEL_EXPORT(paired);

__global__ void halves(__half2 both) { echo_back(15, both); }
__global__ void decoy(int value) { echo_back(16, value); }

void echo_prepare(void) {
    echo_describe<1>(nothing);
    echo_describe<2>(nothing_void);
    echo_describe<3>(saxpy);
    echo_describe<4>(scalars);
    echo_describe<5>(records);
    echo_describe<6>(callback);
    echo_describe<7>(untyped<void>);
    echo_describe<8>(many);
    echo_describe<9>(largest);
    echo_describe<10>(static_cast<void (*)(int)>(overloaded));
    echo_describe<11>(static_cast<void (*)(double)>(overloaded));
    echo_describe<12>(scale);
    echo_describe<13>(ops::wrapped);
    echo_describe<14>(paired);
    echo_describe<15>(halves);
    echo_describe<16>(decoy);
    echo_describe<256>(ops::sum<float, 256>);
    echo_describe<257>(ops::sum<int, 257>);
}

template <class T, unsigned Id, class... Arguments> static cudaError_t launch_sum(Arguments... arguments) {
    return CUDA_LAUNCH_TRY((ops::sum<T, Id>), (1, 1), arguments...);
}

struct holder {
    void (*kernel)(int);
    void launch(int value) const { CUDA_LAUNCH(this->kernel, (1, 1), value); }
};

#define SUM_OF_INTS ops::sum<int, 257>

TEST(any_kernel_in_sight) {
    echo_prepare();
    void (*table[])(int) = {ops::wrapped, decoy};
    int next = 0;
    CUDA_LAUNCH(decoy, (1, 1), 5);
    CHECK_EQUAL(echo_read()->kernel, 16);
    CUDA_LAUNCH(table[next++], (1, 1), 5);
    CHECK_EQUAL(echo_read()->kernel, 13);
    CHECK_EQUAL(next, 1);
    CUDA_LAUNCH(untyped<void>, (1, 1), &next);
    CHECK_EQUAL(echo_read()->kernel, 7);
    CHECK_EQUAL((launch_sum<float, 256>(nullptr)), cudaSuccess);
    CHECK_EQUAL(echo_read()->kernel, 256);
    CUDA_LAUNCH(SUM_OF_INTS, (1, 1), NULL);
    CHECK_EQUAL(echo_read()->kernel, 257);
    holder{decoy}.launch(6);
    CHECK_EQUAL(echo_read()->kernel, 16);
}

TEST(half2_braces_and_template_commas) {
    echo_prepare();
    size_t at = 0;
    CUDA_LAUNCH(halves, ({2, 3}, dim3{4, 5, 6}), __floats2half2_rn(1, -2));
    const struct echo *echo = echo_read();
    CHECK_ARGUMENT(echo, at, unsigned, 0xC0003C00);
    CHECK(echo->grid[1] == 3 && echo->grid[2] == 1 && echo->block[2] == 6);

    at = 0;
    CUDA_LAUNCH(paired, (std::integral_constant<int, 2>(), make_uint3(1, 2, 3)), {8, 9}, 'z');
    echo = echo_read();
    CHECK_ARGUMENT(echo, at, int, 8);
    CHECK_ARGUMENT(echo, at, int, 9);
    CHECK_ARGUMENT(echo, at, char, 'z');
    CHECK(echo->grid[0] == 2 && echo->block[2] == 3);
}

struct tile {
    operator dim3() const { return dim3(2, 3); }
};

TEST(the_config_is_evaluated_before_the_arguments_as_between_chevrons) {
    echo_prepare();
    int calls = 0;
    const auto next = [&calls] { return ++calls; };
    size_t at = 0;
    CUDA_LAUNCH(decoy, (next(), tile()), next());
    const struct echo *echo = echo_read();
    CHECK(echo->grid[0] == 1 && echo->block[1] == 3);
    CHECK_ARGUMENT(echo, at, int, 2);
}

/* A host function may share a declared kernel's name, unless it could take the launch's arguments. */
void wrapped(int, cudaStream_t) { check_fail(__FILE__, __LINE__, "the host function was called"); }

TEST(a_declared_name_gives_way_only_to_what_chevrons_would_launch) {
    echo_prepare();
    CUDA_LAUNCH(wrapped, (1, 1), 1);
    CHECK_EQUAL(echo_read()->kernel, 13);
    CUDA_LAUNCH(overloaded, (1, 1), 1);
    CHECK_EQUAL(echo_read()->kernel, 10);

    void (*overloaded_int)(int) = decoy;
    CUDA_LAUNCH(overloaded_int, (1, 1), 1);
    CHECK_EQUAL(echo_read()->kernel, 16);
}

static void host_function(int, const char *) {}

TEST(what_is_no_kernel_is_refused) {
    void (*null)(int) = nullptr;
    void (*on_host)(int, const char *) = host_function;
    const int n = 4;
    CHECK_EQUAL(CUDA_LAUNCH_TRY(null, (1, 1), 1), cudaErrorInvalidDeviceFunction);
    CHECK_HAS(cuda_launch_last_message(), "cause: the kernel pointer is null");
    CHECK(CUDA_LAUNCH_TRY(on_host, (1, 1), n < 5 ? -n : n, nullptr) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "cause: this copy of cudart does not know the kernel");
    CHECK_HAS(cuda_launch_last_message(), "arguments: n < 5 ? -n : n = -4, nullptr = 0");
    CHECK(CUDA_LAUNCH_TRY(decoy, (0, 1), pair<int, int>{3, 4}.second) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "arguments: #1 = 4");
}
