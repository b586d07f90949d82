/* Whatever chevrons accept: each launch is made both ways, and must reach the same kernel with the same
 * bytes. */
#include <cuda_launch_batch.h>

#include "echo.cuh"

struct owner {
    int value;
    __host__ __device__ ~owner() { value = -1; }
};

template <class T> __global__ void deduced(T value, const T *pointer) {
    echo_back(sizeof(T), value, pointer);
}
template <int N, class T> __global__ void partly(T value, float *pointer, size_t n) {
    echo_back(N, value, pointer, n);
}
template <class A, class B = A> __global__ void defaulted(A a, B b, size_t n) {
    echo_back(10 + sizeof(B), a, b, n);
}
template <int N, class T = float> __global__ void twice(T a, T b, float c, const T *d) {
    echo_back(N + sizeof(T), a, b, c, d);
}
template <class... P> __global__ void variadic(P... values) { echo_back(20 + sizeof...(P), values...); }
template <int N, class T = float> __global__ void pair_of(T a, T b, float c) {
    echo_back(N + sizeof(T), a, b, c);
}
__global__ void overloaded() { echo_back(30); }
__global__ void overloaded(int value) { echo_back(31, value); }
__global__ void overloaded(double value, const char *text) { echo_back(32, value, text); }
__global__ void with_default(int *pointer, short value = 7) { echo_back(40, pointer, value); }
__global__ void with_destructor(owner by_value) { echo_back(41, by_value.value); }
template <class F> __global__ void apply(F function, int *out) { *out = function(2); }

void echo_prepare(void) {
    echo_describe<4>(deduced<float>);
    echo_describe<8>(deduced<double>);
    echo_describe<9>(partly<9, char>);
    echo_describe<14>(defaulted<float, float>);
    echo_describe<18>(defaulted<float, double>);
    echo_describe<54>(twice<50, float>);
    echo_describe<58>(twice<50, double>);
    echo_describe<20>(static_cast<void (*)()>(variadic));
    echo_describe<22>(static_cast<void (*)(char, long)>(variadic));
    echo_describe<68>(pair_of<60, double>);
    echo_describe<30>(static_cast<void (*)()>(overloaded));
    echo_describe<31>(static_cast<void (*)(int)>(overloaded));
    echo_describe<32>(static_cast<void (*)(double, const char *)>(overloaded));
    echo_describe<40>(with_default);
    echo_describe<41>(with_destructor);
}

static void check_same(const echo &expected, unsigned id) {
    const echo *actual = echo_read();
    CHECK(expected.kernel == id && actual->runs == expected.runs + 1);
    CHECK(memcmp(&actual->kernel, &expected.kernel,
                 offsetof(echo, bytes) - offsetof(echo, kernel) + expected.size) == 0);
}

#ifdef __clang__
#pragma clang diagnostic ignored "-Wgnu-zero-variadic-macro-arguments"
#endif
#define BOTH_WAYS(id, kernel, ...)                               \
    do {                                                         \
        kernel<<<dim3(2, 3), 4, 16>>>(__VA_ARGS__);              \
        const echo expected = *echo_read();                      \
        CUDA_LAUNCH(kernel, (dim3(2, 3), 4, 16), ##__VA_ARGS__); \
        check_same(expected, id);                                \
    } while (0)
#pragma GCC diagnostic ignored "-Wpedantic"

TEST(every_form_agrees_with_chevrons) {
    echo_prepare();
    float floats[2] = {};
    double doubles[2] = {};
    BOTH_WAYS(4, deduced, 1.5f, floats);
    BOTH_WAYS(8, deduced, doubles[0] + 2, doubles + 1);
    BOTH_WAYS(8, deduced<double>, 1, NULL);
    BOTH_WAYS(9, partly<9>, 'c', floats, 3);
    BOTH_WAYS(68, pair_of<60>, 1., 2., 3.);
    BOTH_WAYS(9, partly<9>, 'c', NULL, 0);
    BOTH_WAYS(9, partly<9>, 'c', 0, 5);
    BOTH_WAYS(14, defaulted<float>, 1, 2.f, 3);
    BOTH_WAYS(18, defaulted<float>, 1, 2., 3);
    BOTH_WAYS(54, twice<50>, 1.f, 2.f, 3., floats);
    BOTH_WAYS(58, twice<50>, 1., 2., 3., doubles);
    BOTH_WAYS(20, variadic);
    BOTH_WAYS(22, variadic, 'a', 0L);
    BOTH_WAYS(22, variadic<char>, 'a', 5L);
    BOTH_WAYS(30, overloaded);
    BOTH_WAYS(31, overloaded, 'a');
    BOTH_WAYS(32, overloaded, 0, NULL);
    BOTH_WAYS(40, with_default, NULL);
    BOTH_WAYS(40, with_default, 0, 9);
    BOTH_WAYS(41, with_destructor, owner{5});
}

static void launch_with_restricted(float *__restrict__ floats, const double *__restrict__ const doubles) {
    BOTH_WAYS(4, deduced, 1.5f, floats);
    BOTH_WAYS(8, deduced, 1.5, doubles);
    BOTH_WAYS(9, partly<9>, 'c', floats, 0);
}

TEST(a_variable_may_be_restricted) {
    echo_prepare();
    float one_float = 0;
    const double one_double = 0;
    launch_with_restricted(&one_float, &one_double);
}

TEST(extended_lambdas) {
    int *out, factor = 21;
    CUDA_REQUIRE(cudaMallocHost(reinterpret_cast<void **>(&out), sizeof *out));
    CUDA_LAUNCH(apply, (1, 1), [=] __device__(int x) { return factor * x; }, out);
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CHECK(check_on_gpu ? *out == 42 : standin_launches() == 1);
}

TEST(everything_is_evaluated_once_and_counted_grids_work) {
    echo_prepare();
    int n[4] = {};
    void (*table[])(owner) = {with_destructor};
    CUDA_LAUNCH(overloaded, (CUDA_GRID_FOR(100 * ++n[0]), 32), ++n[1]);
    CHECK_EQUAL(echo_read()->grid[0], 4);
    CUDA_LAUNCH(table[n[2]++], (1, 1), owner{++n[3]});
    CUDA_LAUNCH(overloaded, (CUDA_GRID_FOR(0), 32), 1);
    CHECK(n[0] == 1 && n[1] == 1 && n[2] == 1 && n[3] == 1 && echo_read()->runs == 2);
}

TEST(a_failure_names_what_can_be_known) {
    echo_prepare();
    for (int pending = 0; pending < 2; pending++) { /* the second time, the first's error is pending */
        CHECK(CUDA_LAUNCH_TRY(overloaded, (1, 2000), 1) != cudaSuccess);
        CHECK_HAS(cuda_launch_last_message(), CHECK_PLACE(__LINE__ - 1));
        CHECK_HAS(cuda_launch_last_message(), "cause: block.x is 2000");
        CHECK_HAS(cuda_launch_last_message(), "config: grid (1, 1, 1), block (2000, 1, 1)");
    }
    CHECK_EQUAL(CUDA_LAUNCH_TRY(overloaded, (1, 1), 1), cudaSuccess);
    CHECK(cudaGetLastError() != cudaSuccess);
    for (int pending = 0; pending < 2;
         pending++) { /* too much without an opt-in, which no device's limit shows */
        CHECK_EQUAL(CUDA_LAUNCH_TRY(overloaded, (1, 1, 60000), 1), cudaErrorInvalidValue);
        CHECK_HAS(cuda_launch_last_message(), "check: the kernel's launch bounds");
    }
    CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidValue);

    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1);
    config.shared = (size_t(1) << 32) + 16;
    CHECK_EQUAL(CUDA_LAUNCH_TRY(overloaded, config, 1), cudaErrorInvalidValue);
    config.shared = 0;
    config.cooperative = 1;
    CHECK_EQUAL(CUDA_LAUNCH_TRY(overloaded, config, 1), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "needs the kernel's address");
    config.cooperative = 0;
    config.cluster.x = 2;
    CHECK_EQUAL(CUDA_LAUNCH_TRY(overloaded, config, 1), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), ", cluster (2, ");
    CHECK_EQUAL(echo_read()->runs, 1);
}

TEST(a_kernel_with_an_address_keeps_all_that_needs_one) {
    echo_prepare();
    CUDA_LAUNCH(deduced<double>, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO), 1, NULL);
    CUDA_LAUNCH(with_default, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO, 60000), 0, 3);
    CHECK_EQUAL(echo_read()->runs, 2);
    const struct {
        int narrow : 3;
    } bits = {2};
    CHECK(CUDA_LAUNCH_TRY(deduced<double>, (0, 1), bits.narrow, {}) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "arguments: bits.narrow = 2, {} = 0");
}

/* nvcc's stubs have trouble in naming a struct that has only a typedef's name. */
typedef struct {
    unsigned char red, green;
} pixel;
typedef struct {
    int depth;
} voxel;
template <class T> __global__ void clear(T *, size_t) {}
template <class T> static void launch_clear(T *where) { CUDA_LAUNCH((clear<T>), (1, 1), where, sizeof(T)); }
template <class T> static void convert_and_clear(T *) { CUDA_LAUNCH(clear<T>, (1, 1), NULL, 1); }

TEST(templates_on_unnamed_structs) {
    launch_clear(static_cast<pixel *>(nullptr));
    convert_and_clear(static_cast<voxel *>(nullptr));
    CHECK_EQUAL(cudaDeviceSynchronize(), cudaSuccess);
    CHECK(check_on_gpu || standin_launches() == 2);
}

TEST(a_pending_error_hides_no_failure_and_is_kept_by_a_success) {
    echo_prepare();
    CHECK_EQUAL(cudaSetDevice(999), cudaErrorInvalidDevice);
    CUDA_LAUNCH(overloaded, (3, 2, 16), 1.5, NULL);
    CHECK_EQUAL(cudaPeekAtLastError(), cudaErrorInvalidDevice);
    const struct echo *echo = echo_read();
    size_t at = 0;
    CHECK(echo->runs == 1 && echo->kernel == 32 && echo->grid[0] == 3 && echo->shared == 16);
    CHECK_ARGUMENT(echo, at, double, 1.5);
    if (check_on_gpu)
        return;

    /* Whichever call fails, with the very status that is pending, the answer says whether the kernel ran. */
    standin.failing_with = cudaErrorInvalidDevice;
    for (long call = 1; call < 20; call++) {
        CHECK_EQUAL(cudaSetDevice(999), cudaErrorInvalidDevice);
        const long before = standin_launches();
        standin.failing_call = standin_calls(NULL) + call;
        const cudaError_t status = CUDA_LAUNCH_TRY(overloaded, (1, 1), 1);
        standin.failing_call = 0;
        CHECK_EQUAL(standin_launches() - before, status == cudaSuccess);
    }
}

TEST(in_a_capture_and_in_a_batch) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cuda_launch_batch *batch;
    size_t nodes = 0;
    echo_prepare();
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CHECK_EQUAL(cudaSetDevice(999), cudaErrorInvalidDevice);
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CUDA_LAUNCH(overloaded, (1, 1, 0, stream), 1);
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
    CUDA_REQUIRE(cudaGraphGetNodes(graph, nullptr, &nodes));
    CUDA_REQUIRE(cudaGraphDestroy(graph));
    CHECK(nodes == 1 && cudaGetLastError() == cudaErrorInvalidDevice && echo_read()->runs == 0);

    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    for (int step = 0; step < 5; step++) {
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even a short step is held */
        CUDA_LAUNCH(deduced<double>, (1, 1, 0, stream), 1, NULL);
        CUDA_LAUNCH(overloaded, (1, 1, 0, stream), step);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        size_t at = 0;
        CHECK_ARGUMENT(echo_read(), at, int, step);
    }
    CHECK_EQUAL(echo_read()->runs, 10);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

CUDA_KERNEL(declared, int value);
CUDA_KERNEL_EXPORT_AS(declared, overloaded);
CUDA_KERNEL_TYPE(takes_int, int value);

/* After a declaration, nvcc takes launches another way. */
TEST(the_forms_still_work_after_a_declaration) {
    echo_prepare();
    float floats[2] = {};
    BOTH_WAYS(4, deduced, 1.5f, floats);
    BOTH_WAYS(9, partly<9>, 'c', NULL, 0);
    BOTH_WAYS(18, defaulted<float>, 1, 2., 3);
    BOTH_WAYS(32, overloaded, 0, NULL);
    BOTH_WAYS(40, with_default, 0);
    CHECK(CUDA_LAUNCH_TRY(with_default, (1, 1), int(sizeof floats)) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "an integer other than 0 is passed for a pointer");
}

struct holder {
    void (*kernel)(int);
    void (*table[1])(int);
    int first;

    auto pick() -> void (*)(int) { return table[first]; }

    void launch() {
        CUDA_LAUNCH(pick(), (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO), 1);
        CUDA_LAUNCH(this->kernel, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO), 1);
        CUDA_LAUNCH(kernel, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO), 1);
        CUDA_LAUNCH(table[this->first], (1, 1), 1);
    }
};

TEST(declared_kernels_values_and_members_go_by_their_addresses) {
    echo_prepare();
    const takes_int value = CUDA_KERNEL_REF(takes_int, declared);
    CUDA_LAUNCH(declared, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO), 1);
    CUDA_LAUNCH((value), (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO), 1);
    holder{overloaded, {overloaded}, 0}.launch();
    CHECK(echo_read()->runs == 6 && echo_read()->kernel == 31);
    CUDA_LAUNCH((defaulted<float, double>), (1, 1), 1, 2, 3);
    CHECK_EQUAL(echo_read()->kernel, 18);
}

#if (CUDART_VERSION >= 12090 && !defined(__clang__)) || !defined(__NVCC__)
typedef struct {
    char level;
} texel;

TEST(so_do_templates_on_unnamed_structs) {
    CHECK_EQUAL(CUDA_LAUNCH_TRY(clear<texel>, (1, 1), NULL, 1), cudaSuccess);
}
#endif
